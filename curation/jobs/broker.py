"""The Celery app, and the little that is asked of its broker."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import quote

from celery import Celery
from django.conf import settings
from kombu.exceptions import OperationalError
from redis import RedisError
from sqlalchemy.exc import SQLAlchemyError

QUEUE = "jobs"
RUN_JOB = "patchmill.run_job"
BROKER_ERRORS = (OperationalError, SQLAlchemyError, RedisError)

log = logging.getLogger(__name__)

# No fix-ups: Celery's one for Django would run the system checks, and import every page, in each worker.
app = Celery("patchmill", set_as_current=False, fixups=[])
if settings.REDIS_URL:
    app.conf.update(
        broker_url=settings.REDIS_URL,
        broker_transport_options={"global_keyprefix": "patchmill:", "socket_timeout": 10, "socket_connect_timeout": 3},
        broker_connection_max_retries=None,
        # A page must not wait for a Redis that is down.
        task_publish_retry=False,
    )
else:
    app.conf.update(
        broker_url=f"sqlite:///{quote(str(settings.PATCHMILL_HOME / 'broker.sqlite3'))}",
        broker_transport="curation.jobs.transport:Transport",
        broker_transport_options={"connect_args": {"timeout": 30}},
    )
app.conf.update(
    broker_connection_retry_on_startup=True,
    task_default_queue=QUEUE,
    task_ignore_result=True,
    # Together these keep a busy worker from taking messages that it cannot start.
    task_acks_late=True,
    worker_prefetch_multiplier=1,
    worker_enable_remote_control=False,
)


def ring(job_id: int) -> None:
    """Tells the workers about a queued job. If the message is lost, they find the job at their next look."""
    try:
        with _connection() as connection:
            app.send_task(RUN_JOB, args=[job_id], ignore_result=True, connection=connection)
    except BROKER_ERRORS as error:
        log.warning("Could not announce job %s, which workers will find without it: %s", job_id, error)


def prune() -> None:
    """Deletes delivered messages, which the SQL transport would keep, and scan, for ever."""
    if not settings.REDIS_URL:
        with _connection() as connection:
            connection.default_channel.delete_delivered()


@contextmanager
def _connection() -> Iterator[Any]:
    """Left to itself, kombu would try for ever."""
    with app.connection_for_write() as connection:
        yield connection.ensure_connection(max_retries=0)
