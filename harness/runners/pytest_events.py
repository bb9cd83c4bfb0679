"""Reads what `plugins/patchmill_report.py` wrote."""

import json
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from harness.records import Status, TestResult
from harness.runners.base import canary_in

_WORST_LAST = (Status.PASSED, Status.XFAIL, Status.SKIPPED, Status.ERROR, Status.FAILED)


@dataclass
class Events:
    listed: list[str] | None = None
    """None if collection never ended."""
    results: dict[str, TestResult] = field(default_factory=dict)
    load_errors: dict[str, str] = field(default_factory=dict)
    loading: str | None = None
    running: str | None = None
    could_not_start: bool = False
    finished: bool = False
    finished_seconds: float = 0.0

    @property
    def has_failures(self) -> bool:
        return bool(self.load_errors) or not all(map(canary_in, self.failing))

    @property
    def failing(self) -> list[str]:
        return [test for test, result in self.results.items() if result.status.failing]

    def record(self, test: str, result: TestResult) -> None:
        """One id may report many times (phases, subtests, a repeated name). The worst counts."""
        known = self.results.get(test, result)
        self.results[test] = max(known, result, key=lambda each: _WORST_LAST.index(each.status))

    def _add(self, event: dict[str, Any]) -> None:
        match event:
            case {"event": "loading", "id": str(path)}:
                self.loading = path
            case {"event": "load_error", "id": str(path), "message": str(message)}:
                self.load_errors["" if path == "." else path] = message
                self.could_not_start |= bool(event.get("fatal"))
            case {"event": "listed", "ids": list(tests)}:
                self.listed = [test for test in tests if isinstance(test, str)]
            case {"event": "start", "id": str(test)}:
                self.running = test
            case {"event": "result", "id": str(test), "status": status, "message": str(message)}:
                if status in _WORST_LAST:
                    self.record(test, TestResult(Status(status), message))
            case {"event": "end", "at": float(seconds)}:
                self.running, self.finished_seconds = None, seconds
            case {"event": "finish"}:
                self.finished = True


def read_events(report: bytes) -> Events:
    """A line that is cut off or is no event is passed over."""
    events = Events()
    for line in report.splitlines():
        with suppress(ValueError, RecursionError):
            events._add(json.loads(line))
    if events.listed is not None:
        known = set(events.listed)
        events.results = {
            test: result
            for test, result in events.results.items()
            # A file that is skipped whole reports under its own name.
            if test in known or result.status is Status.SKIPPED
        }
    return events
