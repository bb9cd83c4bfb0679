"""Times `patchmill mine` against the plain script and the floor. docs/figures.md defines both.

python -m benchmarks.mining [--last N] [--caches DIR [--warm]] REPO...
"""

import argparse
import json
import os
import tempfile
import time
from pathlib import Path

from benchmarks.program import patchmill
from curation.startup import start
from harness.locking import remove_tree

_KEPT = ("downloads", "toolchains")


def keep_only_caches(home: Path) -> None:
    for path in home.iterdir():
        if path.is_file():
            path.unlink()
        elif path.name not in _KEPT:
            remove_tree(path)
    # Compiled code is more than a package cache: the script's would hold these very commits from the last time.
    for built in (*home.glob("downloads/*/cargo-target"), *home.glob("downloads/*/plain-home/.cache/go-build")):
        remove_tree(built)


def measure(repo: str, last: int, home: Path) -> dict[str, object]:
    from benchmarks.plain_script import run_plain_script
    from curation.models import Verification
    from curation.services.parallel import cores
    from curation.services.repositories import add_repository

    started = time.monotonic()
    patchmill(home, "mine", repo, "--last", last)
    seconds = time.monotonic() - started

    def needed_cpu_seconds(verification: Verification) -> float:
        runs = list(verification.runs.all())
        return verification.build_cpu_seconds + sum(run.cpu_seconds for run in runs if not run.early or len(runs) == 1)

    commits = list(add_repository(repo).commits.exclude(verification=None))
    floor = sum(needed_cpu_seconds(commit.verification) for commit in commits if commit.verification) / cores()
    # The script's own caches are filled first, off the clock.
    distinct = {commit.verification.environment_id: commit for commit in commits if commit.verification}
    for number, commit in enumerate(distinct.values()):
        run_plain_script(commit, runs_a_side=0 if number else 1)
    plain = sum(map(run_plain_script, commits))
    return {
        "repository": add_repository(repo).name,
        "last": last,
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
    parser.add_argument("--caches", type=Path, metavar="DIR", help="keep downloads and toolchains here for later runs")
    parser.add_argument("--warm", action="store_true", help="DIR already has them: leave out the first mining")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        home = (arguments.caches or Path(temporary)).resolve() / "benchmark-home"
        home.mkdir(parents=True, exist_ok=True)
        keep_only_caches(home)
        for repo in () if arguments.warm else arguments.repos:
            patchmill(home, "mine", repo, "--last", arguments.last)
        keep_only_caches(home)
        os.environ["PATCHMILL_HOME"] = str(home)
        start()
        for repo in arguments.repos:
            print(json.dumps(measure(repo, arguments.last, home)), flush=True)


if __name__ == "__main__":
    main()
