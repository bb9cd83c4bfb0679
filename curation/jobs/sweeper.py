"""Makes up for dead workers and lost messages. Any number of sweepers can run at once."""

import logging
import threading
import time
from datetime import timedelta

from django.db import connection
from django.db.models import Q
from django.utils import timezone

from curation.jobs import broker
from curation.jobs.claims import due
from curation.jobs.recovery import STALE_AFTER, recover_abandoned

SWEEP_SECONDS = 2.0
RESEND_AFTER = timedelta(seconds=4)

log = logging.getLogger(__name__)


def sweep() -> None:
    recover_abandoned()
    broker.prune()
    # While messages wait, the workers are busy, and more of them would only pile up.
    if broker.waiting_messages():
        return
    overdue = Q(sent_at=None) | Q(sent_at__lt=timezone.now() - RESEND_AFTER)
    for job in list(due().filter(overdue).order_by("pk")):
        broker.ring(job.pk)


def sweep_until(stop: threading.Event) -> None:
    while not stop.is_set():
        try:
            sweep()
        except Exception as error:
            log.warning("Could not sweep the jobs, and will try again: %s", error)
            connection.close()
        before = time.time()
        stop.wait(SWEEP_SECONDS)
        if time.time() - before > STALE_AFTER.total_seconds() / 2:
            # The machine was asleep, so every heartbeat looks stale. Let the living speak first.
            stop.wait(2 * SWEEP_SECONDS)
    connection.close()
