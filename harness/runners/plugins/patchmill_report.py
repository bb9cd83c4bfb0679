"""A pytest plugin that writes what happens, as it happens, to a file of its own.

It runs inside the sandbox, under the tested project's Python (3.7 or later) and pytest (3.9 or later).
PYTEST_DONT_REWRITE
"""

from __future__ import annotations

import datetime
import os
import re
import time
from json import dumps, loads
from os import getpid, write
from time import monotonic
from typing import Any, Generator

import pytest

# Taken at once and by reference: tests replace `open`, `time` and the environment, and start pytests of their own.
_folder = os.environ.pop("PATCHMILL_REPORT")
with open(os.path.join(_folder, "request")) as _file:
    _request = loads(_file.read())
_report = os.open(os.path.join(_folder, "report"), os.O_WRONLY | os.O_CREAT | os.O_APPEND)
_process = getpid()
_clock = [monotonic]  # In a list, where freezegun does not look for clocks to replace.
_started = monotonic()
_MESSAGE_LENGTH = 3000
_CANARY = re.compile("patchmill[0-9a-f]{12}")
_failed_canaries: list[str] = []


def _emit(**event: object) -> None:
    if getpid() == _process:
        write(_report, (dumps(event) + "\n").encode())


def _message(report: Any) -> str:
    if isinstance(report.longrepr, tuple):
        return str(report.longrepr[-1])
    return str(report.longrepr or "")[-_MESSAGE_LENGTH:]


def _shift_clock(seconds: int) -> None:
    real_time, real_local, real_utc, real_format = time.time, time.localtime, time.gmtime, time.strftime

    def now() -> float:
        return real_time() + seconds

    def today(cls: Any, tz: Any = None) -> Any:
        return cls.fromtimestamp(now(), *([tz] if tz else []))

    methods = {name: classmethod(today) for name in ("today", "now", "utcnow")}
    for name in ("date", "datetime"):
        setattr(datetime, name, type(name, (getattr(datetime, name),), methods))
    vars(time).update(
        time=now,
        localtime=lambda at=None: real_local(now() if at is None else at),
        gmtime=lambda at=None: real_utc(now() if at is None else at),
        strftime=lambda pattern, at=None: real_format(pattern, at or real_local(now())),
    )


if _request["shift_seconds"]:
    _shift_clock(_request["shift_seconds"])


@pytest.hookimpl(hookwrapper=True)
def pytest_load_initial_conftests() -> Generator[None, Any, None]:
    outcome = yield
    error = outcome.excinfo and outcome.excinfo[1]
    if type(error).__name__ == "ConftestImportFailure":
        _emit(event="load_error", id="", message=f"{error}"[-_MESSAGE_LENGTH:], fatal=True)


@pytest.hookimpl(tryfirst=True)
def pytest_make_collect_report(collector: Any) -> Any:
    if collector.nodeid in _request["skip_files"]:
        from _pytest.runner import CollectReport  # type: ignore[attr-defined]

        return CollectReport(collector.nodeid, "passed", None, [])
    if isinstance(collector, pytest.File):
        _emit(event="loading", id=collector.nodeid)
    return None


def pytest_collectreport(report: Any) -> None:
    if report.failed:
        _emit(event="load_error", id=report.nodeid, message=_message(report))
    elif report.skipped:
        _emit(event="result", id=report.nodeid, status="skipped", message=_message(report))


@pytest.hookimpl(hookwrapper=True)
def pytest_collection_modifyitems(items: list[Any]) -> Generator[None, Any, None]:
    yield
    done = set(_request["skip_tests"])
    items[:] = [item for item in items if item.nodeid not in done]
    _emit(event="listed", ids=[item.nodeid for item in items])


def pytest_runtest_logstart(nodeid: str) -> None:
    _emit(event="start", id=nodeid)


def pytest_runtest_logreport(report: Any) -> None:
    is_subtest = type(report).__name__.lower() == "subtestreport"
    if report.failed:
        status = "failed" if report.when == "call" else "error"
        if _CANARY.search(report.nodeid):
            _failed_canaries.append(report.nodeid)
    elif is_subtest:
        return
    elif hasattr(report, "wasxfail"):
        status = "xfail"
    elif report.skipped:
        status = "skipped"
    elif report.passed and report.when == "call":
        status = "passed"
    else:
        return
    _emit(event="result", id=report.nodeid, status=status, message=_message(report))


def pytest_runtest_logfinish(nodeid: str) -> None:
    _emit(event="end", id=nodeid, at=_clock[0]() - _started)


def pytest_sessionfinish(session: Any) -> None:
    if session.exitstatus == 1 and 0 < len(_failed_canaries) == session.testsfailed:
        session.exitstatus = _request["only_canaries_failed"]
    _emit(event="finish")
