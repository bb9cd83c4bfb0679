"""Mocha. Its command names the files, and the reporter leaves out those that are not wanted."""

from collections.abc import Sequence

from harness.git.tree import Tree
from harness.records import Component, Evidence
from harness.runners import base
from harness.runners.base import Execute, Report, from_root
from harness.runners.node import selection, session

SELECTS_FILES = True

dated_tests = base.ids_that_may_change


def run(component: Component, targets: Sequence[str], tree: Tree, execute: Execute, *, early: bool) -> Report:
    command = selection.command(component, "mocha", *component.paths, "--reporter", "dot")
    script = f'{command} --require "$PATCHMILL_REPORT/mocha.cjs"'
    others = [from_root(component, path) for path in _others(component, targets, tree)]
    return session.run(component, targets, execute, lambda _: script, ["mocha.cjs"], others)


def plain_command(component: Component, targets: Sequence[str], tree: Tree, evidence: Evidence) -> str:
    unwanted = selection.unloadable(component, evidence)
    passing = selection.passing_files(component, evidence)
    unwanted += [path for path in _others(component, targets, tree) if path not in passing]
    options = [f"--exclude={path}" for path in unwanted]
    return selection.command(
        component, "mocha", *component.paths, *options, *selection.all_but_failing(evidence, "--grep")
    )


def _others(component: Component, targets: Sequence[str], tree: Tree) -> list[str]:
    return [path for path in selection.test_files(component, tree) if path not in targets] if targets else []
