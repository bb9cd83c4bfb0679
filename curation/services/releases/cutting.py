"""Cutting a release: choosing its tasks, and freezing all that its manifest and card say."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from django.db import IntegrityError, connection
from django.utils import timezone

from curation.errors import ConflictError
from curation.exclusion import writing
from curation.models import Job, Member, Release, Task, User
from curation.services import jobs, trail
from curation.services.licences.gate import PublicGate
from curation.services.licences.reading import read_missing
from curation.services.progress import Progress
from curation.services.releases import choosing, documents, freezing
from curation.services.releases.options import ReleaseOptions
from curation.services.releases.summing import summarise
from harness import serialise
from harness.errors import CancelledError, PatchmillError
from harness.formats import release_card
from harness.formats.manifest import Line, whole_hash
from harness.wording import count


@dataclass(frozen=True)
class Cut:
    release: Release
    chosen: choosing.Chosen


def check(options: ReleaseOptions) -> None:
    """Raises PatchmillError for what can be refused at once."""
    _check_free(options.name)
    choosing.check_filters(options)


def submit(options: ReleaseOptions, user: User | None) -> Job:
    """Queues the cut, or returns the identical job that is under way."""
    check(options)
    return jobs.submit(Job.Kind.RELEASE, None, options.model_dump(mode="json"), user)


def work(job: Job, repos: Mapping[str, str], progress: Progress) -> Iterator[Cut]:
    # A worker can die between storing the release and ending its job, which is then run again.
    if not Release.objects.filter(job=job).exists():
        yield cut(ReleaseOptions.model_validate(job.options), repos, progress, job)


def cut(
    options: ReleaseOptions,
    repos: Mapping[str, str] | None = None,
    progress: Progress | None = None,
    job: Job | None = None,
) -> Cut:
    """Stores the whole release or nothing. Raises PatchmillError if the name is taken, or no task is chosen."""
    progress = progress or Progress()
    _check_free(options.name)
    progress.report(0, 0, "Choosing tasks")
    chosen = choosing.choose(options, repos, progress)
    if not chosen.tasks:
        raise PatchmillError(choosing.why_nothing(options, chosen))
    if (gate := chosen.gate) is None:
        read_missing(chosen.tasks, repos or {}, progress)
        gate = PublicGate(bundled=options.bundle)
    frozen = freezing.freeze(chosen.tasks, gate, progress)
    summary, digest = summarise(options, chosen, frozen, gate), whole_hash(frozen.lines)
    release = Release(
        name=options.name,
        public=options.public,
        bundled=options.bundle,
        options=options.model_dump(mode="json", exclude={"name"}) | {"targets": chosen.targets},
        size=len(chosen.tasks),
        digest=digest,
        summary=serialise.dump(summary),
        card=release_card.sections(options.name, timezone.now().date(), digest, summary),
        job=job,
        created_by=job.created_by if job else None,
    )
    if progress.stop.is_set():
        raise CancelledError
    try:
        with writing():
            release.save()
            _store_members(release, chosen.tasks, frozen.lines)
            trail.record(release.created_by, "release", f"Cut {release}, with {count(release.size, 'task')}.")
            if job:
                Job.objects.filter(pk=job.pk).update(remarks=_remarks(chosen))
    except IntegrityError:
        _check_free(options.name)
        raise
    progress.report(release.size, release.size, "")
    return Cut(release, chosen)


def _check_free(name: str) -> None:
    if taken := Release.objects.filter(name__iexact=name).values_list("name", flat=True).first():
        raise ConflictError(f"There is already a release {taken}, and a release never changes. Choose another name.")


def _store_members(release: Release, tasks: Sequence[Task], lines: Sequence[Line]) -> None:
    """By hand, as `bulk_create` would keep every other writer waiting several times as long."""
    columns = ("release_id", "task_id", "revision_id", "verification_id", "basis", *documents.COLUMNS)
    names, places = ", ".join(map(connection.ops.quote_name, columns)), ", ".join(["%s"] * len(columns))
    rows = [
        (release.pk, task.pk, task.revision_id, task.verification_id, task.basis, *line)
        for task, line in zip(tasks, lines, strict=True)
    ]
    with connection.cursor() as cursor:
        cursor.executemany(f"INSERT INTO {Member._meta.db_table} ({names}) VALUES ({places})", rows)


def _remarks(chosen: choosing.Chosen) -> str:
    reasons = [f"Left out {tasks:,}: {why}." for why, tasks in list(chosen.left_out.items())[:10]]
    gaps = [f"Short of the plan: {gap}." for gap in chosen.shortfall]
    return "\n".join([f"Took {count(len(chosen.tasks), 'task')}.", *reasons, *gaps])
