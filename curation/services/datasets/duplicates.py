"""Which rows of a batch are new, in a few queries for all of them.

A row repeats a task when it makes the same change to the same commit. The same change to another commit is a task of
its own, since a patch for one need not fit the other; the two are grouped as near-duplicates.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from curation.models import Dataset, Entry, Revision, Task
from curation.services.datasets.arrivals import Arrival
from harness.records import digest


@dataclass(frozen=True)
class _Known:
    holder: Task | Arrival
    base_commit: str
    statement_hash: str


def judge(batch: Sequence[Arrival], dataset: Dataset) -> None:
    """Sets the outcome of each row that was read."""
    rows = [each for each in batch if each.task]
    named = Entry.objects.filter(source_id__in=[each.source_id for each in rows]).exclude(task=None)
    stored: dict[str, int] = {}
    places: dict[str, str] = {}
    namesakes: dict[str, str] = {}
    for source_id, dataset_id, name, key, place, task_id in named.values_list(
        "source_id", "dataset", "dataset__name", "key", "place", "task"
    ):
        if dataset_id == dataset.pk:
            stored[key], places[source_id] = task_id, places.get(source_id, place)
        else:
            namesakes[source_id] = name
    tasks, known = Task.objects.in_bulk(stored.values()), _known(rows)

    for row in rows:
        candidate = row.published.candidate
        row.twin, row.is_stored, row.reason = None, row.key in stored, ""
        alike = known[row.change] + (known[candidate.code_hash] if candidate.gold_patch else [])
        same = [each for each in alike if _is_one_commit(each.base_commit, candidate.base_commit)]
        if row.is_stored:
            row.outcome, row.twin, row.reason = (
                Entry.Outcome.DUPLICATE,
                tasks[stored[row.key]],
                "It was imported before.",
            )
        elif row.source_id in places and not same:
            row.outcome = Entry.Outcome.ERROR
            row.reason = (
                f"{places[row.source_id]} of {dataset} has the same id and other content. "
                "Give it another id, or import it under another name"
            )
        elif same:
            row.outcome, row.twin = Entry.Outcome.DUPLICATE, same[0].holder
            if digest(candidate.statement) not in {each.statement_hash for each in same}:
                row.reason = "Its statement differs, and the task keeps its own."
        else:
            row.outcome = Entry.Outcome.IMPORTED
            known[row.change].append(_Known(row, candidate.base_commit, digest(candidate.statement)))
            if row.source_id in namesakes:
                row.reason = f"{namesakes[row.source_id]} has other content under the same id."
        if row.outcome != Entry.Outcome.ERROR:
            places.setdefault(row.source_id, row.place)


def _known(rows: Sequence[Arrival]) -> defaultdict[str, list[_Known]]:
    """By the hash of the change, and of the code. Every revision counts, as verifying may have mended the first."""
    found: defaultdict[str, list[_Known]] = defaultdict(list)
    revisions = Revision.objects.select_related("task").defer("statement", *Revision.patch_fields()).order_by("pk")
    for each in revisions.filter(task__change_hash__in=[row.change for row in rows]):
        found[each.task.change_hash].append(_Known(each.task, each.base_commit, each.statement_hash))
    whole = [row.published.candidate for row in rows if row.published.candidate.base_commit]
    for each in revisions.filter(code_hash__in=[candidate.code_hash for candidate in whole if candidate.gold_patch]):
        found[each.code_hash].append(_Known(each.task, each.base_commit, each.statement_hash))
    return found


def _is_one_commit(one: str, other: str) -> bool:
    """A row may give only the start of a hash."""
    return one == other or (bool(one and other) and (one.startswith(other) or other.startswith(one)))
