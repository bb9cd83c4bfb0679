"""What a test runner provides. Each is a module with these members, listed in `registry.py`."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Protocol

from harness.git.tree import Tree
from harness.records import Component, Evidence, Problem, TestResult, printable

LONGEST_MESSAGE = 4000
MOST_RESTARTS = 25
"""When a test ends the process, those that it cut off are run again, this many times at most."""
CANARY_PREFIX = "patchmill"
CANARY = re.compile(rf"{CANARY_PREFIX}[0-9a-f]{{12}}")
"""The plugins have this pattern too."""


@dataclass(frozen=True)
class Execution:
    exit_code: int
    output: bytes
    report: bytes
    """What the script left in `$PATCHMILL_REPORT/report`."""
    cut_short: Problem | None
    """Set when it went over a limit."""


Execute = Callable[[str, Mapping[str, bytes]], Execution]
"""Runs a script in a fresh workspace, with the given files in the folder $PATCHMILL_REPORT."""


@dataclass(frozen=True)
class Report:
    """Test ids and paths start at the repository's root."""

    results: dict[str, TestResult]
    load_errors: dict[str, str]
    problem: Problem | None = None
    finished_seconds: float = 0.0
    """How long it had run when the last test ended."""


class Runner(Protocol):
    SELECTS_FILES: bool
    """False if it can only run the whole suite."""

    def run(self, component: Component, targets: Sequence[str], tree: Tree, execute: Execute, *, early: bool) -> Report:
        """`targets` are files with tests, relative to the component's folder; none means its whole suite.

        An early run may stop at its first failure. A target that the runner does not take for tests is passed over.
        """

    def dated_tests(self, component: Component, tests: Sequence[str], tree: Tree, execute: Execute) -> set[str]:
        """Those of the tests whose ids would be different on another day."""

    def plain_command(self, component: Component, targets: Sequence[str], tree: Tree, evidence: Evidence) -> str:
        """For a plain clone. With the fix it exits 0, so it leaves out `evidence.still_failing`."""


def from_root(component: Component, path: str) -> str:
    return path if component.folder == "." else f"{component.folder}/{path}".rstrip("/")


def within(component: Component, path: str) -> str | None:
    """The path relative to the component's folder, or None if it lies outside."""
    prefix = "" if component.folder == "." else f"{component.folder}/"
    return path.removeprefix(prefix) if path.startswith(prefix) else None


def file_of(test: str) -> str:
    """Every test id starts with its file."""
    return test.partition("::")[0]


def canary_in(test: str) -> str | None:
    """Its name, if this is a test that scoring added. One that fails must never explain a runner's failure."""
    names = CANARY.findall(test) if CANARY_PREFIX in test else []
    return names[-1] if names else None


def numbered(results: Iterable[tuple[str, TestResult]]) -> dict[str, TestResult]:
    """Tests that share a name stay apart: in the order of their definitions, the second becomes `name #2`."""
    found: dict[str, TestResult] = {}
    seen = Counter[str]()
    for name, result in results:
        test = name = printable(name)
        while test in found:
            seen[name] += 1
            test = f"{name} #{seen[name] + 1}"
        found[test] = TestResult(result.status, printable(result.message[:LONGEST_MESSAGE]))
    return found


def last_words(output: bytes) -> str:
    """The line of a failed command's output that most likely says why."""
    lines = printable(output[-4000:].decode(errors="replace")).strip().splitlines()
    telling = [line for line in lines if re.search(r"[Ee]rror\b.*:|ERROR:|No module|not found", line)]
    return (telling or lines or ["it printed nothing."])[-1].strip()[:300]


def ids_that_may_change(component: Component, tests: Sequence[str], tree: Tree, execute: Execute) -> set[str]:
    """`Runner.dated_tests` where the clock cannot be shifted: ids with this year in them, though their file has not.

    So too with an address or a hash code, which can hold for one build and move with the next patch.
    """
    changing = re.compile(rf"(?<!\d){datetime.now(UTC).year}(?!\d)|0x[0-9a-f]{{6,}}|(?<=\w)@[0-9a-f]{{6,8}}\b")
    parts = ((test, part) for test in tests for part in changing.findall(test.partition("::")[2]))
    return {test for test, part in parts if part.encode() not in tree.get(file_of(test), b"")}
