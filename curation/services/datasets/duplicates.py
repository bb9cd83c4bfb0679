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
    read_before = Entry.objects.filter(key__in=[each.key for each in rows]).exclude(task=None)
    stored = {
        key: task for key, owner, task in read_before.values_list("key", "dataset", "task") if owner == dataset.pk
    }
    tasks, known = Task.objects.in_bulk(stored.values()), _known(rows)
    places, namesakes = _holders_of([row.source_id for row in rows if not _twins(row, known)], dataset)

    for row in rows:
        row.twin, row.is_stored, row.reason = None, row.key in stored, ""
        statement_hash = digest(row.published.candidate.statement)
        if row.is_stored:
            row.outcome, row.twin = Entry.Outcome.DUPLICATE, tasks[stored[row.key]]
            row.reason = "It was imported before."
        elif twins := _twins(row, known):
            row.outcome, row.twin = Entry.Outcome.DUPLICATE, twins[0].holder
            if statement_hash not in {each.statement_hash for each in twins}:
                row.reason = "Its statement differs, and the task keeps its own."
        elif place := places.get(row.source_id):
            row.outcome = Entry.Outcome.ERROR
            row.reason = (
                f"{place} of {dataset} has the same id and other content. "
                "Give it another id, or import it under another name"
            )
        else:
            row.outcome = Entry.Outcome.IMPORTED
            known[row.change_here].append(_Known(row, row.published.candidate.base_commit, statement_hash))
            if other := namesakes.get(row.source_id):
                row.reason = f"{other} has other content under the same id."
        if row.outcome != Entry.Outcome.ERROR:
            places.setdefault(row.source_id, row.place)


def _holders_of(ids: Sequence[str], dataset: Dataset) -> tuple[dict[str, str], dict[str, str]]:
    """By id: its place in this dataset, and the name of another that has it."""
    places: dict[str, str] = {}
    namesakes: dict[str, str] = {}
    entries = Entry.objects.filter(source_id__in=ids).exclude(outcome=Entry.Outcome.ERROR)
    for source_id, name, place in entries.values_list("source_id", "dataset__name", "place"):
        if name == dataset.name:
            places.setdefault(source_id, place)
        else:
            namesakes.setdefault(source_id, name)
    return places, namesakes


def _known(rows: Sequence[Arrival]) -> defaultdict[str, list[_Known]]:
    """By the hash of the change, and of the code. Every revision counts, as verifying may have mended the first."""
    found: defaultdict[str, list[_Known]] = defaultdict(list)
    revisions = Revision.objects.select_related("task").defer("statement", *Revision.patch_fields()).order_by("pk")
    for each in revisions.filter(task__change_hash__in=[key for row in rows for key in (row.change, row.change_here)]):
        found[each.task.change_hash].append(_Known(each.task, each.base_commit, each.statement_hash))
    whole = [row.published.candidate for row in rows if row.published.candidate.base_commit]
    for each in revisions.filter(code_hash__in=[candidate.code_hash for candidate in whole if candidate.gold_patch]):
        found[each.code_hash].append(_Known(each.task, each.base_commit, each.statement_hash))
    return found


def _twins(row: Arrival, known: defaultdict[str, list[_Known]]) -> list[_Known]:
    candidate = row.published.candidate
    alike = [each for key in (candidate.code_hash, row.change_here, row.change) for each in known[key]]
    return [each for each in alike if _is_one_commit(each.base_commit, candidate.base_commit)]


def _is_one_commit(one: str, other: str) -> bool:
    """A row may give only the start of a hash."""
    return one == other or (bool(one and other) and (one.startswith(other) or other.startswith(one)))
