"""Does a claimed job's work and records how it ended. Workers and commands both come through here."""

from collections.abc import Callable, Generator, Iterator
from typing import TypeVar

from curation.crashes import explain_crash
from curation.jobs.claims import finish, requeue
from curation.jobs.heartbeat import heartbeat
from curation.models import Job
from curation.services.progress import Progress
from harness.errors import CancelledError, PatchmillError

Item = TypeVar("Item")


def execute(job: Job, work: Callable[[Progress], Iterator[Item]], caller: Progress) -> Generator[Item, None, None]:
    """Yields what `work` yields. Raises PatchmillError if the job failed, CancelledError if it was stopped.

    Stopping the caller's Progress puts a worker's job back in the queue.
    """
    try:
        with heartbeat(job, caller) as progress:
            yield from work(progress)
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
        message = str(error) if isinstance(error, PatchmillError) else explain_crash(error)
        finish(job, Job.State.FAILED, message)
        raise PatchmillError(message) from error
    else:
        finish(job, Job.State.DONE)
