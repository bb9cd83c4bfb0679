"""Runs the real `patchmill` program on a home of its own."""

import json
import os
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, contextmanager, suppress
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

PATIENCE_SECONDS = 240


@cache
def _empty_database():
    with TemporaryDirectory() as folder:
        Program(Path(folder), first_use=True).python("")
        with closing(sqlite3.connect(Path(folder, "patchmill.sqlite3"))) as database:
            return database.serialize()


class Program:
    def __init__(self, home, first_use=False):
        """Making the tables takes seconds, so a home gets a copy of them unless the test is about its `first_use`."""
        if not first_use and not (home / "patchmill.sqlite3").exists():
            home.mkdir(mode=0o700, parents=True, exist_ok=True)
            (home / "patchmill.sqlite3").write_bytes(_empty_database())
        self.home = home
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("PATCHMILL_")}
        self.environment = inherited | {"PATCHMILL_HOME": str(home)}

    def command(self, *arguments):
        return [sys.executable, "-m", "curation", *map(str, arguments)]

    def run(self, *arguments, status=0, **variables):
        done = subprocess.run(
            self.command(*arguments),
            env=self.environment | variables,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=PATIENCE_SECONDS,
        )
        assert done.returncode == status, done.stdout + done.stderr
        assert "Traceback" not in done.stderr
        return done

    def json(self, *arguments, **options):
        return [json.loads(line) for line in self.run(*arguments, "--json", **options).stdout.splitlines()]

    @contextmanager
    def started(self, *arguments):
        """The running process, in a group of its own as under a shell. None of it outlives the block."""
        with subprocess.Popen(
            self.command(*arguments),
            env=self.environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            process_group=0,
        ) as process:
            try:
                yield process
            finally:
                if process.poll() is None:
                    for each in [*descendants(process), process]:
                        with suppress(psutil.NoSuchProcess):
                            each.kill()

    def python(self, code):
        """Runs `code` with Django started on this home."""
        script = f"from curation.startup import start; start()\n{code}"
        subprocess.run([sys.executable, "-c", script], env=self.environment, check=True)

    def rows(self, table):
        """The rows of one of our tables; none before the database is made."""
        path = self.home / "patchmill.sqlite3"
        with (
            suppress(sqlite3.OperationalError),
            closing(sqlite3.connect(f"{path.as_uri()}?mode=rw", uri=True)) as db,
        ):
            db.row_factory = sqlite3.Row
            return [dict(row) for row in db.execute(f"SELECT * FROM curation_{table} ORDER BY id")]
        return []

    def job_states(self):
        return [job["state"] for job in self.rows("job")]


def descendants(process):
    return psutil.Process(process.pid).children(recursive=True)


def ended(processes):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                return False
    return True


def eventually(condition):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return value
