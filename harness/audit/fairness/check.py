"""Fairness: do a task's tests need a name or a text that a solver could only guess? No test is run."""

import posixpath
import re
from collections.abc import Sequence

from harness import diffs
from harness.audit.fairness.declarations import declarations
from harness.audit.fairness.known import new_names, new_texts, unstated
from harness.audit.fairness.names import used_names
from harness.audit.fairness.reading import Line, dialect, new_lines, old_lines
from harness.audit.fairness.records import Need, Unstated
from harness.audit.fairness.scoring import unscored
from harness.audit.fairness.texts import shared_texts
from harness.git.tree import Tree
from harness.languages.registry import LANGUAGES
from harness.screening.fix import changed_files

_LOCK_OR_EXAMPLE = re.compile(r"[.-]lock(?:\.json|\.yaml)?$|\bgo\.sum$|^examples?/")
_COMPILED = (".go", ".rs", ".java")


def find_unstated(
    statement: str, gold_patch: bytes, test_patch: bytes, fail_to_pass: Sequence[str] = (), start: Tree | None = None
) -> tuple[Unstated, ...]:
    return unstated(find_needs(gold_patch, test_patch, fail_to_pass, start), statement)


def find_needs(
    gold_patch: bytes, test_patch: bytes, fail_to_pass: Sequence[str], start: Tree | None
) -> tuple[Need, ...]:
    """Names first, then texts. Without `fail_to_pass`, every test counts.

    Without `start`, the starting state, whatever the patches do not show is taken to be new. Tests that the test
    patch does not touch are in the solver's checkout, so they hide nothing.
    """
    test_diffs, gold_diffs = diffs.parse(test_patch), diffs.parse(gold_patch)
    test_diffs, gold_diffs = (list(filter(_is_behaviour, each)) for each in (test_diffs, gold_diffs))
    if not test_diffs:
        return ()
    test_files = [new_lines(diff, start) for diff in test_diffs]
    tests = [line for lines in test_files for line in lines]
    idle = {line for lines in test_files for line in unscored(lines, fail_to_pass)}
    scored = [line for line in tests if line.is_added and line not in idle]
    # A test that is not scored must still compile, or it takes the scored ones down with it.
    compiled = [line for line in tests if line.is_added and line in idle and dialect(line.path) in _COMPILED]

    fix = [(_product(new_lines(file.diff, start)), file.is_new) for file in changed_files(gold_diffs, None)]
    declared = (each for lines, is_new in fix for each in declarations(lines, is_new))
    declared = (each for each in declared if each.is_certain or start is not None)
    added = [line for lines, _ in fix for line in lines if line.is_added]
    shown = [line for diff in (*gold_diffs, *test_diffs) for line in old_lines(diff)]
    tree = {} if start is None else start
    names = new_names(used_names(declared, scored + compiled, tests), shown, tree)
    return (*names, *new_texts(list(shared_texts(added, scored)), shown, tree))


def _is_behaviour(diff: diffs.FileDiff) -> bool:
    """Versions in manifests recur on both sides, and an example repeats the interface under other names."""
    name = posixpath.basename(diff.path)
    is_manifest = any(name in language.MANIFESTS for language in LANGUAGES.values())
    return not is_manifest and not _LOCK_OR_EXAMPLE.search(diff.path)


def _product(lines: Sequence[Line]) -> list[Line]:
    """A fix from another dataset may bring Rust's inline tests with it."""
    return [line for line in lines if not any(each.code.startswith("mod test") for each in line.around)]
