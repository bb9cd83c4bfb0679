"""Keeps one worker process running beside the web server."""

import logging
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

# -P: the current folder may be a repository with a `curation` or a `celery` of its own.
COMMAND = [sys.executable, "-P", "-m", "curation", "worker", "--supervised"]
LONGEST_PAUSE_SECONDS = 30
GRACE_SECONDS = 15

log = logging.getLogger(__name__)


@contextmanager
def supervised_worker() -> Iterator[None]:
    stop = threading.Event()
    thread = threading.Thread(target=_supervise, args=[stop], name="supervisor", daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


def _supervise(stop: threading.Event) -> None:
    pause = 0.5
    while not stop.is_set():
        started = time.monotonic()
        status = _run_once(stop)
        if not stop.is_set():
            lasted = time.monotonic() - started > LONGEST_PAUSE_SECONDS
            pause = 1 if lasted else min(2 * pause, LONGEST_PAUSE_SECONDS)
            log.warning("The worker ended with status %s. Starting another in %.0f s.", status, pause)
            stop.wait(pause)


def _run_once(stop: threading.Event) -> int:
    # The worker ends when its standard input closes, which happens even if we are killed.
    # Its own session keeps the terminal's Ctrl-C from breaking a git command halfway.
    worker = subprocess.Popen(COMMAND, stdin=subprocess.PIPE, start_new_session=True)
    while worker.poll() is None and not stop.wait(0.2):
        pass
    with suppress(subprocess.TimeoutExpired):
        worker.communicate(timeout=GRACE_SECONDS)
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(worker.pid, signal.SIGKILL)
    return worker.wait()
