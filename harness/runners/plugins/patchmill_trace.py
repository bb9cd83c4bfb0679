"""A pytest plugin that writes which of the repository's functions each test runs, and which it calls itself.

It runs inside the sandbox, under the tested project's Python (3.7 or later) and pytest (3.9 or later).
PYTEST_DONT_REWRITE
"""

from __future__ import annotations

import os
import sys
import threading
from json import dumps, loads
from os import getpid, write
from os.path import realpath
from typing import Any, Generator

import pytest

# Taken at once and by reference: tests replace `open` and the environment, and start pytests of their own.
_folder = os.environ.pop("PATCHMILL_REPORT")
_root = realpath(os.environ["PATCHMILL_WORKSPACE"])
with open(os.path.join(_folder, "request")) as _file:
    _request = loads(_file.read())
_report = os.open(os.path.join(_folder, "report"), os.O_WRONLY | os.O_CREAT | os.O_APPEND)
_process = getpid()

_TEST, _FOREIGN = -1, -2
_IS_FUNCTION, _VARARGS, _VARKEYWORDS, _RESUMABLE = 0x1, 0x4, 0x8, 0x2A0
_LONGEST_VALUE = 160
_CALLS_OF_A_TEST = 3

_known = {os.path.join(_root, path): _TEST for path in _request["tests"]}
_known.update((os.path.join(_root, path), number) for number, path in enumerate(_request["sources"]))
_ran: set[tuple[int, int]] = set()
_called: set[tuple[int, int]] = set()
_calls: list[Any] = []


def _emit(**event: object) -> None:
    if getpid() == _process:
        write(_report, (dumps(event) + "\n").encode())


def _number(frame: Any) -> int:
    name = frame.f_code.co_filename
    if name not in _known:
        _known[name] = _FOREIGN  # A test may have replaced what `realpath` calls.
        _known[name] = _known.get(realpath(name), _FOREIGN)
    return _known[name]


def _is_plain(value: Any, depth: int = 0) -> bool:
    """Whether `repr` gives it back, and runs none of the project's code."""
    if type(value) in (list, tuple, dict):
        parts = [*value, *value.values()] if type(value) is dict else value
        return depth < 3 and len(parts) < 20 and all(_is_plain(part, depth + 1) for part in parts)
    if type(value) in (str, bytes):
        return len(value) < _LONGEST_VALUE
    return value is None or type(value) in (bool, float) or (type(value) is int and value.bit_length() < 200)


def _watch_result(frame: Any, place: tuple[int, int]) -> Any:
    code, values = frame.f_code, frame.f_locals
    number = code.co_argcount + code.co_kwonlyargcount + bool(code.co_flags & _VARARGS)
    names = code.co_varnames[: number + bool(code.co_flags & _VARKEYWORDS)]
    if code.co_flags & _RESUMABLE or not all(name in values and _is_plain(values[name]) for name in names):
        return None
    arguments = {name: repr(values[name]) for name in names}

    def watch(frame: Any, event: str, result: Any) -> Any:
        if event == "exception":
            frame.f_trace = None
            return None
        if event == "return" and result is not None and _is_plain(result):
            _calls.append([*place, arguments, repr(result)])
        return watch

    frame.f_trace_lines = False
    return watch


def _on_call(frame: Any, event: str, argument: Any) -> Any:
    try:
        number = _number(frame)
        if number < 0 or not frame.f_code.co_flags & _IS_FUNCTION:
            return None
        place = (number, frame.f_code.co_firstlineno)
        _ran.add(place)
        caller = frame.f_back
        while caller is not None and _number(caller) == _FOREIGN:
            caller = caller.f_back
        if caller is not None and _number(caller) != _TEST:
            return None
        _called.add(place)
        return _watch_result(frame, place) if len(_calls) < _CALLS_OF_A_TEST else None
    except Exception:  # Such as a test's own recursion limit.
        return None


def pytest_collection_finish(session: Any) -> None:
    _emit(listed=[item.nodeid for item in session.items])


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_protocol(item: Any) -> Generator[None, Any, None]:
    # Call events alone cost far less than a profiler's, and every version of Python has them.
    threading.settrace(_on_call)
    sys.settrace(_on_call)
    yield
    sys.settrace(None)
    _emit(test=item.nodeid, ran=list(_ran), called=list(_called), calls=_calls)
    _ran.clear()
    _called.clear()
    _calls.clear()
