"""Makes up for dead workers and lost messages. Any number of sweepers can run at once."""

import threading
import time
from datetime import timedelta

from django.db import connection
from django.db.models import Q
from django.utils import timezone

from curation.jobs import broker, presence
from curation.jobs.claims import due
from curation.jobs.logs import Chore
from curation.jobs.recovery import STALE_AFTER, recover_abandoned

SWEEP_SECONDS = 2.0
RESEND_AFTER = timedelta(seconds=4)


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
