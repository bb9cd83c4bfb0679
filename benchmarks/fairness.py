"""Measures the fairness check against the `false_negative` ratings that people gave for SWE-bench Verified.

python -m benchmarks.fairness FILE [--half development|held-out]
"""

import argparse
import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness.audit.fairness.check import find_unstated
from harness.statistics import upper_bound

HALVES = ("development", "held-out")
_SEVERE = 2


@dataclass(frozen=True)
class Measurement:
    rows: int
    unfair: int
    flagged: int
    caught: int


def half_of(row: dict[str, Any]) -> str:
    """Rules may be tuned on the development half alone."""
    return HALVES[hashlib.sha256(row["instance_id"].encode()).digest()[0] % 2]


def is_unfair(row: dict[str, Any]) -> bool:
    return float(row["false_negative"]) >= _SEVERE


def is_flagged(row: dict[str, Any]) -> bool:
    patches = row["patch"].encode(), row["test_patch"].encode()
    return bool(find_unstated(row["problem_statement"], *patches, row["FAIL_TO_PASS"]))


def measure(rows: Sequence[dict[str, Any]]) -> Measurement:
    flagged = list(filter(is_flagged, rows))
    return Measurement(len(rows), sum(map(is_unfair, rows)), len(flagged), sum(map(is_unfair, flagged)))


def share(part: int, whole: int) -> str:
    """With an exact 90% interval: a one-sided 95% bound at each end."""
    if not whole:
        return "none"
    low, high = 1 - upper_bound(whole - part, whole), upper_bound(part, whole)
    return f"{part / whole:.0%}  ({part} of {whole}; {low:.0%} to {high:.0%})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, help="JSON Lines: SWE-bench rows with a false_negative column")
    parser.add_argument("--half", choices=HALVES, help="default: both")
    arguments = parser.parse_args()
    try:
        rows = [json.loads(line) for line in arguments.file.read_bytes().splitlines() if line.strip()]
        halves = [arguments.half] if arguments.half else HALVES
        found = {half: measure([row for row in rows if half_of(row) == half]) for half in halves}
    except (OSError, ValueError, KeyError) as error:
        parser.error(f"{arguments.file} is not a file of rated rows: {error!r}")
    for half, each in found.items():
        print(half)
        print(f"  base rate  {share(each.unfair, each.rows)}")
        print(f"  precision  {share(each.caught, each.flagged)}")
        print(f"  recall     {share(each.caught, each.unfair)}")


if __name__ == "__main__":
    main()
