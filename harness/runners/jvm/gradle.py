"""Gradle's `test` task, for JUnit 4, JUnit 5 and TestNG. The classes come from the workspace's build."""

import shlex
from collections.abc import Sequence

from harness.git.tree import Tree
from harness.records import Component, Evidence
from harness.runners import base
from harness.runners.base import Execute, Report
from harness.runners.jvm import suite

SELECTS_FILES = True
_ALLOW_NO_MATCH = "allprojects { tasks.withType(Test).configureEach { filter.failOnNoMatchingTests = false } }"
"""A filter applies to every subproject, and would fail those that have none of its classes."""

dated_tests = base.ids_that_may_change


def run(component: Component, targets: Sequence[str], tree: Tree, execute: Execute, *, early: bool) -> Report:
    # Without --continue, one project's failing test would keep the others' from running.
    command = shlex.join(["gradle", "test", "--continue", *component.arguments])
    return suite.run(component, targets, tree, execute, command)


def plain_command(component: Component, targets: Sequence[str], tree: Tree, evidence: Evidence) -> str:
    words = ["gradle", "--no-daemon", "test", *component.arguments]
    unfiltered = len(words)
    if targets or component.paths or evidence.still_failing:
        for name, methods in suite.plain_selection(component, tree, evidence).items():
            words += [f"--tests={name}.{method}" for method in methods] if methods else [f"--tests={name}"]
    if len(words) == unfiltered:
        return shlex.join(words)
    return f'init=$(mktemp) && echo {shlex.quote(_ALLOW_NO_MATCH)} > "$init" && {shlex.join(words)} -I "$init"'
