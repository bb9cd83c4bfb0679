"""pytest, which also runs unittest suites."""

import json
import re
import shlex
from collections.abc import Collection, Sequence
from datetime import UTC, datetime
from importlib.resources import files

from harness.git.tree import Tree
from harness.records import Component, Evidence, Problem, Reason, Status, TestResult, printable
from harness.runners.base import MOST_RESTARTS, Execute, Execution, Report, file_of, from_root, last_words, within
from harness.runners.pytest_events import Events, read_events

SELECTS_FILES = True

_OPTIONS = ("--rootdir=.", "--continue-on-collection-errors", "--maxfail=0", "--color=no", "--tb=short")
_NO_TESTS_COLLECTED = 5
_ONLY_CANARIES_FAILED = 40
"""The plugin's exit status for that, so that neither 0 nor 1 goes with a report that hides a failure."""
_MOST_LEFT_OUT = 300
_READS_CLOCK = re.compile(rb"\b(now|utcnow|today|time|localtime|gmtime|strftime)\(")
# Another year, month, day, weekday and hour, also where the hours carry into the next day.
_SHIFT_SECONDS = (402 * 24 + 5) * 3600 + 671


def run(
    component: Component,
    targets: Sequence[str],
    tree: Tree,
    execute: Execute,
    *,
    early: bool,
    without: Collection[str] = (),
) -> Report:
    """When a test or an import ends the process, it is blamed, and the tests that it cut off are run again."""
    seen = Events()
    options = ["--maxfail=1"] if early else []
    problem: Problem | None = Problem(Reason.NO_RESULTS, f"pytest died more than {MOST_RESTARTS} times in one run.")
    for _ in range(MOST_RESTARTS + 1):
        execution = _execute(
            component, targets, execute, *options, skip_tests=[*without, *seen.results], skip_files=seen.load_errors
        )
        events = read_events(execution.report)
        known = len(seen.results) + len(seen.load_errors)
        seen.results |= events.results
        seen.load_errors |= events.load_errors
        seen.finished_seconds += events.finished_seconds
        if execution.cut_short:
            running = f" It was running {events.running}." if events.running else ""
            problem = Problem(execution.cut_short.reason, printable(execution.cut_short.detail + running))
            break
        if _is_complete(events) or (early and events.finished and events.has_failures):
            problem = _disagreement(events, execution)
            break
        ended = f"It ended the test process, with exit status {execution.exit_code}."
        if events.running:
            seen.record(events.running, TestResult(Status.FAILED, ended))
        elif events.listed is None and events.loading:
            seen.load_errors.setdefault(events.loading, f"{last_words(execution.output)}\n{ended}")
        if len(seen.results) + len(seen.load_errors) == known:
            problem = Problem(Reason.NO_RESULTS, f"pytest did not run the tests: {last_words(execution.output)}")
            break
    return Report(
        results={
            printable(from_root(component, test)): TestResult(result.status, printable(result.message))
            for test, result in seen.results.items()
        },
        load_errors={printable(from_root(component, path)): printable(why) for path, why in seen.load_errors.items()},
        problem=problem,
        finished_seconds=seen.finished_seconds,
    )


def collect(component: Component, targets: Sequence[str], execute: Execute) -> Events:
    """Lists the tests without running them. Unlike a Report's, its ids start at the component's folder."""
    return read_events(_execute(component, targets, execute, "--collect-only", "-qq").report)


def _is_complete(events: Events) -> bool:
    if events.could_not_start:
        return True
    if events.listed is None or not events.finished or events.running:
        return False
    return all(test in events.results for test in events.listed)


def _disagreement(events: Events, execution: Execution) -> Problem | None:
    failures = events.has_failures
    nothing_to_run = not events.listed and execution.exit_code == _NO_TESTS_COLLECTED
    without_failures = _ONLY_CANARIES_FAILED if events.failing else 0
    if nothing_to_run or (execution.exit_code != 0 if failures else execution.exit_code == without_failures):
        return None
    return Problem(
        Reason.NO_RESULTS,
        f"pytest exited with status {execution.exit_code} but reported {'' if failures else 'no '}failures, "
        f"so its results cannot be trusted: {last_words(execution.output)}",
    )


def _execute(
    component: Component,
    targets: Sequence[str],
    execute: Execute,
    *options: str,
    skip_tests: Collection[str] = (),
    skip_files: Collection[str] = (),
    shift_seconds: int = 0,
) -> Execution:
    request = {
        "skip_tests": list(skip_tests),
        "skip_files": list(filter(None, skip_files)),
        "shift_seconds": shift_seconds,
        "only_canaries_failed": _ONLY_CANARIES_FAILED,
    }
    plugin = files("harness.runners").joinpath("plugins/patchmill_report.py").read_bytes()
    command = command_line(component, targets, "-p", "patchmill_report", *options)
    return execute(
        f'PYTHONPATH="$PATCHMILL_REPORT${{PYTHONPATH:+:$PYTHONPATH}}" {command}',
        {"patchmill_report.py": plugin, "request": json.dumps(request).encode()},
    )


def command_line(component: Component, targets: Sequence[str], *options: str) -> str:
    paths = (f"./{path}" if path.startswith(("-", "@")) else path for path in targets or component.paths)
    return shlex.join(["python", "-m", "pytest", *_OPTIONS, *options, *component.arguments, *paths])


def dated_tests(component: Component, tests: Sequence[str], tree: Tree, execute: Execute) -> set[str]:
    """Collects again under a shifted clock, for files where a parameter could have come from the date."""
    year = datetime.now(UTC).year
    near_now = re.compile(rf"\[.*({year - 1}|{year}|{year + 1})")
    with_parameters = [test for test in tests if test.endswith("]") and within(component, test)]
    paths = {file_of(test) for test in with_parameters}
    suspects = {path for path in paths if _READS_CLOCK.search(tree.get(path, b""))}
    suspects.update(file_of(test) for test in with_parameters if near_now.search(test))
    if not suspects:
        return set()
    targets = sorted(filter(None, (within(component, path) for path in suspects)))
    execution = _execute(component, targets, execute, "--collect-only", "-q", shift_seconds=_SHIFT_SECONDS)
    listed = {printable(from_root(component, test)) for test in read_events(execution.report).listed or ()}
    # A file that cannot be collected under the false clock tells nothing.
    collected = set(map(file_of, listed))
    return {test for test in with_parameters if file_of(test) in collected and test not in listed}


def plain_command(component: Component, targets: Sequence[str], tree: Tree, evidence: Evidence) -> str:
    wanted = evidence.fail_to_pass + evidence.pass_to_pass
    options = [
        f"--deselect={test}" if "::" in test else f"--ignore={test}"
        for failing in evidence.still_failing[:_MOST_LEFT_OUT]
        # --deselect matches by prefix.
        if (test := within(component, failing)) and not any(other.startswith(failing) for other in wanted)
    ]
    return command_line(component, targets, "-rA", *options)
