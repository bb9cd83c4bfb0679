"""Who may work on a job. Each change is one conditional update, so it holds on any database."""

import uuid
from datetime import datetime
from typing import Any

from django.db import IntegrityError, transaction
from django.db.models import F, Q, QuerySet
from django.utils import timezone

from curation.jobs.processes import this_process
from curation.models import Job, Repository
from harness.records import printable


def due() -> QuerySet[Job]:
    """The queued jobs, but for those that wait out a rate limit."""
    return Job.objects.filter(Q(not_before=None) | Q(not_before__lte=timezone.now()), state=Job.State.QUEUED)


def claim(job_id: int) -> Job | None:
    """The job, now ours; None if it is not due, or if another job is mining its repository."""
    ownership = _ownership()
    try:
        with transaction.atomic():
            row = due().filter(pk=job_id)
            won = row.update(attempts=F("attempts") + 1, done_before=F("done"), not_before=None, **ownership)
    except IntegrityError:
        return None
    return Job.objects.filter(pk=job_id, claim=ownership["claim"]).first() if won else None


def claim_new(kind: Job.Kind, repository: Repository | None, options: dict[str, Any]) -> Job | None:
    """A job that is ours from the start; None if another job is mining the repository."""
    try:
        with transaction.atomic():
            return Job.objects.create(
                kind=kind, repository=repository, options=options, foreground=True, attempts=1, **_ownership()
            )
    except IntegrityError:
        return None


def held(job: Job) -> QuerySet[Job]:
    """The job's row, for as long as it is held by the claim that `job` was read with."""
    return Job.objects.filter(pk=job.pk, claim=job.claim, state=Job.State.RUNNING)


def finish(job: Job, state: Job.State, error: str = "") -> None:
    held(job).update(state=state, error=printable(error), activity="", finished_at=timezone.now())


def requeue(job: Job, *, count_attempt: bool, not_before: datetime | None = None) -> None:
    """Gives the job back to the queue, unless it was to be cancelled anyway. Only a lost attempt keeps its place."""
    attempts = job.attempts if count_attempt else job.attempts - 1
    held(job).filter(cancel_requested=False).update(
        state=Job.State.QUEUED,
        attempts=attempts,
        claim="",
        process="",
        activity="",
        queued_at=job.queued_at if count_attempt else not_before or timezone.now(),
        not_before=not_before,
    )
    finish(job, Job.State.CANCELLED)


def beat(job: Job, done: int, total: int, activity: str) -> bool:
    """Records a sign of life. False means stop: the job is cancelled, or no longer ours."""
    alive = held(job).update(heartbeat_at=timezone.now(), done=done, total=total, activity=printable(activity))
    return bool(alive) and held(job).filter(cancel_requested=False).exists()


def _ownership() -> dict[str, Any]:
    now = timezone.now()
    return {
        "state": Job.State.RUNNING,
        "claim": uuid.uuid4().hex,
        "process": this_process(),
        "started_at": now,
        "heartbeat_at": now,
    }
