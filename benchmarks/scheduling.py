"""How the rate of jobs grows with the workers, when each job only waits.

    python -m benchmarks.scheduling [--workers 1 8 32] [--seconds 10] [--rounds 3]

The workers are real, each in a process of its own; only a job's work is replaced by a pause. With DATABASE_URL and
REDIS_URL set it measures team mode, and then needs a database with no jobs in it, and 8 connections a worker.
"""

import argparse
import multiprocessing
import os
import signal
import tempfile
import threading
import time
from collections.abc import Iterator
from typing import Any
from unittest.mock import patch

from curation.startup import start


def _work_until_told(seconds: float) -> None:
    from curation.jobs import worker

    def pause(*_: Any) -> Iterator[None]:
        time.sleep(seconds)
        yield

    stop = threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: stop.set())
    with patch.object(worker, "work", pause):
        worker.run_worker(stop, [])


def jobs_a_second(workers: int, seconds: float, rounds: int) -> float:
    """From the first job's submission to the last one's end, with `rounds` jobs for each slot."""
    from django.db import connection, transaction
    from django.db.models import Max, Min

    from curation.jobs import presence
    from curation.jobs.worker import SLOTS
    from curation.models import Job
    from curation.services import jobs

    connection.close()
    # Forked, so that the program is imported once and not by each.
    fork = multiprocessing.get_context("fork")
    processes = [fork.Process(target=_work_until_told, args=[seconds]) for _ in range(workers)]
    for process in processes:
        process.start()
    try:
        while presence.live().count() < workers:
            if not all(process.is_alive() for process in processes):
                raise SystemExit("A worker ended before its first job.")
            time.sleep(0.2)
        time.sleep(2)
        count = workers * SLOTS * rounds
        with transaction.atomic():
            ids = [jobs.submit(Job.Kind.LICENCES, None, {"number": number}, None).pk for number in range(count)]
        ours = Job.objects.filter(pk__in=ids)
        while ours.filter(state__in=(Job.State.QUEUED, Job.State.RUNNING)).exists():
            time.sleep(0.5)
        if ours.filter(state=Job.State.DONE, attempts=1).count() != count:
            raise SystemExit("Some jobs failed or ran twice.")
        span = ours.aggregate(first=Min("created_at"), last=Max("finished_at"))
        ours.delete()
        return float(count / (span["last"] - span["first"]).total_seconds())
    finally:
        for process in processes:
            process.terminate()
        for process in processes:
            process.join()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--workers", type=int, nargs="+", default=[1, 8, 32])
    parser.add_argument("--seconds", type=float, default=10, help="that each job waits")
    parser.add_argument("--rounds", type=int, default=3, help="jobs for each slot")
    asked = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        os.environ["PATCHMILL_HOME"] = home
        start()
        from curation.models import Job

        if Job.objects.exists():
            raise SystemExit("The database has jobs, which these workers would only pretend to run. Give an empty one.")
        each = 0.0
        for workers in asked.workers:
            rate = jobs_a_second(workers, asked.seconds, asked.rounds)
            each = each or rate / workers
            print(
                f"{workers:3} workers: {rate:6.2f} jobs a second, {rate / (each * workers):.0%} of linear", flush=True
            )


if __name__ == "__main__":
    main()
