"""Runs the slow part of each item on threads, and leaves planning and the database to the caller's."""

import os
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

from django.db import connection

from curation.services import sites
from curation.services.progress import Progress
from harness.environments.toolchains import FROM_IMAGES
from harness.errors import CancelledError
from harness.sandbox.base import Sandbox
from harness.sandbox.choose import choose_sandbox
from harness.sandbox.throttled import Throttled

T = TypeVar("T")


@dataclass(frozen=True)
class Slow(Generic[T]):
    label: str
    work: Callable[[], Callable[[], T]]
    """Runs on a thread of the pool. What it returns runs on the caller's, to store the result."""


@dataclass
class Turn:
    """A resumable job's time in a worker's slot."""

    progress: Progress
    endless: bool = False
    is_over: bool = False

    def of(self, items: Iterable[T | Slow[T]]) -> Iterator[T | Slow[T]]:
        """Ends early when other jobs wait, but never before one slow item, so that each turn gets somewhere."""
        begun = False
        for item in items:
            if isinstance(item, Slow):
                if begun and not self.endless and self.progress.is_in_the_way():
                    self.is_over = True
                    return
                begun = True
            yield item


def _on_thread(item: Slow[T]) -> Callable[[], T]:
    # In team mode, storing a log opens a connection for the thread.
    with closing(connection):
        return item.work()


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Pool:
    def __init__(self, jobs: int | None, progress: Progress, total: int = 0) -> None:
        self.jobs = jobs or cores()
        # One more than can run tests, so that no core is idle while an item waits for git or an environment.
        self.threads = self.jobs + (self.jobs > 1)
        self.progress = progress
        self.total = total
        self.done = 0
        self.stop = threading.Event()
        """For the slow work: set when the caller stops, for whatever reason."""
        self._from_images = False

    def sandbox(self, choice: str, hidden: Iterable[Path] = ()) -> Sandbox:
        """One that runs at most `jobs` commands at a time."""
        if choice == "auto":
            choice = os.environ.get("PATCHMILL_SANDBOX") or "auto"
        chosen = choose_sandbox(choice, sites.disk().scratch, hidden=(sites.home(), *hidden))
        self._from_images = chosen.images is not None
        return Throttled(chosen, self.jobs)

    def report(self, activity: str) -> None:
        if self.progress.stop.is_set():
            raise CancelledError
        self.progress.report(self.done, self.total, activity)

    def run(self, items: Iterable[T | Slow[T]]) -> Generator[T, None, None]:
        """Results as they are ready. `items` is read only a little ahead of the threads."""
        running: dict[Future[Callable[[], T]], str] = {}
        with self._executor() as executor:
            for item in items:
                if isinstance(item, Slow):
                    running[executor.submit(_on_thread, item)] = item.label
                else:
                    self.done += 1
                    yield item
                yield from self._collect(running, leave=self.threads + 1)
            yield from self._collect(running, leave=0)

    def in_order(self, items: Iterable[Slow[T] | None]) -> Generator[T, None, None]:
        """Results in the order of `items`, which yields None to wait for the next. The caller counts what is `done`."""
        waiting: deque[tuple[Future[Callable[[], T]], str]] = deque()

        def oldest() -> T:
            while wait([waiting[0][0]], timeout=0.2).not_done:
                self.report(" · ".join([label for future, label in waiting if future.running()][: self.jobs]))
            return waiting.popleft()[0].result()()

        with self._executor() as executor:
            for item in items:
                if item is None:
                    yield oldest()
                else:
                    waiting.append((executor.submit(_on_thread, item), item.label))
            while waiting:
                yield oldest()

    @contextmanager
    def _executor(self) -> Iterator[ThreadPoolExecutor]:
        # Recipes are made both here, as `items` is read, and on the threads.
        executor = ThreadPoolExecutor(self.threads, initializer=FROM_IMAGES.set, initargs=(self._from_images,))
        earlier = FROM_IMAGES.get()
        FROM_IMAGES.set(self._from_images)
        try:
            yield executor
        except BaseException:
            self.stop.set()
            raise
        finally:
            FROM_IMAGES.set(earlier)
            executor.shutdown(cancel_futures=True)

    def _collect(self, running: dict[Future[Callable[[], T]], str], leave: int) -> Iterator[T]:
        while True:
            for future in [future for future in running if future.done()]:
                del running[future]
                result = future.result()()
                self.done += 1
                yield result
            self.report(" · ".join(list(running.values())[: self.jobs]))
            if len(running) <= leave:
                return
            wait(running, timeout=0.2, return_when=FIRST_COMPLETED)
