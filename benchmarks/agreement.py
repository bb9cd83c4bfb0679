"""Our verdicts on published predictions beside the published ones: a Markdown table, and each difference.

python -m benchmarks.agreement --home DIR [--jobs N] RUN...

A RUN is a folder with one .jsonl file of predictions and one .json report, which lists instance ids under `resolved`,
`applied`, `no_apply` and so on. Only the instances that DIR holds as verified tasks are scored.
"""

import argparse
import json
import os
import tempfile
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks.program import patchmill
from curation.startup import start
from harness.records import Verdict

# An id is in several of a report's lists, and the first of these decides.
_MEANINGS = {
    "resolved": Verdict.RESOLVED,
    "no_generation": Verdict.EMPTY_PATCH,
    "no_apply": Verdict.PATCH_FAILED,
    "test_timeout": Verdict.TIMEOUT,
    **dict.fromkeys(("install_fail", "reset_failed", "test_errored"), Verdict.ERROR),
    "applied": Verdict.UNRESOLVED,
}


@dataclass(frozen=True)
class Pair:
    run: str
    instance: str
    theirs: Verdict
    line: Mapping[str, Any]
    """As `patchmill score` printed it."""

    @property
    def ours(self) -> Verdict:
        return Verdict(self.line["verdict"])

    @property
    def cell(self) -> str:
        return f"`{self.ours}`" if self.ours is self.theirs else f"**`{self.ours}`**, published `{self.theirs}`"


def published_verdicts(report: Mapping[str, Sequence[str]]) -> dict[str, Verdict]:
    return {instance: verdict for name, verdict in reversed(_MEANINGS.items()) for instance in report.get(name, ())}


def verified_instances() -> set[str]:
    from curation.models import Entry

    return set(Entry.objects.filter(task__verified=True).values_list("source_id", flat=True))


def compare(home: Path, run: Path, jobs: int) -> list[Pair]:
    (predictions,), (report,) = run.glob("*.jsonl"), run.glob("*.json")
    theirs = published_verdicts(json.loads(report.read_bytes()))
    wanted = verified_instances() & theirs.keys()
    rows = (row for row in predictions.read_bytes().splitlines() if row.strip())
    # Of an id that comes twice, the last row counts, as in a harness that keys them by id.
    covered = {instance: row for row in rows if (instance := json.loads(row)["instance_id"]) in wanted}
    if not covered:
        return []
    with tempfile.TemporaryDirectory() as folder:
        part = Path(folder, "predictions.jsonl")
        part.write_bytes(b"\n".join(covered.values()))
        lines = patchmill(home, "score", part, "--jobs", jobs)
    return [Pair(run.name, instance, theirs[instance], line) for instance, line in zip(covered, lines, strict=True)]


def table(pairs: Sequence[Pair]) -> Iterator[str]:
    runs = list(dict.fromkeys(pair.run for pair in pairs))
    cells = {(pair.instance, pair.run): pair.cell for pair in pairs}
    yield f"| instance | {' | '.join(runs)} |"
    yield "|---" * (len(runs) + 1) + "|"
    for instance in sorted({pair.instance for pair in pairs}):
        yield f"| {' | '.join([instance, *(cells.get((instance, run), '') for run in runs)])} |"
    yield f"\n{sum(pair.ours is pair.theirs for pair in pairs)} of {len(pairs)} agree."
    for (theirs, ours), number in sorted(Counter((pair.theirs, pair.ours) for pair in pairs).items()):
        yield f"published {theirs}, ours {ours}: {number}"
    for pair in pairs:
        if pair.ours is not pair.theirs or pair.line["tampering"]:
            yield f"{pair.run}: {json.dumps(pair.line)}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", type=Path, nargs="+", metavar="RUN")
    parser.add_argument("--home", type=Path, required=True, metavar="DIR")
    parser.add_argument("--jobs", type=int, default=1, metavar="N")
    arguments = parser.parse_args()
    for run in arguments.runs:
        if any(len(list(run.glob(pattern))) != 1 for pattern in ("*.jsonl", "*.json")):
            parser.error(f"{run} must hold one .jsonl file of predictions and one .json report")
    os.environ["PATCHMILL_HOME"] = str(arguments.home)
    start()
    pairs = [pair for run in arguments.runs for pair in compare(arguments.home, run, arguments.jobs)]
    if not pairs:
        parser.error(f"{arguments.home} has no verified task that these runs cover. Import and verify some first")
    print("\n".join(table(pairs)))


if __name__ == "__main__":
    main()
