"""Surefire, for JUnit 4, JUnit 5 and TestNG. The classes come from the workspace's build."""

import shlex
from collections.abc import Sequence

from harness.git.tree import Tree
from harness.records import Component, Evidence
from harness.runners import base
from harness.runners.base import Execute, Report
from harness.runners.jvm import suite

SELECTS_FILES = True

# The second replaced the first in Surefire 3.
_MAY_MATCH_NOTHING = ("-DfailIfNoTests=false", "-Dsurefire.failIfNoSpecifiedTests=false")

dated_tests = base.ids_that_may_change


def run(component: Component, targets: Sequence[str], tree: Tree, execute: Execute, *, early: bool) -> Report:
    return suite.run(component, targets, tree, execute, shlex.join(["mvn", *component.arguments, "test"]))


def plain_command(component: Component, targets: Sequence[str], tree: Tree, evidence: Evidence) -> str:
    words = ["mvn", "-B", *component.arguments, "test"]
    if targets or component.paths or evidence.still_failing or "-am" in component.arguments:
        selection = suite.plain_selection(component, tree, evidence)
        names = (name + (f"#{'+'.join(methods)}" if methods else "") for name, methods in selection.items())
        words += [f"-Dtest={','.join(names)}", *_MAY_MATCH_NOTHING]
    return shlex.join(words)
