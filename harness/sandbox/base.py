"""What every sandbox offers. `tests/harness/sandbox/test_conformance.py` holds each one to it."""

import socket
import threading
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, Protocol

from harness.errors import PatchmillError

SYSTEM_PATH = "/usr/local/bin:/usr/bin:/bin"

Limit = Literal["time", "memory", "processes", "output"]


class SandboxError(PatchmillError):
    """The sandbox itself is broken. A command that fails is a result, not this."""


@dataclass(frozen=True)
class Mount:
    source: Path
    target: str
    access: Literal["read", "write", "throwaway"] = "read"
    """Writes to a throwaway mount succeed, and are gone when the command ends."""
    beneath: tuple[Path, ...] = ()
    """Folders whose files show through, and are never written. Only for a sandbox that has overlays."""


@dataclass(frozen=True)
class Limits:
    seconds: float = 600
    memory_bytes: int = 4 << 30
    """Files written to the temp folder and to overlays count too: they are held in memory."""
    processes: int = 512
    output_bytes: int = 64 << 20

    def describe(self, limit: Limit) -> str:
        return {
            "time": f"the time limit of {self.seconds:g} s",
            "memory": f"the memory limit of {self.memory_bytes >> 20:,} MiB",
            "processes": f"the limit of {self.processes} processes",
            "output": f"the output limit of {self.output_bytes >> 20:,} MiB",
        }[limit]


@dataclass(frozen=True)
class Image:
    id: str
    """The engine's own, `sha256:...`. Unlike a tag it cannot move."""
    platform: str
    log: bytes = field(default=b"", compare=False)
    """Of its build, if that happened just now."""


@dataclass(frozen=True)
class Door:
    """A port on the command's own loopback whose connections come to us."""

    port: int
    serve: Callable[[socket.socket], None]
    """Is given the listening socket, to keep, before the command starts. It must not block."""


@dataclass(frozen=True)
class Command:
    script: str
    """Run by bash, with no variables but the given ones, PATH, HOME, TMPDIR and the locale."""
    mounts: tuple[Mount, ...] = ()
    variables: Mapping[str, str] = field(default_factory=dict)
    network: bool = False
    limits: Limits = field(default_factory=Limits)
    image: Image | None = None
    """For a sandbox that runs images. Without one, the command has a shell and little else."""
    door: Door | None = None
    """Only for the native sandbox, and a command without the network."""


@dataclass(frozen=True)
class Finished:
    exit_code: int
    output: bytes
    """Standard output and error, interleaved."""
    seconds: float
    cpu_seconds: float
    exceeded: Limit | None = None


class Images(Protocol):
    def build(self, dockerfile: str, stop: threading.Event) -> Image:
        """Unless it exists. Raises SetupError if one of its steps fails, and SandboxError."""

    def kept(self, stop: threading.Event) -> AbstractContextManager[None]:
        """No image is removed until the block ends."""


class Sandbox(Protocol):
    name: str
    overlays: bool
    """Whether throwaway mounts cost nothing, or a copy."""
    images: Images | None
    """None where commands see the host's own programs."""

    def path(self, mount: Mount) -> str:
        """Where a command finds the mount."""

    def run(self, command: Command, stop: threading.Event | None = None) -> Finished:
        """Returns once every process that the command started is gone.

        Raises SandboxError if it could not be started, and CancelledError if `stop` is set.
        """


def base_variables(temp: str) -> dict[str, str]:
    return {"PATH": SYSTEM_PATH, "HOME": f"{temp}/home", "TMPDIR": temp, "LANG": "C.UTF-8", "TZ": "UTC"}
