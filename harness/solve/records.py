"""What a solver is given, and what it leaves."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

Ending = Literal["finished", "timeout", "failed"]


@dataclass(frozen=True)
class Agent:
    command: str
    """A shell command, run in the task's starting state."""
    seconds: float = 1800
    install: str = ""
    """A shell command that installs the agent. It runs once, with the network and without any task."""
    mounts: tuple[Path, ...] = ()
    """Files and folders of the host that the agent may read, each at its own path."""
    variables: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Usage:
    """What the model's server did not say is None, never zero."""

    tokens_in: int | None = None
    tokens_out: int | None = None
    dollars: float | None = None


@dataclass(frozen=True)
class Solution:
    """One attempt, good or bad. A fault of ours, or of the model's server, is an exception instead."""

    patch: bytes
    """Against the starting state."""
    ending: Ending = "finished"
    detail: str = ""
    transcript: bytes = b""
    usage: Usage = field(default_factory=Usage)
    seconds: float = 0.0
