"""Makes up for dead workers, lost messages and what they leave on disk. Any number of sweepers can run at once."""

import logging
import threading
import time
from contextlib import closing
from datetime import timedelta

from django.db import connection
from django.db.models import Q
from django.utils import timezone

from curation.jobs import abilities, broker, presence
from curation.jobs.claims import due
from curation.jobs.logs import Chore
from curation.jobs.recovery import STALE_AFTER, recover_abandoned
from curation.services import disk, sites

SWEEP_SECONDS = 2.0
RESEND_AFTER = timedelta(seconds=4)
TIDY_SECONDS = 3600
FULL_DISK_SECONDS = 10

log = logging.getLogger(__name__)


def sweep_rows() -> None:
    recover_abandoned()
    presence.forget_dead()


def sweep_messages() -> None:
    broker.prune()
    # While messages wait, the workers are busy, and more of them would only pile up.
    if broker.waiting_messages():
        return
    overdue = Q(sent_at=None) | Q(sent_at__lt=timezone.now() - RESEND_AFTER)
    for pk in list(due().filter(overdue).order_by("pk").values_list("pk", flat=True)):
        broker.ring(pk)


def sweep_until(stop: threading.Event) -> None:
    rows, messages = Chore("sweep the jobs"), Chore("reach the broker")
    while not stop.is_set():
        with rows.tried():
            if rows.failing:
                # No heartbeat could be stored either. Let the living speak first.
                connection.ensure_connection()
                stop.wait(presence.ANNOUNCE_SECONDS + SWEEP_SECONDS)
            sweep_rows()
        if not rows.failing:
            with messages.tried():
                sweep_messages()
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
