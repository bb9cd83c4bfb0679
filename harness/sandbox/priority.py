"""CPU priority. Linux may share the CPU among sessions first, so a session of our own needs its niceness set too."""

import os
from contextlib import suppress
from pathlib import Path

# Some kernels lack it, and without root it takes only ten changes a second. The process's own niceness then remains.
_SESSION = "/proc/self/autogroup"


def lower(steps: int) -> None:
    """Call it before any thread starts, as each has a niceness of its own."""
    niceness = os.nice(steps)
    if os.getsid(0) == os.getpid():
        with suppress(OSError):
            Path(_SESSION).write_text(str(niceness))


def inheriting() -> str:
    """The start of a script that gives its new session our niceness."""
    niceness = os.nice(0)
    return f"echo {niceness} 2>/dev/null >{_SESSION}; " if niceness > 0 else ""
