"""A pytest plugin for investigations: it picks one test, shuffles the order, or shifts the clock.

It runs inside the sandbox, under the tested project's Python (3.7 or later) and pytest (3.9 or later).
PYTEST_DONT_REWRITE
"""

from __future__ import annotations

import datetime
import gc
import os
import time
from hashlib import sha256
from typing import Any

import pytest

_only = os.environ.pop("PATCHMILL_FLAKY_ONLY", "")
_seed = os.environ.pop("PATCHMILL_FLAKY_SEED", "")
_shift = float(os.environ.pop("PATCHMILL_FLAKY_SHIFT", "0"))
_replaced: list[Any] = []


def _replace(kind: type, name: str, function: Any) -> None:
    """In the built-in type itself. A subclass in its place would break isinstance and pickle, and take the blame."""
    import ctypes

    members = gc.get_referents(kind.__dict__)[0]
    _replaced.append(members.get(name))  # The interpreter's caches may still point at it.
    members[name] = classmethod(function)
    ctypes.pythonapi.PyType_Modified(ctypes.py_object(kind))


class _Clock:
    """Its methods stand in for built-ins, which a class can hold as attributes without binding them."""

    real = dict(vars(time))

    def time(self) -> Any:
        return self.real["time"]() + _shift

    def time_ns(self) -> Any:
        return self.real["time_ns"]() + int(_shift * 1e9)

    def localtime(self, at: Any = None) -> Any:
        return self.real["localtime"](self.time() if at is None else at)

    def gmtime(self, at: Any = None) -> Any:
        return self.real["gmtime"](self.time() if at is None else at)

    def ctime(self, at: Any = None) -> Any:
        return self.real["ctime"](self.time() if at is None else at)

    def asctime(self, at: Any = None) -> Any:
        return self.real["asctime"](at or self.localtime())

    def strftime(self, pattern: str, at: Any = None) -> Any:
        return self.real["strftime"](pattern, at or self.localtime())


def _shift_clock() -> None:
    clock, utc = _Clock(), datetime.timezone.utc
    for name in ("time", "time_ns", "localtime", "gmtime", "ctime", "asctime", "strftime"):
        setattr(time, name, getattr(clock, name))
    _replace(datetime.date, "today", lambda cls: cls.fromtimestamp(clock.time()))
    _replace(datetime.datetime, "now", lambda cls, tz=None: cls.fromtimestamp(clock.time(), tz))
    _replace(datetime.datetime, "utcnow", lambda cls: cls.fromtimestamp(clock.time(), utc).replace(tzinfo=None))


if _shift:
    _shift_clock()


def _place(item: Any) -> list[bytes]:
    """A file's or a class's tests stay together, as their fixtures expect."""
    return [sha256(ascii((_seed, node.nodeid)).encode()).digest() for node in item.listchain()]


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items: list[Any]) -> None:
    if _only:
        items[:] = [item for item in items if item.nodeid == _only]
    if _seed:
        items.sort(key=_place)
