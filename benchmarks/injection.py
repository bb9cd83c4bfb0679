"""Times `patchmill inject`, and with --check proves each task that it makes.

python -m benchmarks.injection [--count N] [--seed N] [--jobs N] [--caches DIR] [--check] REPO...
"""

import argparse
import json
import os
import statistics
import subprocess
import tempfile
import threading
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from benchmarks.mining import keep_only_caches
from benchmarks.program import patchmill
from curation.startup import start

if TYPE_CHECKING:
    from curation.models import Task
    from harness.workspace import Site

_TIMEOUT = 300


def measure(repo: str, home: Path, arguments: argparse.Namespace) -> dict[str, object]:
    from curation.services import sites
    from curation.services.parallel import cores
    from curation.services.tasks import find_task
    from harness.sandbox.choose import choose_sandbox

    jobs = arguments.jobs or cores()
    started = time.monotonic()
    lines = patchmill(home, "inject", repo, "--count", arguments.count, "--seed", arguments.seed, "--jobs", jobs)
    seconds = time.monotonic() - started
    endings: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for line in lines:
        endings[line["kind"]][line["cause"] or line["reason"] or "verified"] += 1
    tasks = [find_task(line["id"]) for line in lines if line["id"]]
    figures = {"repository": Path(repo).name, "tried": len(lines), "verified": len(tasks), "jobs": jobs}
    if not tasks:
        return figures | {"by_kind": endings}
    mirror = sites.mirror_of(tasks[0].repository.location)
    site = sites.site_of(mirror, choose_sandbox("auto", sites.scratch(), hidden=(home,)), threading.Event())
    suite = suite_seconds(site, tasks[0])
    figures |= {
        "language": tasks[0].language,
        "seconds": round(seconds, 1),
        "tasks_an_hour": round(3600 * len(tasks) / seconds),
        "seconds_a_task": round(seconds / len(tasks), 2),
        "suite_seconds": round(suite, 2),
        "times_four_bare_runs": round(seconds / len(tasks) / (4 * suite), 2),
        "statements_passing_the_screen": round(sum(not task.leaks for task in tasks) / len(tasks), 3),
        "thin_statements": sum(task.thin for task in tasks),
        "by_kind": endings,
    }
    if arguments.check:
        with ThreadPoolExecutor(jobs) as threads:
            checked = zip(tasks, threads.map(partial(faults, site), tasks), strict=True)
            figures["faults"] = {task.public_id: found for task, found in checked if found}
    return figures


def suite_seconds(site: "Site", task: "Task") -> float:
    """The median of three runs of the whole suite, one at a time, on the untouched commit once it is built."""
    from curation.services.tasks import setup_of
    from harness.git.store import open_store
    from harness.workspace import Workspace

    recipe, commit = setup_of(task).recipe, task.current.base_commit
    with open_store(site.mirror, site.scratch) as store:
        environments = {each.name: site.environments.get(each, store, commit) for each in recipe.components}
        workspace = Workspace(site, store, commit, recipe, environments)
        return statistics.median(workspace.run("after", (), _TIMEOUT).seconds for _ in range(3))


def faults(site: "Site", task: "Task") -> list[str]:
    from curation.services.checkouts import checkout
    from curation.services.tasks import gold_of
    from harness import diffs
    from harness.grade.grader import grade, grade_unpatched
    from harness.records import Verdict

    gold = gold_of(task)
    paths = [file.path for file in diffs.parse(gold.candidate.gold_patch)]
    originals = site.mirror.git("rev-parse", *(f"{gold.candidate.base_commit}:{path}" for path in paths)).split()
    with tempfile.TemporaryDirectory() as folder:
        checkout(task.public_id, Path(folder))
        listing = ["git", "-C", folder, "cat-file", "--batch-all-objects", "--batch-check"]
        objects = [line.split() for line in subprocess.check_output(listing).splitlines()]
    sound = {
        "gold is not resolved": grade(site, gold, gold.candidate.gold_patch, _TIMEOUT).verdict is Verdict.RESOLVED,
        "no patch is not unresolved": grade_unpatched(site, gold, _TIMEOUT).verdict is Verdict.UNRESOLVED,
        "the checkout has other commits": sum(kind == b"commit" for _, kind, _ in objects) == 1,
        "the checkout has an original file": {name for name, _, _ in objects}.isdisjoint(originals),
    }
    return [fault for fault, absent in sound.items() if not absent]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repos", nargs="+", metavar="REPO")
    parser.add_argument("--count", type=int, default=50, metavar="N")
    parser.add_argument("--seed", type=int, default=0, metavar="N")
    parser.add_argument("--jobs", type=int, metavar="N")
    parser.add_argument("--caches", type=Path, metavar="DIR", help="keep downloads, and the last run's home, here")
    parser.add_argument("--check", action="store_true", help="score gold and no patch, and search each checkout")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        home = (arguments.caches or Path(temporary)).resolve() / "benchmark-home"
        home.mkdir(parents=True, exist_ok=True)
        keep_only_caches(home)
        os.environ["PATCHMILL_HOME"] = str(home)
        start()
        for repo in arguments.repos:
            print(json.dumps(measure(repo, home, arguments)), flush=True)


if __name__ == "__main__":
    main()
