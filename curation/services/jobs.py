"""Queues, cancels and retries jobs. `curation.jobs` carries them out."""

from contextlib import suppress
from typing import Any

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from curation.exclusion import writing
from curation.models import Job, Repository, Task, User
from curation.services import sites
from curation.services.options import InvestigateOptions, MineOptions, RepairOptions, VerifyOptions
from harness.errors import PatchmillError
from harness.llm.settings import require_model

_OLD_COPY = "The machine that queued this cannot see the repository's folder, so the job may use an older copy of it."
PATH_OPTIONS = ("listing", "out", "path")


def submit_mine(repository: Repository, options: MineOptions, user: User | None, *, afresh: bool = False) -> Job:
    """Queues the mining, or returns the identical job that is already queued or, unless `afresh`, running."""
    return submit(Job.Kind.MINE, repository, options.model_dump(mode="json"), user, afresh=afresh)


def submit_verify(options: VerifyOptions, user: User | None, *, afresh: bool = False) -> Job:
    """Queues the verification, or returns the identical job that is already queued or, unless `afresh`, running."""
    return submit(Job.Kind.VERIFY, None, options.model_dump(mode="json"), user, afresh=afresh)


def submit_investigate(repository: Repository, options: InvestigateOptions, user: User | None) -> Job:
    return submit(Job.Kind.INVESTIGATE, repository, options.model_dump(mode="json"), user)


def submit_repair(options: RepairOptions, user: User | None) -> Job:
    if options.how in ("model", "judge"):
        require_model()
    return submit(Job.Kind.REPAIR, None, options.model_dump(mode="json"), user)


def cancel(job: Job) -> None:
    """A queued job ends at once and a running one at its next heartbeat. A finished job is left alone."""
    row = Job.objects.filter(pk=job.pk)
    with writing():
        row.filter(state=Job.State.QUEUED).update(
            state=Job.State.CANCELLED, cancel_requested=True, finished_at=timezone.now()
        )
        row.filter(state=Job.State.RUNNING).update(cancel_requested=True)
    job.refresh_from_db()


def retry(job: Job) -> Job:
    """Queues a finished job's work as a new job. Raises PatchmillError if it has not finished."""
    job.refresh_from_db()
    if job.active:
        raise PatchmillError(f"Job {job.pk} is still {job.state}. Cancel it, or wait until it ends.")
    names_files = any(job.options.get(name) for name in PATH_OPTIONS)
    # The clones that `--repo` gave an import are not stored, and without them its rows would get other repositories.
    if job.foreground and (job.kind == Job.Kind.IMPORT or (settings.TEAM_MODE and names_files)):
        raise PatchmillError(f"Job {job.pk} needs the files that its command was given. Run that command again.")
    # A command's `--sandbox none` was consent for that command, not for the worker.
    options = job.options | ({"sandbox": "auto"} if "sandbox" in job.options else {})
    return submit(Job.Kind(job.kind), job.repository, options, job.created_by)


def submit(
    kind: Job.Kind, repository: Repository | None, options: dict[str, Any], user: User | None, *, afresh: bool = False
) -> Job:
    # Celery is slow to import, and most pages and commands never queue anything.
    from curation.jobs.broker import ring
    from curation.jobs.needs import needs

    needed = needs(kind, repository, options)
    if repository and sites.is_elsewhere(repository.location):
        needed["remarks"] = _OLD_COPY
    elif repository:
        sites.share_if_local(repository)
    elif kind == Job.Kind.VERIFY:
        _share_imported_clones(needed["repositories"])
    with writing():
        active = Job.objects.filter(
            kind=kind,
            repository=repository,
            state__in=[Job.State.QUEUED] if afresh else [Job.State.QUEUED, Job.State.RUNNING],
            cancel_requested=False,
            foreground=False,
        )
        for pk, others in active.values_list("pk", "options"):
            if others == options:
                return Job.objects.get(pk=pk)
        job = Job.objects.create(kind=kind, repository=repository, options=options, created_by=user, **needed)
        transaction.on_commit(lambda: ring(job.pk))
    return job


def _share_imported_clones(repositories: list[int]) -> None:
    """An import names its clones without reading them. The job tells each task of one that cannot be read."""
    untried = Task.objects.filter(untried=True, repository__in=repositories).values("repository")
    for repository in Repository.objects.filter(pk__in=untried):
        with suppress(PatchmillError):
            sites.share_if_local(repository)
