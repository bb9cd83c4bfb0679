"""Published instances under our contract: a Markdown table, and each difference from the published test lists.

python -m benchmarks.reverified --home DIR [--jobs N] [--most N] CANDIDATES [CLONE]...

CANDIDATES is a CSV with the columns repo, instance_id and rows_file (from the CSV's folder). The instances of each
CLONE, a folder with the repository's name, are imported into DIR and verified. What DIR already holds is not run again.
"""

import argparse
import csv
import os
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from benchmarks.program import patchmill
from curation.startup import start
from harness.verify.comparison import WORDS, Comparison, Line

if TYPE_CHECKING:
    from curation.models import Entry

Instance = dict[str, str]


def entry_of(instance: Instance) -> "Entry | None":
    from curation.models import Entry

    dataset = Path(instance["rows_file"]).stem
    return Entry.objects.filter(dataset__name=dataset, source_id=instance["instance_id"]).exclude(task=None).first()


def verify(home: Path, folder: Path, instances: Sequence[Instance], clone: Path, jobs: int) -> None:
    for file in dict.fromkeys(each["rows_file"] for each in instances if entry_of(each) is None):
        patchmill(home, "import", folder / file, "--name", Path(file).stem)
    tasks = (entry.task for entry in map(entry_of, instances) if entry)
    if untried := [task.public_id for task in tasks if task and task.untried]:
        patchmill(home, "verify", *untried, "--repo", f"{instances[0]['repo']}={clone}", "--jobs", jobs)


def differences(found: Comparison) -> Iterator[tuple[str, list[Line]]]:
    groups = defaultdict(list)
    for line in found.differences:
        assert line.cause is not None
        whose = {"fail_to_pass": "their F2P", "pass_to_pass": "their P2P", None: "our F2P"}[line.their_list]
        groups[whose, WORDS[line.cause]].append(line)
    return ((f"{len(lines)} of {whose} {words}", lines) for (whose, words), lines in groups.items())


def report(instances: Sequence[Instance]) -> Iterator[str]:
    from curation.services.datasets.comparing import compared
    from curation.services.tasks import failed_recheck

    yield "| instance | outcome | their F2P agreed | their P2P agreed | our F2P | our P2P | differences |"
    yield "|---|---|--:|--:|--:|--:|---|"
    notes, outcomes, languages = [], {}, Counter[str]()
    for entry in filter(None, map(entry_of, instances)):
        task = entry.task
        if not (task and (run := task.verification or failed_recheck(task))):
            continue
        name = entry.source_id + f" ({entry.dataset.format})" * (task.pk in outcomes)
        languages[task.language] += task.verified and task.pk not in outcomes
        outcomes[task.pk] = run.outcome
        cells = ["", "", "", "", ""]
        notes += [f"{name}: {run.detail}"] * bool(run.reason)
        if found := compared(entry, task.verification).comparison:
            tallies, groups = (found.fail_to_pass, found.pass_to_pass), list(differences(found))
            cells = [f"{each.agreed} of {each.theirs}" for each in tallies] + [str(each.ours) for each in tallies]
            cells.append("; ".join(words for words, _ in groups))
            for words, lines in groups:
                notes += [f"{name}: {words}", *(f"    {x.theirs or x.ours[0]}: {x.why}" for x in lines[:5])]
        yield f"| {name} | {' | '.join([run.outcome + f': {run.reason}' * bool(run.reason), *cells])} |"
    yield f"\n{dict(Counter(outcomes.values()))}; verified by language: {dict(languages)}\n"
    yield from notes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("candidates", type=Path, metavar="CANDIDATES")
    parser.add_argument("clones", type=Path, nargs="*", metavar="CLONE")
    parser.add_argument("--home", type=Path, required=True, metavar="DIR")
    parser.add_argument("--jobs", type=int, default=1, metavar="N")
    parser.add_argument("--most", type=int, metavar="N", help="only the first N instances of each repository")
    arguments = parser.parse_intermixed_args()
    os.environ["PATCHMILL_HOME"] = str(arguments.home)
    start()
    with arguments.candidates.open(encoding="utf-8-sig", newline="") as file:
        instances = list(csv.DictReader(file))
    for clone in arguments.clones:
        if not (own := [each for each in instances if each["repo"].endswith(f"/{clone.name}")]):
            parser.error(f"{arguments.candidates} has no repository called {clone.name}")
        verify(arguments.home, arguments.candidates.parent, own[: arguments.most], clone, arguments.jobs)
    print("\n".join(report(instances)))


if __name__ == "__main__":
    main()
