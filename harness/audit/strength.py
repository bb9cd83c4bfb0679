"""Whether a task's tests catch wrong fixes."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from harness.errors import PatchmillError
from harness.records import Gold
from harness.workspace import Site

STRENGTH_VERSION = "1"
"""Raise when a task could get other survivors, so that stored audits are made again."""
MOST_PATCHES = 24


class StrengthError(PatchmillError):
    """The gold patch does not resolve its task here, so a wrong patch that fails would prove nothing."""


@dataclass(frozen=True)
class Survivor:
    """A patch that differs from the fix in what it does, and scores `resolved`."""

    kind: Literal["partial_fix", "mutant"]
    path: str
    line: int
    """1-based, in the file as the gold patch leaves it."""
    description: str
    patch: str
    """Whole, against the starting state."""
    diff: str = ""
    """From the gold patch's result to this one's, for display."""


@dataclass(frozen=True)
class Unreached:
    """Lines of the fix that no test of the task runs: 1-based and inclusive, as the gold patch leaves the file."""

    path: str
    first: int
    last: int


@dataclass(frozen=True)
class Strength:
    tried: int
    """Wrong patches that built and were tested, survivors included."""
    survivors: tuple[Survivor, ...] = ()
    unreached: tuple[Unreached, ...] = ()
    unbuilt: int = 0
    """Wrong patches that did not compile or load. They say nothing of the tests, and are not in `tried`."""
    untried: int = 0
    """Wrong patches beyond the cap."""
    reach_problem: str = ""
    """Why it is not known which lines the tests reach, if so. `unreached` is then empty."""


def measure_strength(
    site: Site,
    gold: Gold,
    timeout: float,
    *,
    most: int = MOST_PATCHES,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> Strength:
    """Tries at most `most` wrong patches. `timeout` is for one run of the tests.

    Raises StrengthError, SandboxError and CancelledError.
    """
    raise StrengthError("Test strength cannot be measured yet.")
