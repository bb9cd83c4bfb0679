"""Keeps a claimed job alive, stores its progress, and tells the work when to stop."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from django.db import connection

from curation.jobs.claims import beat
from curation.jobs.logs import CURRENT_JOB, Chore
from curation.models import Job
from curation.services.progress import Progress

BEAT_SECONDS = 2.0
# News is stored sooner than the next beat, but a burst of it costs one write.
TICK_SECONDS = 0.25


@contextmanager
def heartbeat(job: Job, caller: Progress) -> Iterator[Progress]:
    """The Progress to do the work with. It is stopped by the caller's, a cancellation or a lost claim."""
    stop, finished = threading.Event(), threading.Event()
    latest = (0, 0, "")
    storing = Chore(f"store the progress of job {job.pk}")

    def report(done: int, total: int, activity: str) -> None:
        nonlocal latest
        latest = (done, total, activity)
        caller.report(done, total, activity)

    def store(news: tuple[int, int, str]) -> None:
        with storing.tried():
            if not beat(job, *news):
                stop.set()

    def keep_beating() -> None:
        CURRENT_JOB.set(job.pk)
        stored, stored_at = latest, time.monotonic()
        while not finished.wait(TICK_SECONDS):
            if caller.stop.is_set():
                stop.set()
            if latest != stored or time.monotonic() - stored_at >= BEAT_SECONDS:
                stored, stored_at = latest, time.monotonic()
                store(stored)
        store(latest)
        connection.close()

    thread = threading.Thread(target=keep_beating, name=f"heartbeat-{job.pk}", daemon=True)
    thread.start()
    try:
        yield Progress(stop, report, caller.is_in_the_way)
    finally:
        finished.set()
        thread.join()
