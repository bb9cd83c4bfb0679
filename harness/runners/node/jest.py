"""Jest, and the tools that start it."""

from collections.abc import Sequence

from harness.git.tree import Tree
from harness.records import Component, Evidence
from harness.runners import base
from harness.runners.base import Execute, Report
from harness.runners.node import selection, session

SELECTS_FILES = True

_OPTIONS = ("--ci", "--coverage=false", "--forceExit", "--runInBand")

dated_tests = base.ids_holding_the_date


def run(component: Component, targets: Sequence[str], tree: Tree, execute: Execute, *, early: bool) -> Report:
    def script(targets: Sequence[str]) -> str:
        return (
            f"{_command(component, targets)} --bail=0 --watchman=false"
            ' --cacheDirectory="$PATCHMILL_BUILD_CACHE/jest" --reporters="$PATCHMILL_REPORT/jest.cjs"'
        )

    return session.run(component, targets, execute, script, ["jest.cjs"])


def plain_command(component: Component, targets: Sequence[str], tree: Tree, evidence: Evidence) -> str:
    targets = selection.plain_targets(component, targets, evidence)
    return _command(component, targets, *selection.all_but_failing(evidence, "--testNamePattern"))


def _command(component: Component, targets: Sequence[str], *options: str) -> str:
    """The patterns follow an option that takes no value, as a list of values would swallow them."""
    patterns = [f"/{selection.escaped(target)}$" for target in targets] or component.paths
    return selection.command(component, "jest", *options, *_OPTIONS, *patterns)
