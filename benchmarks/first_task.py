"""Seconds from `scripts/run REPO`, with an empty home, to the first verified task.

python -m benchmarks.first_task REPO
"""

import argparse
import json
import os
import signal
import sqlite3
import subprocess
import tempfile
import time
from contextlib import closing
from pathlib import Path

SCRIPT = Path(__file__).parent.parent / "scripts/run"
PATIENCE_SECONDS = 900


def has_task(home: str) -> bool:
    try:
        with closing(sqlite3.connect(f"file:{home}/patchmill.sqlite3?mode=ro", uri=True)) as database:
            return database.execute("select 1 from curation_task").fetchone() is not None
    except sqlite3.OperationalError:
        return False


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repo", metavar="REPO")
    repo = parser.parse_args().repo
    with tempfile.TemporaryDirectory() as home:
        started = time.monotonic()
        environment = os.environ | {"PATCHMILL_HOME": home}
        with subprocess.Popen([SCRIPT, repo], env=environment, stdout=subprocess.DEVNULL) as server:
            while not has_task(home) and server.poll() is None and time.monotonic() - started < PATIENCE_SECONDS:
                time.sleep(0.2)
            seconds = round(time.monotonic() - started, 1) if has_task(home) else None
            server.send_signal(signal.SIGTERM)
    print(json.dumps({"first_task_seconds": seconds}))


if __name__ == "__main__":
    main()
