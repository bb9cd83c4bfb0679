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
    for job in list(Job.objects.filter(state=Job.State.RUNNING).defer("options")):
        if job.heartbeat_at is None or job.heartbeat_at < deadline or has_ended(job.process):
            recover(job)


def recover(job: Job) -> None:
    """Does nothing unless the claim that `job` was read with still holds it."""
    if job.cancel_requested:
        finish(job, Job.State.CANCELLED)
    elif job.foreground:
        error = "The command that ran this job was killed or suspended. What it finished is kept. Run it again."
        finish(job, Job.State.FAILED, error)
    elif job.attempts >= MAX_ATTEMPTS:
        error = (
            f"This job was cut short {job.attempts} times: its worker died, perhaps for want of memory, or lost the "
            "database, or filled its disk. What it finished is kept. Retry it."
        )
        finish(job, Job.State.FAILED, error)
    else:
        requeue(job, count_attempt=True)
