"""Gradle's `test` task, for JUnit 4, JUnit 5 and TestNG. The classes come from the workspace's build."""

import shlex
from collections.abc import Sequence

from harness.git.tree import Tree
from harness.records import Component, Evidence
from harness.runners import base
from harness.runners.base import Execute, Report
from harness.runners.jvm import suite

SELECTS_FILES = True

dated_tests = base.ids_that_may_change


def run(component: Component, targets: Sequence[str], tree: Tree, execute: Execute, *, early: bool) -> Report:
    return suite.run(component, targets, tree, execute, shlex.join(["gradle", "test", *component.arguments]))


def plain_command(component: Component, targets: Sequence[str], tree: Tree, evidence: Evidence) -> str:
    words = ["gradle", "--no-daemon", "test", *component.arguments]
    if targets or component.paths or evidence.still_failing:
        for name, methods in suite.plain_selection(component, tree, evidence).items():
            words += [f"--tests={name}.{method}" for method in methods] if methods else [f"--tests={name}"]
    return shlex.join(words)
