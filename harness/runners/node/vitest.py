"""Vitest."""

from collections.abc import Sequence

from harness.git.tree import Tree
from harness.records import Component, Evidence
from harness.runners import base
from harness.runners.base import Execute, Report
from harness.runners.node import selection, session

SELECTS_FILES = True

# The options for this have changed with each major version, and an unknown one is an error.
_ONE_WORKER = " ".join(
    f"VITEST_{name}=1" for name in ("MAX_WORKERS", "MAX_THREADS", "MIN_THREADS", "MAX_FORKS", "MIN_FORKS")
)

dated_tests = base.ids_that_may_change


def run(component: Component, targets: Sequence[str], tree: Tree, execute: Execute, *, early: bool) -> Report:
    def script(targets: Sequence[str]) -> str:
        return (
            f"export NO_COLOR=1 {_ONE_WORKER}\n"
            f'{_command(component, targets)} --reporter=dot --reporter="$PATCHMILL_REPORT/vitest.mjs"'
        )

    return session.run(component, targets, execute, script, ["vitest.mjs"])


def plain_command(component: Component, targets: Sequence[str], tree: Tree, evidence: Evidence) -> str:
    targets = selection.plain_targets(component, targets, evidence)
    return _command(component, targets, *selection.all_but_failing(evidence, "--testNamePattern"))


def _command(component: Component, targets: Sequence[str], *options: str) -> str:
    return selection.command(component, "vitest", "--no-coverage", "--run", *(targets or component.paths), *options)
