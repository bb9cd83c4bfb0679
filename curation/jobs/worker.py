"""A Celery worker with its sweeper."""

import logging
import os
import threading
import time
from contextlib import suppress
from functools import partial

from celery.worker import state as celery_state
from django.db import connection

from curation.jobs.broker import RUN_JOB, app
from curation.jobs.claims import claim
from curation.jobs.execution import execute
from curation.jobs.kinds import work
from curation.jobs.sweeper import sweep_until
from curation.services.progress import Progress
from harness.errors import CancelledError, PatchmillError

# One job already uses every core. The second slot keeps a long job from holding up all others.
SLOTS = 2
GRACE_SECONDS = 10

log = logging.getLogger(__name__)


def run_worker(stop: threading.Event) -> None:
    """Works until `stop` is set, then puts its running jobs back in the queue. Meant to own the process."""

    @app.task(name=RUN_JOB, shared=False)
    def run_job(job_id: int) -> None:
        try:
            if not stop.is_set():
                _run_job(job_id, stop)
        finally:
            connection.close()

    threading.Thread(target=sweep_until, args=[stop], name="sweeper", daemon=True).start()
    threading.Thread(target=_end_when, args=[stop], name="shutdown", daemon=True).start()
    # Threads, because a pool of processes would outlive a `kill -9` of the worker.
    controller = app.WorkController(
        pool_cls="threads", concurrency=SLOTS, without_mingle=True, without_gossip=True
    )
    controller.start()
    if not stop.is_set():
        stop.set()
        raise PatchmillError("The worker stopped because of the error above.")


def _run_job(job_id: int, stop: threading.Event) -> None:
    job = claim(job_id)
    if job is None:
        return
    log.info("Job %s started: %s %s", job.pk, job.kind, job.repository or "tasks")
    with suppress(CancelledError, PatchmillError):
        for _ in execute(job, partial(work, job, {}), Progress(stop)):
            pass
    job.refresh_from_db()
    log.info("Job %s is %s. %s", job.pk, job.state, job.error)


def _end_when(stop: threading.Event) -> None:
    stop.wait()
    celery_state.should_stop = 0  # type: ignore[assignment]
    time.sleep(GRACE_SECONDS)
    # Some step cannot be interrupted. The next sweeper will find its job abandoned, and queue it again.
    os._exit(0)
