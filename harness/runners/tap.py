"""Any command that speaks TAP. tape, AVA and tap are run file by file, so that each id starts with its file."""

from collections.abc import Sequence

from harness.git.tree import Tree
from harness.records import Component, Evidence, Problem, Reason, Status, TestResult
from harness.runners import base, exit_code, junit_xml, tap_stream
from harness.runners.base import Execute, Report, from_root, last_words, numbered
from harness.runners.node import tap_tools

SELECTS_FILES = True

dated_tests = base.ids_that_may_change


def run(component: Component, targets: Sequence[str], tree: Tree, execute: Execute, *, early: bool) -> Report:
    """A command of the recipe's own always runs whole. Its TAP is in the files of `report`, else on its output."""
    if tap_tools.tool_of(component):
        return tap_tools.run(component, targets, tree, execute)
    command = exit_code.command_of(component)
    if in_files := component.report not in ("", "-"):
        script = junit_xml.around(command, component.report)
    else:
        script = f'(\n{command}\n) | tee "$PATCHMILL_REPORT/report"; exit ${{PIPESTATUS[0]}}'
    execution = execute(script, {})
    if problem := execution.cut_short or exit_code.never_judged(execution):
        return Report({}, {}, problem)
    reports = junit_xml.files_in(execution.report) if in_files else {"": execution.report}
    streams = {path: tap_stream.read(content) for path, content in sorted(reports.items())}
    results = numbered(result for path, stream in streams.items() for result in _results(component, path, stream, tree))
    if damaged := next((stream.fault for stream in streams.values() if stream.fault and stream.points), None):
        fault = f"The command's TAP is not whole, as {damaged}"
    elif not results or any(stream.fault for stream in streams.values()):
        fault = f"The command left no TAP in {component.report if in_files else 'its output'}"
    elif execution.exit_code and not any(result.status.failing for result in results.values()):
        fault = f"The command exited with status {execution.exit_code} but reported no failures"
    else:
        return Report(results, {})
    return Report({}, {}, Problem(Reason.NO_RESULTS, f"{fault}: {last_words(execution.output)}"))


def plain_command(component: Component, targets: Sequence[str], tree: Tree, evidence: Evidence) -> str:
    if tap_tools.tool_of(component):
        return tap_tools.plain_command(component, targets, tree, evidence)
    return exit_code.plain_command(component, targets, tree, evidence)


def _results(component: Component, report: str, stream: tap_stream.Stream, tree: Tree) -> list[tuple[str, TestResult]]:
    """An id starts with the test's file where the outermost name is one of the repository, else with the report."""
    found = []
    for point in stream.points:
        scope, points = from_root(component, report or "suite"), [point]
        if (file := from_root(component, point.name.removeprefix("./"))) in tree:
            explained = point.status is Status.PASSED or any(each.status.failing for each in point.inner)
            scope, points = file, point.inner if point.inner and explained else points
        found += [(f"{scope}::{name}", result) for name, result in tap_stream.results(points, leaves=True)]
    return found
