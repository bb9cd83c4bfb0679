"""Runs a process tree within its limits, and leaves none of it behind."""

import errno
import glob
import os
import select
import signal
import subprocess
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import psutil

from harness.errors import CancelledError, SetupError
from harness.sandbox import priority
from harness.sandbox.base import Command, Finished, Limit, Limits, SandboxError

_CHECK_SECONDS = 0.25
_STARTED = b"\x01"
# The marker tells a sandbox that did not start from a command that failed. The subshell keeps the command
# from becoming process 1, which signals do not reach. The ulimit holds a fork bomb until the next check.
_WRAPPER = r"""printf '\001'; ulimit -c 0 -u 16384 2>/dev/null; mkdir -p "$HOME"; (eval "$1"); exit $?"""


def supervise(
    launcher: Sequence[str],
    command: Command,
    environment: Mapping[str, str],
    stop: threading.Event | None,
    bytes_in_files: Callable[[psutil.Process], int] = lambda _: 0,
    inherited: Sequence[int] = (),
    launched: Callable[[], None] = lambda: None,
) -> Finished:
    """`bytes_in_files` is given a process of the command and tells how much memory its files hold.

    The launcher gets the `inherited` descriptors, and `launched` is called once it runs.
    """
    if stop and stop.is_set():
        raise CancelledError
    started = time.monotonic()
    output = bytearray()
    try:
        process = subprocess.Popen(
            [*launcher, "bash", "-c", priority.inheriting() + _WRAPPER, "bash", command.script],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env=environment,
            start_new_session=True,
            pass_fds=inherited,
        )
    except (OSError, ValueError) as error:
        if isinstance(error, ValueError) or error.errno == errno.E2BIG:
            raise SetupError(f"The command cannot be run ({error}). Shorten it with a recipe override.") from error
        raise SandboxError(f"The sandbox could not start: {error}. Run `patchmill doctor`.") from error
    with process:
        try:
            launched()
            exceeded = _watch(process, command.limits, output, stop, bytes_in_files)
        finally:
            _end(process.pid)
            _, status, usage = os.wait4(process.pid, 0)
            process.returncode = os.waitstatus_to_exitcode(status)
    if not exceeded and _STARTED not in output[:4096]:
        cause = output.decode(errors="replace").strip()
        raise SandboxError(f"The sandbox could not start: {cause}. Run `patchmill doctor`.")
    return Finished(
        exit_code=process.returncode,
        output=bytes(output).replace(_STARTED, b"", 1)[: command.limits.output_bytes],
        seconds=time.monotonic() - started,
        cpu_seconds=usage.ru_utime + usage.ru_stime,
        exceeded=exceeded,
    )


def _watch(
    process: subprocess.Popen[bytes],
    limits: Limits,
    output: bytearray,
    stop: threading.Event | None,
    bytes_in_files: Callable[[psutil.Process], int],
) -> Limit | None:
    assert process.stdout is not None
    pipe = process.stdout.fileno()
    poller = select.poll()
    poller.register(pipe)
    closing, lingering = select.poll(), 0.0005
    closing.register(pipe, select.POLLHUP)
    deadline = time.monotonic() + limits.seconds
    next_check = time.monotonic() + _CHECK_SECONDS
    while True:
        exited = _has_exited(process.pid)
        ready = poller.poll(0 if exited else 50)
        chunk = os.read(pipe, 1 << 16) if ready else b""
        output += chunk
        if len(output) > limits.output_bytes:
            return "output"
        if exited and not chunk:
            return None
        if ready and len(chunk) < 4096 and not exited:
            # Runners print a dot a test; waking for each would slow them. A closed pipe cuts the pause short.
            closing.poll(10)
        if ready and not chunk:
            # The exit is a moment away, unless the command has only closed its output.
            time.sleep(lingering := min(2 * lingering, 0.05))
        now = time.monotonic()
        if stop and stop.is_set():
            raise CancelledError
        if now > deadline:
            return "time"
        if now > next_check:
            next_check = now + _CHECK_SECONDS
            if exceeded := _over_resources(_descendants(process.pid), limits, bytes_in_files):
                return exceeded


def _has_exited(pid: int) -> bool:
    return os.waitid(os.P_PID, pid, os.WEXITED | os.WNOHANG | os.WNOWAIT) is not None


def _descendants(pid: int) -> list[psutil.Process]:
    """Parents first. Where the kernel lists children, that is far cheaper than looking at every process."""
    found: list[psutil.Process] = []
    if not os.path.exists("/proc/thread-self/children"):
        with suppress(psutil.Error):
            found = psutil.Process(pid).children(recursive=True)
        return found
    parents = [pid]
    for parent in parents:
        for listing in glob.glob(f"/proc/{parent}/task/*/children"):
            with suppress(OSError):
                parents += map(int, Path(listing).read_bytes().split())
    for child in parents[1:]:
        with suppress(psutil.Error):
            found.append(psutil.Process(child))
    return found


def _over_resources(
    processes: list[psutil.Process], limits: Limits, bytes_in_files: Callable[[psutil.Process], int]
) -> Limit | None:
    if len(processes) > limits.processes:
        return "processes"

    def total(measure: Callable[[psutil.Process], int], among: list[psutil.Process]) -> int:
        used = 0
        for process in among:
            with suppress(psutil.Error, OSError):
                used += measure(process)
        return used

    room = limits.memory_bytes - total(bytes_in_files, processes[:1])
    # Resident size counts shared pages once for each process, so the slower, exact figure has the last word.
    if total(lambda p: p.memory_info().rss, processes) > room:
        exact = total(lambda p: getattr(p.memory_full_info(), "pss", p.memory_info().rss), processes)
        return "memory" if exact > room else None
    return None


def _end(pid: int) -> None:
    if not _has_exited(pid):
        for process in _descendants(pid):
            with suppress(psutil.Error):
                process.kill()
        # In a namespace of their own, the launcher outlives the processes: its exit proves that they are gone.
        give_up = time.monotonic() + 5
        while not _has_exited(pid) and time.monotonic() < give_up:
            time.sleep(0.005)
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(pid, signal.SIGKILL)
