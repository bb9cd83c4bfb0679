"""Queues, cancels and retries jobs. `curation.jobs` carries them out."""

from typing import Any

from django.db import transaction
from django.utils import timezone

from curation.errors import ConflictError, NotAllowedError
from curation.exclusion import writing
from curation.models import Job, Repository, Task, User
from curation.services import cloning, sites
from curation.services.options import InvestigateOptions, MineOptions, RepairOptions, VerifyOptions
from harness.errors import PatchmillError
from harness.llm.settings import require_model

MOST_RERUNS = 3
"""Of one reviewer at a time, so that nobody starves the mining."""


def submit_mine(repository: Repository, options: MineOptions, user: User | None, *, afresh: bool = False) -> Job:
    """Queues the mining, or returns the identical job that is already queued or, unless `afresh`, running."""
    return submit(Job.Kind.MINE, repository, options.model_dump(mode="json"), user, afresh=afresh)


def submit_verify(options: VerifyOptions, user: User | None, *, afresh: bool = False) -> Job:
    """Queues the verification, or returns the identical job that is already queued or, unless `afresh`, running."""
    return submit(Job.Kind.VERIFY, None, options.model_dump(mode="json"), user, afresh=afresh)


def submit_rerun(task: Task, user: User) -> Job:
    """A reviewer may only repeat what has run before: that clones nothing, and tries no new recipe."""
    options = VerifyOptions(tasks=(task.public_id,))
    if user.may_curate:
        return submit_verify(options, user)
    if task.verification is None or task.verification.environment_id is None:
        raise NotAllowedError(f"The tests of {task} have never run here. Ask a curator to verify it.")
    if not sites.mirror_of(task.repository.location).has(task.current.base_commit):
        raise NotAllowedError(cloning.ASK_A_CURATOR)
    with writing():
        unfinished = Job.objects.filter(created_by=user, state__in=(Job.State.QUEUED, Job.State.RUNNING))
        of_other_tasks = [job for job in unfinished if job.options.get("tasks") != [task.public_id]]
        if len(of_other_tasks) >= MOST_RERUNS:
            raise ConflictError(f"You have {MOST_RERUNS} reruns under way, which go before other jobs. Wait for one.")
        return submit_verify(options, user)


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
    # A command's `--sandbox none` was consent for that command, not for the worker.
    options = job.options | ({"sandbox": "auto"} if "sandbox" in job.options else {})
    return submit(Job.Kind(job.kind), job.repository, options, job.created_by)


def submit(
    kind: Job.Kind, repository: Repository | None, options: dict[str, Any], user: User | None, *, afresh: bool = False
) -> Job:
    # Celery is slow to import, and most pages and commands never queue anything.
    from curation.jobs.broker import ring
    from curation.jobs.needs import needs

    if repository:
        sites.share_if_local(repository)
    needed = needs(kind, repository, options)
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
