"""Locks that hold among all the machines of a team."""

import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager

from django.db import DEFAULT_DB_ALIAS, connections

from curation.home import open_home
from harness.errors import CancelledError
from harness.locking import locked
from harness.records import digest


@contextmanager
def exclusively(name: str, stop: threading.Event | None = None) -> Iterator[None]:
    """It goes with its process, however that ends. Raises CancelledError if `stop` is set while waiting."""
    if connections[DEFAULT_DB_ALIAS].vendor != "postgresql":
        with locked(open_home() / "locks" / name, stop):
            yield
        return
    stop, key = stop or threading.Event(), int(digest("patchmill", name)[:15], 16)
    # On a connection of its own, so that closing it lets go whatever state the caller's is in.
    with closing(connections.create_connection(DEFAULT_DB_ALIAS)) as own, own.cursor() as cursor:
        while True:
            cursor.execute("SELECT pg_try_advisory_lock(%s)", [key])
            if cursor.fetchone() == (True,):
                break
            if stop.wait(0.1):
                raise CancelledError
        yield
