"""Real PostgreSQL and Redis servers on loopback, which a test can kill and start again."""

import glob
import os
import pwd
import shutil
import signal
import socket
import subprocess
import tempfile
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

import psycopg

from tests.machine import missing, require
from tests.program import eventually


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class _Server:
    stop_signal = signal.SIGKILL

    def __init__(self, folder):
        self.folder, self.port, self.options = folder, free_port(), {}

    def start(self):
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        self.process = subprocess.Popen(self.command(), cwd=self.folder, **quiet, **self.options)
        eventually(lambda: self.process.poll() is not None or self.answers())
        assert self.process.poll() is None, "the server did not start"

    def crash(self):
        self.process.send_signal(self.stop_signal)
        self.process.wait()


class Postgres(_Server):
    stop_signal = signal.SIGQUIT  # Its processes all end at once, with no checkpoint.

    def __init__(self, folder):
        super().__init__(folder)
        found = shutil.which("initdb") or max(glob.glob("/usr/lib/postgresql/*/bin/initdb"), default=None)
        if not found:
            missing("PostgreSQL is not installed")
        self.programs, self.names = Path(found).parent, count()
        if os.geteuid() == 0:  # It refuses to run as root.
            nobody = pwd.getpwnam("nobody")
            self.options = {"user": nobody.pw_uid, "group": nobody.pw_gid}
            os.chown(folder, nobody.pw_uid, nobody.pw_gid)
        arguments = ["--no-sync", "--username=patchmill", "--auth=trust", "--encoding=UTF8", "--locale=C.UTF-8", "data"]
        subprocess.run([found, *arguments], cwd=folder, check=True, capture_output=True, **self.options)

    def command(self):
        return [self.programs / "postgres", "-D", "data", "-F", "-h", "127.0.0.1", "-p", str(self.port), "-k", ""]

    def url(self, database="postgres"):
        return f"postgres://patchmill@127.0.0.1:{self.port}/{database}"

    def answers(self):
        with suppress(psycopg.OperationalError), psycopg.connect(self.url()):
            return True
        return False

    def new_database(self):
        """The URL of an empty one."""
        with psycopg.connect(self.url(), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {(name := f'team_{next(self.names)}')}")
        return self.url(name)


class Redis(_Server):
    def __init__(self, folder):
        super().__init__(folder)
        require("redis-server")
        self.url = f"redis://127.0.0.1:{self.port}/0"

    def command(self):
        return ["redis-server", "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]

    def answers(self):
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.port)):
            return True
        return False


@contextmanager
def running(kind):
    # Not under pytest's own folder, which only its owner can enter.
    with tempfile.TemporaryDirectory(prefix="patchmill-server-") as folder:
        server = kind(Path(folder))
        server.start()
        try:
            yield server
        finally:
            server.crash()
