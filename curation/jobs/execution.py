"""Does a claimed job's work and records how it ended. Workers and commands both come through here."""

from collections.abc import Callable, Generator, Iterator
from typing import TypeVar

from django.conf import settings
from django.db import InterfaceError, OperationalError, connection
from django.utils import timezone

from curation.crashes import explain_crash, is_disk_full
from curation.jobs import abilities
from curation.jobs.claims import finish, requeue
from curation.jobs.heartbeat import heartbeat
from curation.models import Job
from curation.services.progress import Progress
from harness.errors import CancelledError, DiskError, PatchmillError, RateLimitError

Item = TypeVar("Item")


def execute(job: Job, work: Callable[[Progress], Iterator[Item]], caller: Progress) -> Generator[Item, None, None]:
    """Yields what `work` yields. Raises PatchmillError if the job failed, CancelledError if it was stopped.

    Stopping the caller's Progress puts a worker's job back in the queue, and so does a rate limit. A job that is cut
    off from the database, or from disk in team mode, is left running, to be recovered.
    """
    try:
        with heartbeat(job, caller) as progress:
            yield from _waiting_out_limits(work, progress) if job.foreground else work(progress)
    except RateLimitError as limit:
        requeue(job, count_attempt=False, not_before=limit.until)
        raise
    except CancelledError:
        if job.foreground:
            finish(job, Job.State.CANCELLED)
        else:
            requeue(job, count_attempt=False)
        raise
    except (KeyboardInterrupt, GeneratorExit):
        finish(job, Job.State.CANCELLED)
        raise
    except Exception as error:
        if _is_an_outage(error):
            connection.close()
            raise PatchmillError(
                f"The database could not be reached ({' '.join(str(error).split())[:200]}). What was finished is kept."
            ) from error
        message = str(error) if isinstance(error, PatchmillError) else explain_crash(error)
        # Another machine may have the room.
        if not (settings.TEAM_MODE and not job.foreground and _is_for_want_of_disk(error)):
            finish(job, Job.State.FAILED, message)
        raise PatchmillError(message) from error
    else:
        finish(job, Job.State.DONE)


def _is_an_outage(error: Exception) -> bool:
    """It is no fault of the job's, which is queued again once the server is back."""
    if connection.vendor != "postgresql" or not isinstance(error, OperationalError | InterfaceError):
        return False
    # With no code, the server did not answer. The classes are: connection, deadlock, resources and shutdown.
    return (getattr(error.__cause__, "sqlstate", None) or "08").startswith(("08", "40", "53", "57P"))


def _is_for_want_of_disk(error: Exception) -> bool:
    return isinstance(error, DiskError) or is_disk_full(error) or not abilities.has_room()


def _waiting_out_limits(work: Callable[[Progress], Iterator[Item]], progress: Progress) -> Iterator[Item]:
    """A command holds no worker, so it can wait."""
    while True:
        try:
            yield from work(progress)
            return
        except RateLimitError as limit:
            seconds = max(0.0, (limit.until - timezone.now()).total_seconds())
            span = f"{seconds:.0f} s" if seconds < 120 else f"{seconds / 60:.0f} min"
            waiting = f"Waiting {span} for {limit.service}'s rate limit, until {limit.until:%H:%M:%S} UTC."
            progress.report(0, 0, f"{waiting} After Ctrl-C, the same command goes on from here.")
            if progress.stop.wait(seconds):
                raise CancelledError from None
