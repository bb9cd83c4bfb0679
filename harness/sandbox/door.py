"""A port on a sandbox's private loopback at which the host listens. Nothing has to run inside for it."""

import json
import os
import socket
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from harness.sandbox.base import Door, SandboxError

# A socket stays in the network that it was made in. Only a process with one thread can join the namespace that owns it.
_MAKE_SOCKET = """
import ctypes, fcntl, os, socket, sys
NS_GET_USERNS = 0xB701
network = os.open(f"/proc/{sys.argv[1]}/ns/net", os.O_RDONLY)
libc = ctypes.CDLL(None, use_errno=True)
for namespace in (fcntl.ioctl(network, NS_GET_USERNS), network):
    if libc.setns(namespace, 0):
        sys.exit(os.strerror(ctypes.get_errno()))
made = socket.socket()
socket.send_fds(socket.socket(fileno=0), [b"."], [made.fileno()])
"""


@dataclass(frozen=True)
class Handshake:
    options: tuple[str, ...] = ()
    """For bubblewrap."""
    descriptors: tuple[int, ...] = ()
    """That bubblewrap must inherit."""
    launched: Callable[[], None] = lambda: None


@contextmanager
def handshake_for(door: Door | None) -> Iterator[Handshake]:
    """bubblewrap names its first process, and holds the command back until the door is open."""
    if door is None:
        yield Handshake()
        return
    (facts, telling), (waiting, going) = os.pipe(), os.pipe()
    with open(facts, "rb") as told, open(telling, "wb") as tell, open(waiting, "rb"), open(going, "wb", 0) as go:

        def launched() -> None:
            tell.close()
            # If it says nothing it did not start, and its output tells why.
            if about := told.read():
                door.serve(_listener(json.loads(about)["child-pid"], door.port))
            go.write(b".")

        yield Handshake(("--info-fd", str(telling), "--block-fd", str(waiting)), (telling, waiting), launched)


def _listener(pid: int, port: int) -> socket.socket:
    ours, theirs = socket.socketpair()
    with ours:
        with theirs:
            command = [sys.executable, "-I", "-S", "-c", _MAKE_SOCKET, str(pid)]
            done = subprocess.run(command, stdin=theirs.fileno(), capture_output=True, start_new_session=True)
        descriptors: list[int] = []
        with suppress(OSError):
            descriptors = socket.recv_fds(ours, 1, 1, socket.MSG_CMSG_CLOEXEC)[1]
    if not descriptors:
        cause = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise SandboxError(
            f"No port could be opened in the sandbox ({cause}). Check that every mounted file exists, "
            "and that bubblewrap is not installed setuid."
        )
    listener = socket.socket(fileno=descriptors[0])
    # Its loopback, which is its only interface, may not be up yet.
    listener.bind(("0.0.0.0", port))
    listener.listen(64)
    return listener
