"""Names the process that holds a claim, so that its death is noticed without waiting out the heartbeat."""

import os
import socket
from contextlib import suppress

import psutil


def this_process() -> str:
    return f"{_machine()}/{os.getpid()}"


def is_here(process: str) -> bool:
    return process.rpartition("/")[0] == _machine()


def has_ended(process: str) -> bool:
    """True only when that is certain: nothing is known here of another machine's processes."""
    if not is_here(process):
        return False
    try:
        return psutil.Process(int(process.rpartition("/")[2])).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
    except psutil.AccessDenied:
        return False


def _machine() -> str:
    # Containers can share a host name and still number their processes apart.
    namespace = ""
    with suppress(OSError):
        namespace = os.readlink("/proc/self/ns/pid")
    return f"{socket.gethostname()}/{namespace}"
