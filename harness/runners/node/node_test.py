"""`node --test`."""

import re
import shlex
from collections.abc import Sequence

from harness.git.tree import Tree, subtree
from harness.records import Component, Evidence
from harness.runners import base
from harness.runners.base import Execute, Report, file_of, from_root
from harness.runners.node import selection, session

SELECTS_FILES = True

_FOUND_UNASKED = re.compile(r"(.*/)?(test/.*|test|test-[^/]*|[^/]*[._-]test)\.[cm]?[jt]s")

dated_tests = base.ids_that_may_change


def run(component: Component, targets: Sequence[str], tree: Tree, execute: Execute, *, early: bool) -> Report:
    def script(targets: Sequence[str]) -> str:
        reporter = '--test-concurrency=1 --test-reporter="$PATCHMILL_REPORT/node-test.cjs"'
        watch = 'NODE_OPTIONS="$NODE_OPTIONS --require=$PATCHMILL_REPORT/node-test-watch.cjs"'
        return _command(component, targets, tree, reporter, watch)

    known = (
        selection.matching(component, targets) if component.paths else list(filter(_FOUND_UNASKED.fullmatch, targets))
    )
    if targets and not known:
        return Report({}, {})
    return session.run(component, known, execute, script, ["node-test.cjs", "node-test-watch.cjs"])


def plain_command(component: Component, targets: Sequence[str], tree: Tree, evidence: Evidence) -> str:
    """Before version 22, Node cannot be told to skip a test, so files that hold a failing one are left out."""
    targets = selection.plain_targets(component, targets, evidence)
    failing = selection.failing(evidence)
    if failing and int(component.version.partition(".")[0]) >= 22:
        return _command(component, targets, tree, shlex.quote(f"--test-skip-pattern={failing}"))
    if failing:
        spoilt = set(map(file_of, evidence.still_failing)) - set(map(file_of, evidence.fail_to_pass))
        targets = [
            path for path in selection.passing_files(component, evidence) if from_root(component, path) not in spoilt
        ]
    return _command(component, targets, tree)


def _command(component: Component, targets: Sequence[str], tree: Tree, options: str = "", variables: str = "") -> str:
    """Patterns are expanded here, since Node 20 does not; by the shell if they name files that the build makes."""
    files = shlex.join(targets or selection.matching(component, subtree(tree, component.folder)))
    files = files or " ".join(selection.as_glob(path) for path in component.paths)
    command = selection.with_variables(selection.command(component, "node", "--test"), variables)
    return " ".join(filter(None, (command, options, files)))
