"""A Celery worker with its sweeper and its beat."""

import logging
import os
import threading
import time
from contextlib import closing, suppress
from functools import partial

from django.db import connection

from curation.jobs.beat import beating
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
    slots = threading.Semaphore(SLOTS)

    @app.task(name=RUN_JOB, shared=False)
    def run_job(job_id: int) -> None:
        with slots, closing(connection):
            if not stop.is_set():
                _run_job(job_id, stop)

    # The pool looks tasks up in the default app, and drops the ones that it does not find there.
    app.set_default()
    # Threads, because a pool of processes would outlive a `kill -9` of the worker.
    controller = app.WorkController(pool_cls="threads", concurrency=SLOTS, without_mingle=True, without_gossip=True)
    # Celery takes seconds to shut down, only to put back messages that the sweeper sends again anyway.
    consumer = threading.Thread(target=controller.start, name="consumer", daemon=True)
    consumer.start()
    threading.Thread(target=sweep_until, args=[stop], name="sweeper", daemon=True).start()
    with beating():
        while consumer.is_alive() and not stop.is_set():
            consumer.join(0.1)
    asked = stop.is_set()
    stop.set()
    _wait_for_jobs(slots)
    if not asked:
        raise PatchmillError("The worker stopped because of the error above.")


def _run_job(job_id: int, stop: threading.Event) -> None:
    job = claim(job_id)
    if job is None:
        return
    log.info("Job %s started: %s %s", job.pk, job.kind, job.repository or "")
    with suppress(CancelledError, PatchmillError):
        for _ in execute(job, partial(work, job, {}), Progress(stop)):
            pass
    job.refresh_from_db()
    log.info("Job %s is %s. %s", job.pk, job.state, job.error)


def _wait_for_jobs(slots: threading.Semaphore) -> None:
    deadline = time.monotonic() + GRACE_SECONDS
    for _ in range(SLOTS):
        if not slots.acquire(timeout=max(0, deadline - time.monotonic())):
            # Some step cannot be interrupted. The next sweeper will find its job abandoned.
            os._exit(0)
    slots.release(SLOTS)
