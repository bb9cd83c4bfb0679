"""Writing a batch of rows: their repositories, tasks and entries."""

import re
from collections.abc import Mapping, Sequence

from django.conf import settings

from curation.exclusion import writing
from curation.models import Dataset, Entry, Repository, Task, User
from curation.services import sites, trail
from curation.services.datasets.arrivals import Arrival
from curation.services.datasets.duplicates import judge
from curation.services.tasks import public_id, store_tasks
from harness.formats.published import NOWHERE
from harness.formats.readers.reading import address_of
from harness.records import digest, printable

_NUMBER = re.compile(r"patchbench-.+-(\d{4,7})")


class Repositories:
    """The home's row for each name that a dataset gives. None is fetched, and a name is never taken for a path."""

    def __init__(self, given: Mapping[str, str], by: User | None) -> None:
        self._given, self._by = given, by
        # Of several with one name, the latest that has an address is taken.
        every = Repository.objects.order_by("pk").values_list("name", "location", "pk")
        preferred = sorted(every, key=lambda each: not each[1].startswith(NOWHERE))
        self._ids = {name.lower(): pk for name, _, pk in preferred if not self.is_given(name)}

    def is_given(self, name: str) -> bool:
        return bool(sites.given_for(name, self._given))

    def id_of(self, name: str) -> int:
        if name.lower() not in self._ids:
            location = address_of(name) or NOWHERE + digest(name)[:16]
            if clone := sites.given_for(name, self._given):
                _point_at_clone(location, clone)
                location = clone
            values = {"name": name or "(unnamed)", "restricted": settings.TEAM_MODE and not clone}
            found, is_new = Repository.objects.get_or_create(location=location, defaults=values)
            if is_new:
                trail.record(self._by, "repository", f"added {found}")
            self._ids[name.lower()] = found.pk
        return self._ids[name.lower()]


def _point_at_clone(guessed: str, clone: str) -> None:
    """A repository that only an earlier import named, and nothing has read, would otherwise be listed twice."""
    if not sites.mirror_of(guessed).path.exists() and not Repository.objects.filter(location=clone).exists():
        Repository.objects.filter(location=guessed, jobs=None).update(location=clone, restricted=False)


def store(batch: Sequence[Arrival], dataset: Dataset, repositories: Repositories) -> None:
    """All or nothing. Rows are screened before the database is locked, and judged again once it is."""
    judge(batch, dataset)
    for row in batch:
        row.prepare()
    with writing():
        judge(batch, dataset)
        # A row whose twin has just failed is new after all, and can fail in its turn.
        while any(row.task and not row.prepare() for row in batch):
            judge(batch, dataset)
        new = [row for row in batch if row.outcome == Entry.Outcome.IMPORTED]
        for row in new:
            row.draft.task.repository_id = repositories.id_of(row.published.repo)
            row.draft.task.origin = row.published.origin or dataset.name
        _keep_numbers(new)
        store_tasks([row.draft for row in new])
        _move_to_clones(batch, repositories)
        _explain(batch)
        Entry.objects.bulk_create(_entry(row, dataset) for row in batch if not row.is_stored)


def _keep_numbers(new: Sequence[Arrival]) -> None:
    """A task from another home keeps its id, unless this home has used the number."""
    wanted: dict[int, Task] = {}
    for row in new:
        task, number = row.draft.task, _NUMBER.fullmatch(row.source_id)
        if number and int(number[1]) and row.source_id == public_id(task.language, task.source, int(number[1])):
            wanted.setdefault(int(number[1]), task)
    for free in wanted.keys() - set(Task.objects.filter(pk__in=wanted).values_list("pk", flat=True)):
        wanted[free].pk = free


def _move_to_clones(batch: Sequence[Arrival], repositories: Repositories) -> None:
    """`--repo` also holds for rows that an earlier import brought, until a run has tied them to their repository."""
    for row in batch:
        task = row.stored_task
        if row.twin and task and task.untried and repositories.is_given(row.published.repo):
            Task.objects.filter(pk=task.pk).update(repository=repositories.id_of(row.published.repo))


def _explain(batch: Sequence[Arrival]) -> None:
    ours = [row.source_id for row in batch if _NUMBER.fullmatch(row.source_id)]
    taken = set(Task.objects.filter(public_id__in=ours).values_list("public_id", flat=True))
    for row in batch:
        task = row.stored_task
        if task and row.twin and not row.is_stored:
            repeats = "makes the same change as" if row.published.candidate.gold_patch else "repeats"
            row.reason = f"It {repeats} {task}, from {task.origin}. {row.reason}".strip()
        if task and row.source_id in taken and row.source_id != task.public_id:
            row.reason = f"{row.reason} Its id names another task in this home, so call it {task}.".strip()


def _entry(row: Arrival, dataset: Dataset) -> Entry:
    is_error = row.outcome == Entry.Outcome.ERROR
    return Entry(
        dataset=dataset,
        place=row.place,
        source_id=row.source_id,
        outcome=row.outcome,
        reason=printable(row.reason),
        task=row.stored_task,
        key=row.key,
        lacks=[] if is_error else list(row.published.lacks),
        earlier_id="" if is_error else row.published.earlier_id,
        **({} if is_error else row.packed),
    )
