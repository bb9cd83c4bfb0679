"""How often the configured model's agents build a commit, and what that costs.

python -m benchmarks.builder [--last N] [--builder always|auto] REPO...

With `always` the agents are asked for every candidate, as SWE-Factory's are, though ours start from the rules' recipe.
With `auto` they are asked only where rules and memory fail. Each repository gets an empty home.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.program import patchmill
from harness.builder.records import Spent
from harness.llm.errors import ModelError
from harness.llm.settings import require_model
from harness.records import NOT_CANDIDATES

SWE_FACTORY = {"model": "GPT-4.1 mini", "valid_percent": 50.2, "minutes_an_attempt": 26.3, "dollars_an_attempt": 0.047}
"""From arxiv.org/abs/2506.10954: 671 issues of 12 other repositories, with 5 rounds and Docker builds."""
_NOT_ATTEMPTED = (*NOT_CANDIDATES, "too_large", "duplicate", "unsupported")
_NO_TOTALS = [word for name in ("rounds", "minutes", "dollars") for word in ("--limit", f"total_{name}=1000000")]


def figures(attempts: int, valid: int, seconds: float, spent: Spent) -> dict[str, object]:
    """A figure that is not known is null."""

    def each(amount: float | None, among: int, digits: int) -> float | None:
        return round(amount / among, digits) if among and amount is not None else None

    dollars = None if spent.unpriced else spent.dollars
    return {
        "attempts": attempts,
        "valid_tasks": valid,
        "valid_percent": each(100 * valid, attempts, 1),
        "minutes_an_attempt": each(seconds / 60, attempts, 2),
        "minutes_a_task": each(seconds / 60, valid, 2),
        "dollars_an_attempt": each(dollars, attempts, 4),
        "dollars_a_task": each(dollars, valid, 4),
        "rounds": spent.rounds,
        "tokens_in": spent.tokens_in,
        "tokens_out": spent.tokens_out,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repos", nargs="+", metavar="REPO")
    parser.add_argument("--last", type=int, default=50, metavar="N")
    parser.add_argument("--builder", choices=("always", "auto"), default="always")
    arguments = parser.parse_args()
    outcomes, costs, seconds = list[str](), list[Spent](), 0.0
    try:
        model = require_model()
        for repo in arguments.repos:
            with tempfile.TemporaryDirectory() as folder:
                home = Path(folder)
                patchmill(home, "builder", repo, *_NO_TOTALS)
                started = time.monotonic()
                options = ("--last", arguments.last, "--builder", arguments.builder, "--jobs", 1)
                results = patchmill(home, "mine", repo, *options)
                seconds += time.monotonic() - started
                outcomes += [each["outcome"] for each in results if each["reason"] not in _NOT_ATTEMPTED]
                costs += [Spent(**each["spent"]) for each in patchmill(home, "builder", repo)]
    except (ModelError, subprocess.CalledProcessError) as error:
        sys.exit(str(error))
    ours = figures(len(outcomes), outcomes.count("verified"), seconds, Spent.total(costs))
    print(json.dumps({"patchmill": {"model": model.name, **ours}, "swe_factory": SWE_FACTORY}, indent=2))


if __name__ == "__main__":
    main()
