"""Runs a created container within the limits that the engine does not keep, or does not report."""

import re
import threading
import time
from contextlib import suppress

from docker import APIClient
from docker.errors import APIError

from harness.errors import CancelledError
from harness.sandbox.base import Finished, Limit, Limits, SandboxError
from harness.sandbox.docker_engine import ENGINE_ERRORS, Reader

_CHECK_SECONDS = 0.5
_STARTED = b"\x01"
_ENDED = b"\x02patchmill\n"
_TIMES = re.compile(rb"\x02patchmill\n((?:\d{1,9}m\d{1,2}\.\d+s\s){4})")
# As process 1, it takes every other process with it when it ends. The marker tells a container that did not
# start from a command that failed. The sleeper ends a container whose patchmill was killed.
WRAPPER = r"""exec 2>&1; printf '\001'; ulimit -c 0; mkdir -p "$HOME"
{ sleep "$2" && kill -KILL -1; } &
(eval "$(< "$1")"); status=$?
printf '\002patchmill\n'; LC_ALL=C; times; exit $status"""


def watch(api: APIClient, container: str, limits: Limits, stop: threading.Event) -> Finished:
    """The caller removes the container, which ends it if it went over a limit."""
    # Before the start, so that no output is lost. The engine keeps no log, which nothing would bound.
    stream = api.attach(container, stream=True)
    reader: Reader[bytes] = Reader(stream)
    output = bytearray()
    try:
        api.start(container)
        started = time.monotonic()
        exceeded = _follow(api, container, reader, output, limits, stop)
        seconds = time.monotonic() - started
    finally:
        reader.abandon()
        with suppress(*ENGINE_ERRORS):
            stream.close()
    state = api.inspect_container(container)["State"]
    # Status 137 alone could be the command's own doing.
    if state.get("OOMKilled"):
        exceeded = "memory"
    if not exceeded and _STARTED not in output[:4096]:
        cause = state.get("Error") or output.decode(errors="replace").strip() or f"exit status {state['ExitCode']}"
        raise SandboxError(f"The sandbox could not start: {cause}. Run `patchmill doctor`.")
    # Nothing inside can end process 1, so this was done from outside, and says nothing about the command.
    if not exceeded and _ENDED not in output:
        raise SandboxError("A container was killed from outside, or its output was cut. Check Docker, and try again.")
    text, cpu_seconds = _without_times(bytes(output).replace(_STARTED, b"", 1))
    exit_code = 137 if state["Running"] else state["ExitCode"]
    return Finished(exit_code, text[: limits.output_bytes], seconds, cpu_seconds, exceeded)


def _follow(
    api: APIClient, container: str, reader: Reader[bytes], output: bytearray, limits: Limits, stop: threading.Event
) -> Limit | None:
    deadline = time.monotonic() + limits.seconds
    next_check = time.monotonic() + _CHECK_SECONDS
    while True:
        if not reader.ended:
            output += reader.take(0.05) or b""
        elif api.inspect_container(container)["State"]["Running"]:
            time.sleep(0.02)
        else:
            return None
        if len(output) > limits.output_bytes:
            return "output"
        if stop.is_set():
            raise CancelledError
        if time.monotonic() > deadline:
            return "time"
        if time.monotonic() > next_check:
            # The kernel kills one process for want of memory, and the others may wait for it for ever.
            if api.inspect_container(container)["State"].get("OOMKilled"):
                return "memory"
            if _processes(api, container) > limits.processes:
                return "processes"
            next_check = time.monotonic() + _CHECK_SECONDS


def _processes(api: APIClient, container: str) -> int:
    """The engine's own limit counts threads, and only makes forks fail, which would look like failing tests."""
    try:
        return len(api.top(container).get("Processes") or ())
    except APIError as error:
        if error.status_code not in (404, 409) and api.inspect_container(container)["State"]["Running"]:
            raise
        return 0  # It has just ended.


def _without_times(output: bytes) -> tuple[bytes, float]:
    found = _TIMES.match(output, max(0, output.rfind(_ENDED)))
    if not found:
        return output, 0.0
    seconds = sum(int(minutes) * 60 + float(rest) for minutes, rest in re.findall(rb"(\d+)m([\d.]+)s", found[1]))
    return output[: found.start()] + output[found.end() :], seconds
