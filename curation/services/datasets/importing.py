"""Reading another's dataset into the home. Nothing is fetched but the dataset, and nothing in it is run."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from django.core.files.uploadedfile import UploadedFile

from curation.models import Dataset, Entry, Job, Repository, User
from curation.services import jobs
from curation.services.datasets import sources, storing
from curation.services.datasets.arrivals import Arrival
from curation.services.datasets.options import ImportOptions, ImportRequest
from curation.services.progress import Progress
from harness.errors import CancelledError, PatchmillError
from harness.formats.datasets import dataset_rows
from harness.formats.readers.reading import LONGEST_ID, read_task
from harness.formats.readers.registry import format_of
from harness.formats.row import Row, RowError
from harness.records import digest, printable
from harness.wording import count

_BATCH_ROWS = 200
_BATCH_SIZE = 8 << 20
# They wait in memory for the first task.
_MOST_LEADING_ERRORS = 100_000


@dataclass(frozen=True)
class Imported:
    """What became of one row."""

    source_id: str | None
    id: str | None
    outcome: str
    reason: str | None
    place: str
    dataset: str
    format: str
    language: str | None = None
    leaks: bool = False
    lacks: tuple[str, ...] = ()


def submit(request: ImportRequest, files: Sequence[UploadedFile], hub_name: str, user: User) -> Job:
    """Queues the import of uploaded files, or of a dataset on the hub."""
    from harness import hub

    hub_name = hub_name.strip()
    if bool(files) == bool(hub_name):
        raise PatchmillError("Give either a file or the name of a dataset on Hugging Face, and not both.")
    if hub_name and not hub.is_name(hub_name):
        raise PatchmillError("Write the name of a dataset on Hugging Face as OWNER/NAME.")
    if files and (request.config or request.split):
        raise PatchmillError("A config and a split are only for a dataset on Hugging Face. Leave them empty.")
    where = {"hub": hub_name} if hub_name else {"upload": sources.keep_upload(files)}
    title = request.name or hub_name or printable(files[0].name or "")
    asked = request.model_dump(include=set(ImportRequest.model_fields))
    options = ImportOptions.model_validate(asked | where | {"title": title})
    return jobs.submit(Job.Kind.IMPORT, None, options.model_dump(mode="json"), user)


def work(job: Job, repos: Mapping[str, str], progress: Progress) -> Iterator[Imported]:
    outcomes: Counter[str] = Counter()
    name = ""
    try:
        for row in import_dataset(ImportOptions.model_validate(job.options), repos, progress, job.created_by):
            outcomes[row.outcome] += 1
            name = row.dataset
            yield row
    finally:
        if outcomes:
            Job.objects.filter(pk=job.pk).update(remarks=summary(name, outcomes))


def summary(name: str, outcomes: Counter[str]) -> str:
    made, repeated, bad = (outcomes[each] for each in Entry.Outcome.values)
    rows = count(outcomes.total(), "row")
    return f"{name}: {rows}, {made:,} imported, {count(repeated, 'duplicate')}, {count(bad, 'error')}."


def unused(repos: Mapping[str, str], dataset: str) -> list[str]:
    """The names given with `--repo` that no task of the dataset has."""
    used = Repository.objects.filter(tasks__entries__dataset__name=dataset)
    unnamed = [name for name in repos if not used.filter(name__iexact=printable(name)).exists()]
    # A clone that the home already knew keeps its own name.
    renamed = used.exclude(location__in=[clone for name, clone in repos.items() if name not in unnamed])
    return [name for name in unnamed if not renamed.filter(location=repos[name]).exists()]


def import_dataset(
    options: ImportOptions, repos: Mapping[str, str], progress: Progress, user: User | None = None
) -> Iterator[Imported]:
    """A row is stored before it is reported, and running it again goes on from where it stopped.

    Raises PatchmillError if no row is a task or, after storing the other rows, at damage that ends a file.
    """
    with sources.opened(options, progress) as source:
        run = _Import(options, source, storing.Repositories(repos, user), progress, user)
        try:
            yield from run.rows()
        except PatchmillError as error:
            kept = f" The {count(run.done, 'row')} read so far stay, and will not be made twice." if run.done else ""
            message = str(error).replace(source.hidden, "") if source.hidden else str(error)
            raise PatchmillError(message + kept) from error


class _Import:
    def __init__(
        self,
        options: ImportOptions,
        source: sources.Source,
        repositories: storing.Repositories,
        progress: Progress,
        user: User | None,
    ) -> None:
        self.options, self.source, self.repositories = options, source, repositories
        self.progress, self.user = progress, user
        self.dataset: Dataset | None = None
        self.done = 0
        self.batch: list[Arrival] = []
        self.size = 0
        self.seen: Counter[int] = Counter()

    def rows(self) -> Iterator[Imported]:
        faults = []
        for file in self.source.files:
            try:
                yield from self._read(file)
            except PatchmillError as error:
                faults.append(str(error))
        yield from self._flush()
        if faults:
            raise PatchmillError(" ".join(dict.fromkeys(faults)))
        if self.dataset is None:
            raise self._nothing_read()
        self.progress.report(self.done, self.done, "")

    def _read(self, file: Path) -> Iterator[Imported]:
        within = f" of {printable(file.name)[-150:]}" if len(self.source.files) > 1 else ""
        for row in dataset_rows(file):
            if self.progress.stop.is_set():
                raise CancelledError
            self.batch.append(self._arrival(row, row.place + within))
            if self.dataset is None and len(self.batch) >= _MOST_LEADING_ERRORS:
                raise self._nothing_read()
            if len(self.batch) >= _BATCH_ROWS or self.size >= _BATCH_SIZE:
                yield from self._flush()

    def _arrival(self, row: Row, place: str) -> Arrival:
        arrival = Arrival(place, printable(row.id)[:LONGEST_ID], row)
        with arrival.failing_alone():
            if row.error:
                raise RowError(row.error)
            format = self.options.format or format_of(row, self.dataset.format if self.dataset else "")
            arrival.task = read_task(row, format, self.options.dates)
            _ = arrival.change_here
            self.size += _size_of(row.fields)
        if (task := arrival.task) is None:
            return arrival
        arrival.source_id = task.source_id
        self.dataset = self.dataset or self._dataset(format, task.source_id)
        # Counting equal rows tells the second in a file from the first of the same file read again.
        content = digest(task.source_id, task.candidate.code_hash, task.candidate.statement, repr(task.claim))
        self.seen[int(content[:15], 16)] += 1
        arrival.key = digest(content, str(self.seen[int(content[:15], 16)]))
        return arrival

    def _dataset(self, format: str, first_id: str) -> Dataset:
        """Made at the first row that is a task, so that a wrong file leaves nothing behind."""
        licence = self.options.licence or self.source.licence
        values = {"format": format, "licence": licence, "created_by": self.user}
        name = self.options.name or self._own_name(first_id)
        dataset, _ = Dataset.objects.get_or_create(name=name, defaults=values)
        if licence and (self.options.licence or not dataset.licence):
            dataset.licence = licence
            dataset.save(update_fields=["licence"])
        # They were of the file as it was then.
        dataset.entries.filter(outcome=Entry.Outcome.ERROR).delete()
        return dataset

    def _own_name(self, first_id: str) -> str:
        """Another file of the same name must not come under that dataset's terms."""
        name, number = self.source.name[:190], 1
        while not self.options.hub:
            held = Entry.objects.filter(dataset__name=name).exclude(outcome=Entry.Outcome.ERROR)
            if not held.exists() or held.filter(source_id=first_id).exists():
                break
            number += 1
            name = f"{self.source.name[:190]}-{number}"
        return name

    def _flush(self) -> Iterator[Imported]:
        if self.dataset is None or not self.batch:
            return
        batch, self.batch, self.size = self.batch, [], 0
        storing.store(batch, self.dataset, self.repositories)
        self.done += len(batch)
        self.progress.report(self.done, 0, f"Importing {self.dataset}")
        for row in batch:
            yield _report(row, self.dataset)

    def _nothing_read(self) -> PatchmillError:
        first = self.batch[0]
        cause = f"{first.place}: {first.reason}"
        return PatchmillError(f"No row of {self.source.files[0]} could be read as a task ({cause}).")


def _size_of(value: object) -> int:
    """Roughly, in memory."""
    if isinstance(value, Mapping):
        return sum(len(str(name)) + _size_of(inner) for name, inner in value.items())
    if isinstance(value, list):
        return sum(map(_size_of, value))
    return 50 + (len(value) if isinstance(value, str | bytes) else 0)


def _report(row: Arrival, dataset: Dataset) -> Imported:
    task, is_error = row.stored_task, row.outcome == Entry.Outcome.ERROR
    return Imported(
        source_id=row.source_id or None,
        id=task.public_id if task else None,
        outcome=str(row.outcome),
        reason=f"{row.place}: {row.reason}" if is_error else row.reason or None,
        place=row.place,
        dataset=dataset.name,
        format=dataset.format,
        language=task.language if task else None,
        leaks=bool(task and task.leaks),
        lacks=() if is_error else row.published.lacks,
    )
