"""Any command that writes JUnit XML. The recipe names both."""

import posixpath
from collections.abc import Sequence

from harness.git.tree import Tree
from harness.records import Component, Problem, Reason
from harness.runners import base, exit_code, junit_xml
from harness.runners.base import Execute, Report, from_root, last_words, numbered

SELECTS_FILES = False

dated_tests = base.ids_that_may_change
plain_command = exit_code.plain_command


def run(component: Component, targets: Sequence[str], tree: Tree, execute: Execute, *, early: bool) -> Report:
    execution = execute(junit_xml.around(exit_code.command_of(component), component.report), {})
    if problem := execution.cut_short or exit_code.never_judged(execution):
        return Report({}, {}, problem)
    files = {path: junit_xml.read_cases(path, xml) for path, xml in junit_xml.files_in(execution.report).items()}
    cases = [case for _, found in sorted(files.items()) for case in found or ()]
    results = numbered((_test_id(component, case, tree), case.result) for case in cases)
    if damaged := next((path for path, found in files.items() if found is None), None):
        fault = f"The report {damaged} is not whole XML"
    elif not cases:
        fault = f"The command left no test results in {component.report}"
    elif execution.exit_code and not any(result.status.failing for result in results.values()):
        fault = f"The command exited with status {execution.exit_code} but reported no failures"
    else:
        return Report(results, {})
    return Report(results, {}, Problem(Reason.NO_RESULTS, f"{fault}: {last_words(execution.output)}"))


def _test_id(component: Component, case: junit_xml.Case, tree: Tree) -> str:
    """It starts with the test's file where the report names one of the repository."""
    named = (case.file.removeprefix("/testbed/"), from_root(component, case.file), from_root(component, case.suite))
    file = next((path for path in map(posixpath.normpath, named) if path in tree), None)
    scope = case.classname or case.suite or "suite"
    return f"{file}::{scope}::{case.name}" if file else f"{from_root(component, scope)}::{case.name}"
