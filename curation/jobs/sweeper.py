"""Makes up for dead workers and what they leave on disk. Any number of sweepers can run at once."""

import logging
import threading
import time
from contextlib import closing

from django.db import connection

from curation.jobs import abilities, broker, presence
from curation.jobs.logs import Chore
from curation.jobs.recovery import STALE_AFTER, recover_abandoned
from curation.services import disk, sites

SWEEP_SECONDS = 2.0
TIDY_SECONDS = 3600
FULL_DISK_SECONDS = 10

log = logging.getLogger(__name__)


def sweep_rows() -> None:
    recover_abandoned()
    presence.forget_dead()


def sweep_until(stop: threading.Event) -> None:
    rows, messages = Chore("sweep the jobs"), Chore("delete delivered messages")
    while not stop.is_set():
        with rows.tried():
            if rows.failing:
                # No heartbeat could be stored either. Let the living speak first.
                connection.ensure_connection()
                stop.wait(presence.ANNOUNCE_SECONDS + SWEEP_SECONDS)
            sweep_rows()
        with messages.tried():
            broker.prune()
        before = time.time()
        stop.wait(SWEEP_SECONDS)
        if time.time() - before > STALE_AFTER.total_seconds() / 2:
            # The machine was asleep, so every heartbeat looks stale. Let the living speak first.
            stop.wait(2 * SWEEP_SECONDS)
    connection.close()


def tidy_until(stop: threading.Event) -> None:
    """Runs `gc` now and then. A worker that is short of disk starts no build, so nothing else would evict for it."""
    tidying, last = Chore("free disk"), time.monotonic()
    while not stop.wait(FULL_DISK_SECONDS):
        with tidying.tried(), closing(connection):
            if not abilities.has_room():
                sites.disk().make_room(stop)
            if time.monotonic() - last > TIDY_SECONDS:
                last = time.monotonic()
                if (collected := disk.collect()).removed:
                    log.info(collected.summary)
