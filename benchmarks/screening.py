"""Measures `patchmill screen` against the Agentless authors' labels: python -m benchmarks.screening FILE."""

import argparse
import json
import os
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks.program import patchmill

_WHOLE_SOLUTIONS = ("Exact patch", "Complete steps in NL")


@dataclass(frozen=True)
class Measurement:
    rows: int
    leaking: int
    flagged: int
    caught: int
    cpu_seconds: float
    """Of the whole command, start-up included. Unlike elapsed time, it says little about what else is running."""

    @property
    def precision(self) -> float:
        return self.caught / max(self.flagged, 1)

    @property
    def recall(self) -> float:
        return self.caught / max(self.leaking, 1)


def leaks(row: dict[str, Any]) -> bool:
    located = row["function_location"] != "None" or row["line_location"] != "None"
    return bool(located or row["solution_in_description"] in _WHOLE_SOLUTIONS)


def measure(path: Path) -> Measurement:
    rows = [json.loads(line) for line in path.read_bytes().splitlines() if line.strip()]
    with tempfile.TemporaryDirectory() as home:
        before = os.times()
        results = patchmill(Path(home), "screen", path)
        after = os.times()
    leaking = {row["instance_id"] for row in rows if leaks(row)}
    flagged = {result["id"] for result in results if result["verdict"] == "leak"}
    seconds = after.children_user + after.children_system - before.children_user - before.children_system
    return Measurement(len(rows), len(leaking), len(flagged), len(leaking & flagged), seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, help="JSON Lines: SWE-bench rows with the Agentless columns")
    path = parser.parse_args().file
    if not path.is_file():
        parser.error(f"{path} is not a file")
    found = measure(path)
    print(f"precision  {found.precision:.3f}  ({found.caught} of {found.flagged} flagged)")
    print(f"recall     {found.recall:.3f}  ({found.caught} of {found.leaking} that leak)")
    print(f"speed      {found.rows / found.cpu_seconds:.0f} rows a CPU second  ({found.rows} rows, with start-up)")


if __name__ == "__main__":
    main()
