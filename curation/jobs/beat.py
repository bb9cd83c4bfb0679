"""Celery beat, on a thread of each worker. It keeps no schedule file: the database says what is due."""

import logging
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

from celery import beat
from django.db import connection

from curation.jobs.broker import app
from curation.jobs.logs import Chore
from curation.services.releases.schedule import queue_if_due

TICK_SECONDS = 5

log = logging.getLogger(__name__)


class Scheduler(beat.Scheduler):
    producer: Any = None
    """Nothing is sent from here but a job's own message."""
    asking = Chore("see whether the decay watch is due")

    def setup_schedule(self) -> None:
        self.add(name="decay watch", task="patchmill.watch", schedule=TICK_SECONDS)

    def apply_entry(self, entry: Any, producer: Any = None) -> None:
        # Asked here rather than in a task: behind long jobs, a message for each tick would pile up in the broker.
        with self.asking.tried(), closing(connection):
            if job := queue_if_due():
                log.info("Job %s is queued: a round of the decay watch is due.", job.pk)


@contextmanager
def beating() -> Iterator[None]:
    service = beat.Service(app, max_interval=TICK_SECONDS, scheduler_cls=Scheduler)
    threading.Thread(target=service.start, name="beat", daemon=True).start()
    try:
        yield
    finally:
        service.stop()
