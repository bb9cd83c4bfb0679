"""Jest, and the tools that start it."""

import shlex
from collections.abc import Sequence

from harness.git.tree import Tree
from harness.languages.javascript.suite import WRAPPED
from harness.records import Component, Evidence
from harness.runners import base
from harness.runners.base import Execute, Report
from harness.runners.node import selection, session

SELECTS_FILES = True

_OPTIONS = ("--ci", "--coverage=false", "--forceExit", "--runInBand")
_OURS = (
    '--bail=0 --watchman=false --cacheDirectory="$PATCHMILL_BUILD_CACHE/jest" --reporters="$PATCHMILL_REPORT/jest.cjs"'
)

dated_tests = base.ids_that_may_change


def run(component: Component, targets: Sequence[str], tree: Tree, execute: Execute, *, early: bool) -> Report:
    def script(targets: Sequence[str]) -> str:
        if WRAPPED not in component.command:
            return f"{_command(component, targets)} {_OURS}"
        options = f"{shlex.join([*component.arguments, *_selecting(component, targets)])} {_OURS}"
        preload = 'NODE_OPTIONS="$NODE_OPTIONS --require $PATCHMILL_REPORT/jest-wrapped.cjs"'
        command = selection.with_variables(component.command, preload)
        return f"export PATCHMILL_JEST_OPTIONS=$(printf '%s\\n' {options})\n{command}"

    return session.run(component, targets, execute, script, ["jest.cjs", "jest-wrapped.cjs"])


def plain_command(component: Component, targets: Sequence[str], tree: Tree, evidence: Evidence) -> str:
    if WRAPPED in component.command:
        return component.command
    targets = selection.plain_targets(component, targets, evidence)
    return _command(component, targets, *selection.all_but_failing(evidence, "--testNamePattern"))


def _command(component: Component, targets: Sequence[str], *options: str) -> str:
    return selection.command(component, "jest", *options, *_selecting(component, targets))


def _selecting(component: Component, targets: Sequence[str]) -> list[str]:
    """The patterns follow an option that takes no value, as a list of values would swallow them."""
    return [*_OPTIONS, *([f"/{selection.escaped(target)}$" for target in targets] or component.paths)]
