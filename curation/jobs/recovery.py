"""Takes jobs back from owners that have died or gone silent."""

from datetime import timedelta

from django.utils import timezone

from curation.jobs.claims import finish, requeue
from curation.jobs.processes import has_ended
from curation.models import Job

STALE_AFTER = timedelta(seconds=15)
MAX_ATTEMPTS = 3


def recover_abandoned() -> None:
    deadline = timezone.now() - STALE_AFTER
    for job in list(Job.objects.filter(state=Job.State.RUNNING)):
        if job.heartbeat_at is None or job.heartbeat_at < deadline or has_ended(job.process):
            _recover(job)


def _recover(job: Job) -> None:
    if job.cancel_requested:
        finish(job, Job.State.CANCELLED)
    elif job.foreground:
        error = "The command that ran this job was killed or suspended. Retry to go on from where it was."
        finish(job, Job.State.FAILED, error)
    elif job.attempts >= MAX_ATTEMPTS:
        error = (
            f"The worker died {job.attempts} times during this job, perhaps for want of memory. "
            "Retry to go on from where it was."
        )
        finish(job, Job.State.FAILED, error)
    else:
        requeue(job, count_attempt=True)
