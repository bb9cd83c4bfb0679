"""Runs a Node.js test runner with one of our reporters, and again whenever a test ends its process.

An id is `path/from/root::suite > title`.
"""

import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from importlib.resources import files
from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator

from harness.records import Component, Problem, Reason, Status, TestResult, printable
from harness.runners.base import (
    LONGEST_MESSAGE,
    MOST_RESTARTS,
    Execute,
    Execution,
    Report,
    canary_in,
    from_root,
    last_words,
    numbered,
    within,
)
from harness.text import without_colours

SEPARATOR = " > "
_Text = Annotated[str, BeforeValidator(lambda value: printable(str(value)))]


class _Event(BaseModel):
    """As plugins/node/events.cjs writes it."""

    event: Literal["at", "left", "file", "silent", "fault", "end"]
    time: float
    file: _Text = ""
    project: _Text | None = None
    test: _Text | None = None
    tests: list[tuple[list[_Text], Status, _Text]] = []
    error: _Text | None = None


@dataclass
class Progress:
    finished: dict[tuple[str, str], list[tuple[str, TestResult]]] = field(default_factory=dict)
    """By file and project, as one file may run under several."""
    load_errors: dict[str, str] = field(default_factory=dict)
    culprits: dict[str, list[str]] = field(default_factory=dict)
    """Tests that ended the process. The reporters make them fail without running."""
    broken: list[str] = field(default_factory=list)
    """Files that ended it outside any test."""
    seconds: float = 0.0
    unfinished: dict[str, str | None] = field(default_factory=dict)
    """Where the last execution was in each file that it began and did not finish."""
    ended: bool = False
    fault: str = ""

    def read(self, report: bytes) -> None:
        self.unfinished, self.ended, self.fault = {}, False, ""
        events = list(filter(None, map(_parsed, report.split(b"\n"))))
        for event in events:
            if event.event == "at":
                self.unfinished[event.file] = event.test
            elif event.event == "end":
                self.ended = True
            elif event.event == "fault":
                self.fault = event.error or ""
            elif event.event != "silent" or not self.unfinished.get(event.file):
                self.unfinished.pop(event.file, None)
                if event.event != "left":
                    self._finish(event)
        self.seconds += max(0, events[-1].time - events[0].time) / 1000 if events else 0

    def _finish(self, event: _Event) -> None:
        key = (event.file, event.project or "")
        if key in self.finished or event.file in self.broken:
            return
        self.finished[key] = [
            (f"{event.file}::{SEPARATOR.join(titles)}", TestResult(status, without_colours(message)))
            for titles, status, message in event.tests
        ]
        if event.error:
            self.load_errors[event.file] = without_colours(event.error)[:LONGEST_MESSAGE]

    def blame(self, output: bytes) -> None:
        for file, test in self.unfinished.items():
            if test and test not in self.culprits.get(file, ()):
                self.culprits.setdefault(file, []).append(test)
            else:
                self.broken.append(file)
                said = without_colours(printable(output[-LONGEST_MESSAGE // 2 :].decode(errors="replace")))
                self.load_errors[file] = f"The file ended the process outside any test.\n{said}".strip()

    @property
    def results(self) -> dict[str, TestResult]:
        return numbered(result for key in sorted(self.finished) for result in self.finished[key])


def _parsed(line: bytes) -> _Event | None:
    try:
        return _Event.model_validate(json.loads(line.decode(errors="replace")))
    except (ValueError, RecursionError):
        return None


def run(
    component: Component,
    targets: Sequence[str],
    execute: Execute,
    script: Callable[[Sequence[str]], str],
    plugins: Sequence[str],
    others: Sequence[str] = (),
) -> Report:
    """`script` runs the given targets. `others` are the files of tests that are not among them."""
    folder = files("harness.runners") / "plugins" / "node"
    sources = {name: (folder / name).read_bytes() for name in ("events.cjs", *plugins)}
    progress = Progress()
    problem: Problem | None = Problem(Reason.NO_RESULTS, f"The tests ended their process over {MOST_RESTARTS} times.")
    for _ in range(MOST_RESTARTS + 1):
        plan = {
            "targets": [from_root(component, target) for target in targets],
            "others": others,
            "culprits": progress.culprits,
            "broken": progress.broken,
            "finished": list(progress.finished),
        }
        execution = execute(script(targets), sources | {"plan.json": json.dumps(plan).encode()})
        progress.read(execution.report)
        if execution.cut_short or not progress.unfinished:
            problem = _problem(component, progress, execution)
            break
        progress.blame(execution.output)
        if progress.ended:
            again = (within(component, file) for file in progress.unfinished if file not in progress.broken)
            if not (targets := list(filter(None, again))):
                problem = None
                break
    return Report(progress.results, progress.load_errors, problem, progress.seconds)


def _problem(component: Component, progress: Progress, execution: Execution) -> Problem | None:
    if execution.cut_short:
        places = [f"{file}::{test}" if test else file for file, test in progress.unfinished.items()]
        detail = execution.cut_short.detail + (f" It was running {places[-1]}." if places else "")
        return Problem(execution.cut_short.reason, detail)
    why = without_colours(progress.fault.strip().partition("\n")[0][:300] or last_words(execution.output))
    if not progress.ended:
        if not progress.finished and re.search(rb"(?m)^(\x1b\[\d+m)*No tests? (files )?found", execution.output):
            return None
        reason = Reason.ENVIRONMENT if execution.exit_code in (126, 127) else Reason.NO_RESULTS
        return Problem(reason, f"{component.runner} did not run the tests to their end: {why}")
    failing = (test for test, result in progress.results.items() if result.status.failing)
    failures = progress.load_errors or not all(map(canary_in, failing))
    if (execution.exit_code or progress.fault) and progress.results and not failures:
        return Problem(Reason.NO_RESULTS, f"{component.runner} failed, though none of its tests did: {why}")
    return None
