"""A port in the native sandbox at which the host listens."""

import socket
import threading

import pytest

from harness.sandbox.base import Command, Door, Limits, Mount, SandboxError


def test_a_connection_inside_comes_to_us_and_the_port_is_not_the_hosts(native_sandbox):
    def greet(listener):
        with listener, listener.accept()[0] as connection:
            connection.sendall(b"hello from the host")

    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        door = Door(port, lambda listener: threading.Thread(target=greet, args=(listener,), daemon=True).start())
        script = f"cat < /dev/tcp/127.0.0.1/{port}; echo; ls /proc/self/fd | xargs"
        finished = native_sandbox.run(Command(script, limits=Limits(30), door=door))
    assert finished.output == b"hello from the host\n0 1 2 3\n"


def test_a_sandbox_that_cannot_start_says_so_and_does_not_hang(native_sandbox, tmp_path):
    command = Command("true", (Mount(tmp_path / "absent", "/absent"),), door=Door(5000, socket.socket.close))
    with pytest.raises(SandboxError):
        native_sandbox.run(command)
