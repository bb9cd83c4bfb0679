"""Locks that hold among all the machines of a team."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager

from django.db import DEFAULT_DB_ALIAS, connection, connections, transaction

from curation.home import open_home
from harness.errors import CancelledError
from harness.locking import locked
from harness.records import digest

# SQLite sleeps ever longer between its tries for the lock, so a process's own threads had better queue here.
_turn = threading.Lock()


@contextmanager
def writing() -> Iterator[None]:
    """A transaction, and the only one of its kind: what it has read still holds when it writes. Keep it short.

    SQLite makes every transaction so. PostgreSQL drops the lock of a machine that goes silent while it holds it.
    """
    with ExitStack() as turn:
        if is_outermost := not connection.in_atomic_block:
            turn.enter_context(_turn)
        with transaction.atomic():
            if is_outermost:
                # Before the caller's hooks, which may wait for Redis.
                transaction.on_commit(turn.close)
            if connection.vendor == "postgresql":
                with connection.cursor() as cursor:
                    patience = "set_config('idle_in_transaction_session_timeout', '2min', true)"
                    cursor.execute(f"SELECT {patience}, pg_advisory_xact_lock(%s)", [_key("writing")])
            yield


@contextmanager
def exclusively(name: str, stop: threading.Event | None = None) -> Iterator[None]:
    """It goes with its process, however that ends. Raises CancelledError if `stop` is set while waiting."""
    if connections[DEFAULT_DB_ALIAS].vendor != "postgresql":
        with locked(open_home() / "locks" / name, stop):
            yield
        return
    stop = stop or threading.Event()
    # On a connection of its own, so that closing it lets go whatever state the caller's is in.
    with closing(connections.create_connection(DEFAULT_DB_ALIAS)) as own, own.cursor() as cursor:
        while True:
            cursor.execute("SELECT pg_try_advisory_lock(%s)", [_key(name)])
            if cursor.fetchone() == (True,):
                break
            if stop.wait(0.1):
                raise CancelledError
        yield


def _key(name: str) -> int:
    return int(digest("patchmill", name)[:15], 16)
