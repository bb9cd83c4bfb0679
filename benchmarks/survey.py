"""The yield, CPU time and disk of mining one repository, and whether its exported tasks score as they should.

python -m benchmarks.survey [--last N] [--score N] --home DIR REPO

DIR becomes a patchmill home for that repository alone. What it already holds is not mined again.
"""

import argparse
import json
import os
import re
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

from benchmarks.program import candidates, patchmill
from curation.startup import start
from harness import diffs
from harness.environments import sizes


def mining_figures(repo: str, last: int, home: Path) -> dict[str, object]:
    from curation.models import Commit

    results = candidates(patchmill(home, "mine", repo, "--last", last))
    outcomes = Counter(each["outcome"] for each in results)
    verifications = [commit.verification for commit in Commit.objects.all() if commit.verification]
    cpu = sum(each.build_cpu_seconds + sum(run.cpu_seconds for run in each.runs.all()) for each in verifications)
    mebibytes = (sizes.measure(home) - sizes.measure(home / "toolchains")) / 2**20
    return {
        "candidates": len(results),
        **{outcome: outcomes[outcome] for outcome in ("verified", "rejected", "error")},
        "cpu_seconds_a_candidate": round(cpu / max(len(results), 1), 1),
        "mebibytes": round(mebibytes),
        "mebibytes_a_task": round(mebibytes / max(outcomes["verified"], 1), 1),
    }


def holds_the_fix(task: dict[str, Any], gold: dict[str, Any]) -> bool:
    """Whether every line that the fix takes out of a buggy file is in that file's part of the window."""
    window = {file["path"]: set(re.split(r"\r?\n", file["content"])) for file in task["context_files"]}
    return all(
        line.text.rstrip("\r\n") in window.get(file.old_path, ())
        for file in diffs.parse(gold["gold_patch"].encode())
        if file.old_path in task["buggy_files"]
        for hunk in file.hunks
        for line in hunk.lines
        if line.kind == "removed"
    )


def export_figures(home: Path, scored: int, folder: Path) -> dict[str, object]:
    (report,) = patchmill(home, "export", "--out", folder, "--status", "verified", "--keep-leaks")
    tasks, golds = (list(map(json.loads, (folder / f"{name}.jsonl").open())) for name in ("tasks", "gold"))
    figures = {"exported": report["written"], "windows_with_the_fix": sum(map(holds_the_fix, tasks, golds))}
    # From a dataset, a patch is resolved only if the task also fails when it is run with no patch.
    for name in ("gold", "empty") if scored else ():
        rows = ({"instance_id": g["id"], "model_patch": g["gold_patch"] if name == "gold" else ""} for g in golds)
        predictions = folder / f"{name}-patches.jsonl"
        predictions.write_text("\n".join(list(map(json.dumps, rows))[-scored:]))
        figures[name] = Counter(each["verdict"] for each in patchmill(home, "score", predictions, "--dataset", folder))
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repo", metavar="REPO")
    parser.add_argument("--home", type=Path, required=True, metavar="DIR")
    parser.add_argument("--last", type=int, default=200, metavar="N")
    parser.add_argument("--score", type=int, default=20, metavar="N", help="how many of the newest tasks to score")
    arguments = parser.parse_args()
    os.environ["PATCHMILL_HOME"] = str(arguments.home)
    start()
    figures = mining_figures(arguments.repo, arguments.last, arguments.home)
    with tempfile.TemporaryDirectory() as folder:
        figures |= export_figures(arguments.home, arguments.score, Path(folder)) if figures["verified"] else {}
    print(json.dumps({"repository": arguments.repo, **figures}))


if __name__ == "__main__":
    main()
