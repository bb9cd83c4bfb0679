"""What scoring a patch costs, against one bare build and run of the same tests. docs/figures.md has the method.

python -m benchmarks.scoring [--rounds N] HOME [ID]...

Without ids, it takes the newest verified task of each repository. The grades are stored and count towards the tasks'
solve rates, so use a home that was made for this.
"""

import argparse
import json
import os
import resource
import statistics
import tempfile
import threading
import time
import uuid
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from benchmarks.bare import Cost, run_bare
from benchmarks.program import patchmill
from curation.startup import start
from harness.git.store import open_store
from harness.languages.registry import language_named
from harness.records import Gold, Verdict
from harness.sandbox.choose import choose_sandbox
from harness.states import States
from harness.workspace import Site

if TYPE_CHECKING:
    from curation.models import Task


def timed(work: Callable[[], object]) -> Cost:
    """CPU seconds are those of this process, and of all that it started."""

    def cpu_seconds() -> float:
        usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
        return sum(usage.ru_utime + usage.ru_stime for usage in usages)

    wall, cpu = time.monotonic(), cpu_seconds()
    work()
    return Cost(time.monotonic() - wall, cpu_seconds() - cpu)


def new_patch(site: Site, gold: Gold, *, fixes: bool) -> bytes:
    """The fix or nothing, with a comment in a buggy file, so that no cache has seen the patch or that source."""
    with open_store(site.mirror, site.scratch) as store:
        states = States(store, gold.candidate)
        tree = store.apply(states.start, gold.candidate.gold_patch) if fixes else states.start
        suffixes, entries = tuple(language_named(gold.candidate.language).SUFFIXES), store.files(tree).entries
        path = next(path for path in states.buggy_files if path.endswith(suffixes) and path in entries)
        comment = f"\n{'#' if path.endswith('.py') else '//'} {uuid.uuid4().hex}\n".encode()
        edited = store.write(store.read(entries[path]) + comment, entries[path].mode)
        return store.diff(states.start, store.edit(tree, {path: edited}))


class Bench:
    def __init__(self, task: "Task", folder: Path) -> None:
        from curation.services import sites
        from curation.services.tasks import gold_of

        self.task, self.gold, self.predictions = task, gold_of(task), folder / "predictions.jsonl"
        sandbox = choose_sandbox("auto", sites.scratch(), hidden=(sites.home(),))
        self.site = sites.site_of(sites.mirror_of(task.repository.location), sandbox, threading.Event())
        # The limit is part of a grade's key, so no control of an earlier benchmark is remembered.
        self.timeout = 600 + time.time() % 1

    def scored(self, patch: bytes, expected: Verdict) -> Cost:
        from curation.services.options import RunOptions
        from curation.services.progress import Progress
        from curation.services.scoring import score

        def work() -> None:
            (result,) = score(self.predictions, RunOptions(jobs=1, timeout=self.timeout), Progress())
            if result.grade.verdict is not expected:
                raise RuntimeError(f"{self.task} should be {expected}: {result.grade.detail}")

        self.predictions.write_text(json.dumps({"instance_id": self.task.public_id, "model_patch": patch.decode()}))
        return timed(work)

    def pair(self, expected: Verdict, *, ours_first: bool) -> tuple[Cost, Cost]:
        """Ours and the bare one, for one patch."""
        fixes = expected is Verdict.RESOLVED
        patch = new_patch(self.site, self.gold, fixes=fixes)
        ours = self.scored(patch, expected) if ours_first else None
        bare = run_bare(self.site, self.gold, patch, passes=fixes)
        return ours or self.scored(patch, expected), bare


def summary(pairs: Sequence[tuple[Cost, Cost]]) -> dict[str, object]:
    """Medians. A ratio is that of neighbouring runs, which met the same load."""
    figures: dict[str, object] = {}
    for clock in ("wall", "cpu"):
        ours, bare = ([getattr(cost, clock) for cost in side] for side in zip(*pairs, strict=True))
        ratios = [one / other for one, other in zip(ours, bare, strict=True)]
        figures[clock] = {
            "ours": round(statistics.median(ours), 2),
            "bare": round(statistics.median(bare), 2),
            "ratio": round(statistics.median(ratios), 2),
            "range": [round(min(ratios), 2), round(max(ratios), 2)],
        }
    return figures


def measure(home: Path, task: "Task", rounds: int) -> dict[str, object]:
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(task, Path(folder))
        # The bare run goes first, and builds the environment if it is gone.
        first = bench.pair(Verdict.UNRESOLVED, ours_first=False)
        pairs: dict[Verdict, list[tuple[Cost, Cost]]] = {Verdict.RESOLVED: [], Verdict.UNRESOLVED: []}
        for number in range(rounds):
            for verdict, found in pairs.items():
                found.append(bench.pair(verdict, ours_first=number % 2 == 0))
        remembered = timed(lambda: patchmill(home, "score", bench.predictions, "--timeout", bench.timeout))
    evidence = bench.gold.evidence
    return {
        "repository": task.repository.name,
        "commit": bench.gold.candidate.commit[:7],
        "language": task.language,
        "runners": [component.runner for component in bench.gold.setup.recipe.components],
        "tests": len(evidence.fail_to_pass + evidence.pass_to_pass),
        **{verdict.value: summary(found) for verdict, found in pairs.items()},
        "first_unresolved": summary([first]),
        "command_start_up": {"wall": round(remembered.wall, 2), "cpu": round(remembered.cpu, 2)},
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("home", type=Path, metavar="HOME")
    parser.add_argument("ids", nargs="*", metavar="ID")
    parser.add_argument("--rounds", type=int, default=3, metavar="N", help="patches of each kind for a task")
    arguments = parser.parse_intermixed_args()
    if arguments.rounds < 1:
        parser.error("--rounds must be 1 or more")
    os.environ["PATCHMILL_HOME"] = str(arguments.home)
    start()
    from curation.models import Task
    from curation.services.tasks import find_task

    newest = {task.repository_id: task for task in Task.objects.filter(verified=True).order_by("pk")}
    if not (tasks := list(map(find_task, arguments.ids)) or list(newest.values())):
        parser.error(f"{arguments.home} has no verified task. Mine a repository into it first")
    for task in tasks:
        print(json.dumps(measure(arguments.home, task, arguments.rounds)), flush=True)


if __name__ == "__main__":
    main()
