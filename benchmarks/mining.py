"""Times `patchmill mine` against the plain script and the floor. docs/figures.md defines both.

python -m benchmarks.mining [--last N] REPO...
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from curation.startup import start


def mine(repo: str, last: int, home: Path) -> float:
    command = [sys.executable, "-m", "curation", "mine", repo, "--last", str(last), "--json"]
    started = time.monotonic()
    subprocess.run(command, env=os.environ | {"PATCHMILL_HOME": str(home)}, stdout=subprocess.DEVNULL, check=True)
    return time.monotonic() - started


def measure(repo: str, last: int, home: Path) -> dict[str, object]:
    from benchmarks.plain_script import run_plain_script
    from curation.models import Verification
    from curation.services.parallel import cores
    from curation.services.repositories import add_repository

    # A first mining, in another home, leaves only its downloads behind.
    with tempfile.TemporaryDirectory() as other:
        mine(repo, last, Path(other))
        shutil.copytree(Path(other, "downloads"), home / "downloads", symlinks=True, dirs_exist_ok=True)
    seconds = mine(repo, last, home)

    def needed_cpu_seconds(verification: Verification) -> float:
        runs = list(verification.runs.all())
        return verification.build_cpu_seconds + sum(run.cpu_seconds for run in runs if not run.early or len(runs) == 1)

    commits = list(add_repository(repo).commits.exclude(verification=None))
    floor = sum(needed_cpu_seconds(commit.verification) for commit in commits if commit.verification) / cores()
    plain = sum(map(run_plain_script, commits))
    return {
        "repository": add_repository(repo).name,
        "candidates": len(commits),
        "verified": sum(commit.task is not None for commit in commits),
        "cores": cores(),
        "mine_seconds": round(seconds, 1),
        "plain_script_seconds": round(plain, 1),
        "floor_seconds": round(floor, 1),
        "times_faster_than_script": round(plain / seconds, 2),
        "floor_times_faster_than_script": round(plain / floor, 2) if floor else None,
        "times_the_floor": round(seconds / floor, 2) if floor else None,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repos", nargs="+", metavar="REPO")
    parser.add_argument("--last", type=int, default=100, metavar="N")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        os.environ["PATCHMILL_HOME"] = home
        start()
        for repo in arguments.repos:
            print(json.dumps(measure(repo, arguments.last, Path(home))), flush=True)


if __name__ == "__main__":
    main()
