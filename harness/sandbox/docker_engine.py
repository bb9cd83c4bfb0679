"""Reaching a Docker engine, and reading its streams without ever being stuck on one."""

import os
import queue
import re
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Generic, TypeVar

import docker
from docker.credentials.errors import StoreError
from docker.errors import APIError, DockerException
from urllib3.exceptions import HTTPError

from harness.git.locations import without_credentials
from harness.locking import locked
from harness.sandbox.base import SandboxError

T = TypeVar("T")

HOME_LABEL = "patchmill.home"
RUN_LABEL = "patchmill.run"
ENGINE_ERRORS = (DockerException, StoreError, OSError, HTTPError)
"""Those of `requests` are OSErrors."""


class Engine:
    """The one that DOCKER_HOST or the current Docker context names, as one home uses it."""

    def __init__(self, scratch: Path) -> None:
        self.scratch = scratch.resolve()
        self._settings = dict(os.environ)
        self.api = self.connect()
        self.home = _home_id(self.scratch)

    def connect(self) -> docker.APIClient:
        """Raises SandboxError."""
        try:
            return docker.from_env(environment=self._settings, max_pool_size=64).api
        except (*ENGINE_ERRORS, ValueError) as error:
            place = without_credentials(self._settings.get("DOCKER_HOST") or "its usual address")
            cure = "Join the group `docker`" if "Permission denied" in str(error) else "Start Docker"
            message = f"No Docker engine answers at {place} ({cause_of(error)}). {cure}, or set DOCKER_HOST."
            raise SandboxError(message) from error


def _home_id(scratch: Path) -> str:
    """Random, since homes on different machines can have the same path and share an engine."""
    path = scratch / "docker.id"
    with locked(scratch / ".lock"):
        if not (path.exists() and path.read_text()):
            path.write_text(os.urandom(8).hex())
        return path.read_text()


def cause_of(error: BaseException) -> str:
    """Without a request's query, which may hold a proxy's password."""
    if isinstance(error, APIError):
        return str(error.explanation or f"status {error.status_code}").strip().rstrip(".")
    system = re.findall(r"Error\(\d+, '([^']+)'|\[Errno -?\d+\] ([\w ]+)", str(error))
    return "".join(system[-1]) if system else without_credentials(re.sub(r"\?\S*", "", str(error)))[:300]


@contextmanager
def reported(what: str) -> Iterator[None]:
    """An engine that fails says nothing about the commit or the patch."""
    try:
        yield
    except ENGINE_ERRORS as error:
        raise SandboxError(f"{what}: {cause_of(error)}. Run `patchmill doctor`.") from error


class Reader(Generic[T]):
    """The SDK's streams block for as long as the engine is silent, so a thread reads them."""

    def __init__(self, stream: Iterable[T]) -> None:
        self.ended = False
        # Bounded, so that a command cannot print faster than its output is counted.
        self._items: queue.Queue[T | Exception | None] = queue.Queue(64)
        self._abandoned = threading.Event()
        threading.Thread(target=self._read, args=(stream,), daemon=True).start()

    def take(self, seconds: float) -> T | None:
        """None if nothing came in that time, or at the end. Raises what the stream raised."""
        try:
            item = self._items.get(timeout=seconds)
        except queue.Empty:
            return None
        if item is None or isinstance(item, Exception):
            self.ended = True
        if isinstance(item, Exception):
            raise item
        return item

    def abandon(self) -> None:
        self._abandoned.set()

    def _read(self, stream: Iterable[T]) -> None:
        try:
            for item in stream:
                if not self._offer(item):
                    return
        except Exception as error:
            self._offer(error)
        else:
            self._offer(None)

    def _offer(self, item: T | Exception | None) -> bool:
        while not self._abandoned.is_set():
            with suppress(queue.Full):
                self._items.put(item, timeout=0.2)
                return True
        return False
