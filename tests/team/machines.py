"""The machines of a team, which a test can kill, or leave with no disk."""

import os
import subprocess
from contextlib import contextmanager

import requests

from harness.space import LEAST_FREE
from tests.machine import missing


class Api(requests.Session):
    def __init__(self, port, token):
        super().__init__()
        self.trust_env, self.base = False, f"http://127.0.0.1:{port}"
        self.headers.update({"Authorization": f"Bearer {token}", "Connection": "close"})

    def request(self, method, url, **options):
        return super().request(method, self.base + (url if url.startswith("/") else f"/api/v1/{url}"), **options)


class Service:
    """A command that is started again after each `kill -9`, as by a container's restart policy."""

    def __init__(self, program, *arguments, within=()):
        self.program, self.command = program, [*within, *program.command(*arguments)]
        self.log = program.home.with_suffix(".log")

    def __enter__(self):
        with self.log.open("a") as log:
            pipes = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
            self.process = subprocess.Popen(self.command, env=self.program.environment, **pipes)
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()

    def crash_and_restart(self):
        self.keep_up()
        self.__exit__()
        self.__enter__()

    def keep_up(self):
        """Only one that was starting when the database went down may end by itself."""
        if self.process.poll() is not None:
            assert "Cannot use the database" in self.log.read_text().splitlines()[-1], self.log.read_text()[-2000:]
            self.__enter__()


class SmallDisk:
    """A file system in memory, which only commands that start with `within` see at `folder`."""

    def __init__(self, folder, keeper):
        self.folder, self.outside = folder, f"/proc/{keeper}/root{folder}"
        self.within = ["nsenter", f"--target={keeper}", "--user", "--mount", "--preserve-credentials", "--"]

    def _resize(self, size):
        command = [*self.within, "mount", "--options-mode=ignore", "-o", f"remount,size={size}", self.folder]
        subprocess.run(command, check=True)

    @contextmanager
    def full(self):
        status = os.statvfs(self.outside)
        self._resize((status.f_blocks - status.f_bfree) * status.f_frsize + (32 << 20))
        subprocess.run(["dd", "if=/dev/zero", f"of={self.outside}/filler", "bs=1M"], stderr=subprocess.DEVNULL)
        yield
        os.unlink(f"{self.outside}/filler")
        self._resize(2 * LEAST_FREE)


@contextmanager
def small_disk(folder):
    folder.mkdir()
    script = f'mount -t tmpfs -o size={2 * LEAST_FREE} small "$0" && echo mounted && read'
    command = ["unshare", "--map-root-user", "--mount", "bash", "-c", script, folder]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as keeper:
        if not keeper.stdout.readline():
            missing("a file system cannot be mounted in a user namespace")
        yield SmallDisk(folder, keeper.pid)
