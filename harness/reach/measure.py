"""Which lines the tests reach, and which test files reach them."""

import os
import posixpath
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import pairwise

from harness.components import selects_files
from harness.environments.cache import Environment
from harness.errors import SetupError
from harness.git.store import Store
from harness.git.tree import Tree
from harness.languages.common import folders_above, inside
from harness.locking import remove_tree
from harness.reach.probes import MARK, Probed, with_probes
from harness.records import Recipe, Run, Status, printable
from harness.runners.base import file_of, last_words
from harness.verify.judge import some
from harness.workspace import Site, Workspace

MOST_GROUPS = 8
_MOST_GROUPS_ON_THE_JVM = 3
_MACRO_CRATE = re.compile(rb"(?m)^\s*proc[-_]macro\s*=\s*true")


@dataclass(frozen=True)
class Reach:
    lines: Mapping[str, Mapping[int, frozenset[int]]] = field(default_factory=dict)
    """By path and 1-based line: the groups that ran it. A line that is not here could not be watched."""
    groups: tuple[tuple[str, ...], ...] = ()
    """The test files of each run. An empty group is the whole suite."""
    problem: str = ""
    """Why nothing is known, if so."""

    def reaches(self, path: str, line: int) -> bool | None:
        """Whether a test gets to the line's stretch of statements. None: could not tell, as outside functions."""
        groups = self.lines.get(path, {}).get(line)
        return None if groups is None else bool(groups)

    def test_files(self, path: str, line: int) -> tuple[str, ...]:
        """A superset of the files that run the line; () if that is no narrower than all that were measured."""
        groups = self.lines.get(path, {}).get(line, frozenset())
        if len(groups) == len(self.groups):
            return ()
        return tuple(sorted(file for group in groups for file in self.groups[group]))


class _Disturbed(Exception):
    """The probes changed what the build or the tests do, so their marks cannot be trusted."""

    def __init__(self, why: str, errors: str = "") -> None:
        super().__init__(printable(why))
        self.errors = errors


def measure_reach(
    site: Site,
    store: Store,
    tree: str,
    recipe: Recipe,
    environments: Mapping[str, Environment],
    paths: Sequence[str],
    timeout: float,
    targets: Sequence[str] = (),
    *,
    passing: Collection[str] | None = None,
    most_groups: int = MOST_GROUPS,
) -> Reach:
    """Watches the source files `paths` while `targets`, or the whole suite, run. `timeout` is for one run.

    `passing` are the tests that pass on `tree`; without it, a failure costs one more run to find them.
    Raises SandboxError and CancelledError.
    """
    files = store.files(tree)
    probed = {
        path: found
        for number, path in enumerate(dict.fromkeys(paths))
        if path in files and not _runs_in_compiler(path, files) and (found := with_probes(path, files[path], number))
    }

    @cache
    def expected() -> Collection[str]:
        if passing is not None:
            return passing
        return _passed(Workspace(site, store, tree, recipe, environments).run("candidate", targets, timeout))

    def attempt() -> Reach:
        entries = {path: store.write(each.source, files.entries[path].mode) for path, each in probed.items()}
        try:
            workspace = Workspace(site, store, store.edit(tree, entries), recipe, environments)
            in_build = _take_marks(workspace)
            whole = workspace.run("candidate", targets, timeout)
            in_doubt = whole.load_errors or any(result.status.failing for result in whole.results.values())
            _require_undisturbed(workspace, whole, timeout, expected() if in_doubt or passing is not None else ())
        except SetupError as error:
            said = error.log.decode(errors="replace")
            raise _Disturbed(f"The project does not build with probes: {last_words(error.log)}", said) from None
        return _attributed(workspace, whole, probed, in_build, timeout, most_groups)

    problem = ""
    for _ in range(2):
        try:
            return attempt() if probed else Reach(problem=problem)
        except _Disturbed as disturbed:
            problem = str(disturbed)
            # One file that cannot take probes need not hide all the others.
            blamed = [path for path in probed if posixpath.basename(path) in disturbed.errors]
            for path in blamed or list(probed):
                del probed[path]
    return Reach(problem=problem)


def _require_undisturbed(workspace: Workspace, run: Run, timeout: float, expected: Collection[str]) -> None:
    if run.problem:
        raise _Disturbed(f"With probes: {run.problem.detail}")
    lost = tuple(sorted(set(expected) - _passed(run)))
    files = sorted(set(map(file_of, lost)))
    # A test may miss its own deadline on a busy machine.
    if lost and all(test in run.results for test in lost) and all(path in workspace.files for path in files):
        lost = tuple(sorted(set(lost) - _passed(workspace.run("candidate", files, timeout))))
    if lost:
        errors = "\n".join({run.result(test).message for test in lost})
        raise _Disturbed(f"With probes in the code, {some(lost)} did not pass.", errors)
    if not _passed(run):
        raise _Disturbed("No test passes.")


def _attributed(
    workspace: Workspace, whole: Run, probed: Mapping[str, Probed], in_build: set[str], timeout: float, most: int
) -> Reach:
    in_whole = _take_marks(workspace)
    groups = _groups(workspace, whole, most)
    marks = [in_whole]
    if len(groups) > 1:
        marks = []
        for group in groups:
            run = workspace.run("candidate", group, timeout)
            own = _take_marks(workspace)
            as_before = not run.problem and {test for test in _passed(whole) if file_of(test) in group} <= _passed(run)
            marks.append(own if as_before else own | in_whole)
    # What ran in the build, or only when all files ran together, may matter to any of them.
    shared = in_build | in_whole.difference(*marks)

    @cache
    def groups_of(wanted: frozenset[str]) -> frozenset[int]:
        return frozenset(index for index, own in enumerate(marks) if wanted & own or wanted & shared)

    lines = {path: {line: groups_of(wanted) for line, wanted in each.lines.items()} for path, each in probed.items()}
    return Reach(lines, groups)


def _groups(workspace: Workspace, whole: Run, most: int) -> tuple[tuple[str, ...], ...]:
    """Neighbours go together, as they tend to test the same code."""
    components = workspace.recipe.components
    files = sorted(set(map(file_of, whole.results)))
    if any(component.language == "java" for component in components):
        most = min(most, _MOST_GROUPS_ON_THE_JVM)
    selectable = selects_files(components)
    count = min(most, len(files))
    if count < 2 or not selectable or not all(path in workspace.files for path in files):
        return ((),)
    return tuple(tuple(files[a:b]) for a, b in pairwise(len(files) * part // count for part in range(count + 1)))


def _take_marks(workspace: Workspace) -> set[str]:
    found = set()
    for component in workspace.recipe.components:
        folder = workspace.build_cache(component)
        for mark in (folder / name for name in os.listdir(folder) if name.startswith(MARK)):
            found.add(mark.name)
            if mark.is_symlink() or not mark.is_dir():
                mark.unlink()
            else:
                remove_tree(mark)
    return found


def _passed(run: Run) -> set[str]:
    return {test for test, result in run.results.items() if result.status is Status.PASSED}


def _runs_in_compiler(path: str, files: Tree) -> bool:
    """A Rust macro runs once, for whichever tests are compiled first."""
    manifests = (inside(folder, "Cargo.toml") for folder in folders_above(path))
    return path.endswith(".rs") and bool(_MACRO_CRATE.search(next((files[m] for m in manifests if m in files), b"")))
