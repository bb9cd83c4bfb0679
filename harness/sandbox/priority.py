"""CPU priority. Linux may share the CPU among sessions first, and then only a session's own niceness counts."""

import os
from contextlib import suppress
from pathlib import Path

# Best effort: some kernels lack it, and from sandboxes it takes only ten changes a second on the whole machine.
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
