"""Runs the suite once under `plugins/patchmill_trace.py`, and reads what each test ran."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from importlib.resources import files
from typing import Any

from harness.features.kinds import Unfit
from harness.records import Component, printable
from harness.runners import pytest
from harness.runners.base import Execute, Execution, Report, from_root, last_words
from harness.workspace import Workspace

_SLOWDOWN = 3

Place = tuple[str, int]
"""A function's file and first line."""


@dataclass(frozen=True)
class Call:
    """One that a test made itself, with plain values. They are given as source text."""

    place: Place
    arguments: Mapping[str, str]
    result: str


@dataclass
class Trace:
    listed: list[str] = field(default_factory=list)
    """All tests, in the order of collection."""
    ran: dict[str, set[Place]] = field(default_factory=dict)
    called: dict[str, set[Place]] = field(default_factory=dict)
    """Those with no other function of the library between them and the test."""
    calls: dict[str, list[Call]] = field(default_factory=dict)


def trace(
    workspace: Workspace, component: Component, sources: Sequence[str], tests: Sequence[str], timeout: float
) -> Trace:
    """Raises Unfit. Code that a test runs in another process is not seen."""
    given = {
        "patchmill_trace.py": files("harness.runners").joinpath("plugins/patchmill_trace.py").read_bytes(),
        "request": json.dumps({"sources": sources, "tests": tests}).encode(),
    }
    command = pytest.command_line(component, [], "-p", "patchmill_trace", "-q", "--tb=no")
    executions: list[Execution] = []

    def start(execute: Execute) -> Report:
        executions.append(execute(f'PYTHONPATH="$PATCHMILL_REPORT${{PYTHONPATH:+:$PYTHONPATH}}" {command}', given))
        return Report({}, {})

    workspace.run_one(component, start, timeout * _SLOWDOWN)
    found = read_trace(executions[0].report, component, sources)
    # A part of the trace will do: what it misses shows when a plan is tried.
    if not any(found.ran.values()):
        cut_short = executions[0].cut_short
        why = (
            f"{cut_short.detail} Raise --timeout." if cut_short else f"pytest said: {last_words(executions[0].output)}"
        )
        raise Unfit("no_trace", f"No test was seen to run the repository's own code in pytest's process. {why}")
    return found


def read_trace(report: bytes, component: Component, sources: Sequence[str]) -> Trace:
    """A line that is cut off or is no event is passed over."""
    found = Trace()

    def places(pairs: Any) -> set[Place]:
        return {(sources[number], int(line)) for number, line in pairs}

    for line in report.splitlines():
        with suppress(ValueError, TypeError, IndexError, AttributeError, RecursionError):
            match json.loads(line):
                case {"listed": list(tests)}:
                    found.listed = [printable(from_root(component, test)) for test in tests]
                case {"test": str(test), "ran": ran, "called": called, "calls": calls}:
                    test = printable(from_root(component, test))
                    found.ran[test], found.called[test] = places(ran), places(called)
                    found.calls[test] = [
                        Call((sources[number], int(at)), {str(k): str(v) for k, v in given.items()}, str(result))
                        for number, at, given, result in calls
                    ]
    return found
