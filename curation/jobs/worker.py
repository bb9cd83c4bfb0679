"""A worker: its slots, the Celery consumer that wakes them, its sweeper and its beat."""

import logging
import os
import queue
import threading
import time
from collections.abc import Callable
from contextlib import closing, suppress
from functools import partial

from django import db

from curation.jobs import abilities, presence, scheduling
from curation.jobs.beat import beating
from curation.jobs.broker import RUN_JOB, app
from curation.jobs.claims import held
from curation.jobs.execution import execute
from curation.jobs.kinds import work
from curation.jobs.logs import CURRENT_JOB, Chore
from curation.jobs.needs import needs
from curation.jobs.recovery import recover
from curation.jobs.sweeper import sweep_until, tidy_until
from curation.models import Job, Worker
from curation.services.progress import Progress
from harness.errors import CancelledError, PatchmillError
from harness.space import LEAST_FREE
from harness.wording import size

# One job already uses every core. The second slot keeps a long job from holding up all others.
SLOTS = 2
# A message may be lost, or reach a worker that is busy or unsuited. None is sent for a job that is queued again.
LOOK_SECONDS = 1
GRACE_SECONDS = 10

log = logging.getLogger(__name__)


def run_worker(stop: threading.Event, languages: list[str]) -> None:
    """Works until `stop` is set, then puts its running jobs back in the queue. Meant to own the process."""
    crew = _Crew(stop, languages)

    @app.task(name=RUN_JOB, shared=False)
    def run_job(job_id: int) -> None:
        crew.ring()

    # The pool looks tasks up in the default app, and drops the ones that it does not find there.
    app.set_default()
    # Threads, because a pool of processes would outlive a `kill -9` of the worker.
    controller = app.WorkController(pool_cls="threads", concurrency=1, without_mingle=True, without_gossip=True)
    # Celery takes seconds to shut down, only to put back messages that no job depends on.
    consumer = _started("consumer", controller.start)
    _started("sweeper", partial(sweep_until, stop))
    _started("tidier", partial(tidy_until, stop))
    threads = [_started("presence", crew.stay_present), *(_started("slot", crew.fill_slot) for _ in range(SLOTS))]
    with beating():
        while consumer.is_alive() and not stop.is_set():
            consumer.join(0.1)
    asked = stop.is_set()
    stop.set()
    crew.wake_all()
    _wait_for(threads)
    if not asked:
        raise PatchmillError("The worker stopped because of the error above.")


class _Crew:
    def __init__(self, stop: threading.Event, languages: list[str]) -> None:
        self.stop = stop
        self.languages = languages
        self.row: Worker | None = None
        self.rings: queue.Queue[None] = queue.Queue(SLOTS)
        self.taking = Chore("take or finish a job")

    def ring(self) -> None:
        """Blocks while earlier rings are unanswered, so that a busy worker leaves messages to the others."""
        while not self.stop.is_set():
            with suppress(queue.Full):
                self.rings.put(None, timeout=0.2)
                return

    def wake_all(self) -> None:
        with suppress(queue.Full):
            for _ in range(SLOTS):
                self.rings.put_nowait(None)

    def stay_present(self) -> None:
        announcing = Chore("tell the database that this worker is alive")
        while not self.stop.is_set():
            with announcing.tried(), closing(db.connection):
                slots = SLOTS if abilities.has_room() else 0
                earlier, self.row = self.row, presence.announce(slots, self.languages, abilities.repositories())
                if earlier is None:
                    self.wake_all()
                if slots != (earlier.slots if earlier else SLOTS):
                    _log_room(slots)
            self.stop.wait(presence.ANNOUNCE_SECONDS)
        with suppress(db.Error), closing(db.connection):
            presence.leave()

    def fill_slot(self) -> None:
        job = None
        while not self.stop.is_set():
            with self.taking.tried():
                # Left to a sweeper, it would wait until its heartbeat is stale.
                if job and held(job).exists():
                    recover(job)
                if job := self._take():
                    _run_job(job, self.stop, partial(self._is_in_the_way, job))
                    continue
            with suppress(queue.Empty):
                self.rings.get(timeout=LOOK_SECONDS)
        db.connection.close()

    def _take(self) -> Job | None:
        return scheduling.take(self.row) if self.row and abilities.has_room() else None

    def _is_in_the_way(self, job: Job) -> bool:
        return self.row is not None and scheduling.is_in_the_way(job, self.row)


def _run_job(job: Job, stop: threading.Event, is_in_the_way: Callable[[], bool]) -> None:
    """A job that was cut short is left running."""
    token = CURRENT_JOB.set(job.pk)
    try:
        log.info("Job %s started: %s %s", job.pk, job.kind, job.repository or "")
        progress = Progress(stop, is_in_the_way=is_in_the_way)
        problem = ""
        try:
            for _ in execute(job, partial(work, job, {}), progress):
                pass
        except CancelledError:
            # It may have found out its language by now.
            Job.objects.filter(pk=job.pk).update(**needs(job.kind, job.repository, job.options))
        except PatchmillError as error:
            problem = str(error)
        ended = Job.objects.only("state", "error", "remarks").get(pk=job.pk)
        state = "cut short" if held(job).exists() else ended.state
        verb = "has" if state == Job.State.FAILED else "is"
        log.info("Job %s %s %s. %s", job.pk, verb, state, ended.error or problem or ended.remarks)
    except db.Error:
        log.warning("Job %s lost the database. If it was unfinished, it will be queued again.", job.pk)
        raise
    finally:
        CURRENT_JOB.reset(token)


def _log_room(slots: int) -> None:
    if slots:
        log.info("The disk has room again.")
    else:
        log.warning("Taking no jobs until the home's disk has %s free. Try `patchmill gc --all`.", size(LEAST_FREE))


def _started(name: str, target: Callable[[], object]) -> threading.Thread:
    thread = threading.Thread(target=target, name=name, daemon=True)
    thread.start()
    return thread


def _wait_for(threads: list[threading.Thread]) -> None:
    deadline = time.monotonic() + GRACE_SECONDS
    for thread in threads:
        thread.join(max(0, deadline - time.monotonic()))
        if thread.is_alive():
            # Some step cannot be interrupted. The next sweeper will find its job abandoned.
            os._exit(0)
