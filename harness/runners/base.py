"""What a test runner provides. Each is a module with these members, listed in `registry.py`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from harness.git.tree import Tree
from harness.records import Component, Evidence, Problem, TestResult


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
    def run(self, component: Component, targets: Sequence[str], execute: Execute, *, early: bool) -> Report:
        """`targets` are test files relative to the component's folder; none means its whole suite.

        An early run may stop at its first failure.
        """

    def dated_tests(self, component: Component, tests: Sequence[str], tree: Tree, execute: Execute) -> set[str]:
        """Those of the tests whose ids would be different on another day."""

    def plain_command(self, component: Component, targets: Sequence[str], evidence: Evidence) -> str: ...


def from_root(component: Component, path: str) -> str:
    return path if component.folder == "." else f"{component.folder}/{path}".rstrip("/")


def within(component: Component, path: str) -> str | None:
    """The path relative to the component's folder, or None if it lies outside."""
    prefix = "" if component.folder == "." else f"{component.folder}/"
    return path.removeprefix(prefix) if path.startswith(prefix) else None


def file_of(test: str) -> str:
    """Every test id starts with its file."""
    return test.partition("::")[0]
