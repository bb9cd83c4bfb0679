"""What a language's canaries provide. Each is a module with these members, listed in `planting.py`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

from harness.records import Component


@dataclass(frozen=True)
class Canary:
    name: str
    """Part of its test's id."""
    must_pass: bool
    """One that must pass also checks that the file's assertions still fail when they should."""
    code: str
    is_printed: bool = False
    """It is no test, and its name must be in the log."""


@dataclass(frozen=True)
class Host:
    """A file of tests, as the task has it."""

    component: Component
    source: str
    tests: Sequence[str]
    """The ids of its `fail_to_pass` tests, without the file."""


class Writer(Protocol):
    def canaries(self, host: Host, names: Iterator[str]) -> list[Canary]:
        """None, if the file has no place for them."""

    def insert(self, host: Host, source: bytes, code: bytes) -> bytes:
        """Into the file as it is to run. No line of a test moves, since tests may expect line numbers."""


def at_the_end(host: Host, source: bytes, code: bytes) -> bytes:
    return source + b"\n" + code
