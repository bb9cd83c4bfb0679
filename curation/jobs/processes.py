"""Names the process that holds a claim, so that its death is noticed without waiting out the heartbeat."""

import os
import socket
from contextlib import suppress

import psutil


def this_process() -> str:
    return f"{_machine()}/{os.getpid()}"


def has_ended(process: str) -> bool:
    """True only when that is certain: nothing is known here of another machine's processes."""
    machine, _, pid = process.rpartition("/")
    if machine != _machine():
        return False
    try:
        return psutil.Process(int(pid)).status() == psutil.STATUS_ZOMBIE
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
