"""Keeps a claimed job alive, stores its progress, and tells the work when to stop."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from django.db import DatabaseError, connection

from curation.jobs.claims import beat
from curation.models import Job
from curation.services.progress import Progress

BEAT_SECONDS = 2.0
# News is stored sooner than the next beat, but a burst of it costs one write.
TICK_SECONDS = 0.25

log = logging.getLogger(__name__)


@contextmanager
def heartbeat(job: Job, caller: Progress) -> Iterator[Progress]:
    """The Progress to do the work with. It is stopped by the caller's, a cancellation or a lost claim."""
    stop, finished = threading.Event(), threading.Event()
    latest = (0, 0, "")

    def report(done: int, total: int, activity: str) -> None:
        nonlocal latest
        latest = (done, total, activity)
        caller.report(done, total, activity)

    def store(news: tuple[int, int, str]) -> None:
        try:
            if not beat(job, *news):
                stop.set()
        except DatabaseError as error:
            log.warning("Could not store the progress of job %s: %s", job.pk, error)
            connection.close()  # The next beat opens another.

    def keep_beating() -> None:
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
        yield Progress(stop, report)
    finally:
        finished.set()
        thread.join()
