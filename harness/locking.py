"""Locks and temporary folders that survive `kill -9`: the kernel drops the lock, and the next user tidies up."""

import fcntl
import os
import shutil
import stat
import subprocess
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from harness.errors import CancelledError


@contextmanager
def locked(path: Path, stop: threading.Event | None = None, *, shared: bool = False) -> Iterator[None]:
    """Excludes other threads and processes, unless theirs is `shared` too.

    Raises CancelledError if `stop` is set while waiting.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    stop = stop or threading.Event()
    with path.open("w") as file:
        while not _take(file.fileno(), fcntl.LOCK_SH if shared else fcntl.LOCK_EX):
            if stop.wait(0.02):
                raise CancelledError
        yield


@contextmanager
def if_unused(path: Path) -> Iterator[bool]:
    """Whether nobody holds the lock. If so, nobody can take it until the block ends."""
    with path.open("a") as file:
        yield _take(file.fileno())


@contextmanager
def if_folder_unused(folder: Path) -> Iterator[bool]:
    """As `if_unused`, with the folder itself as the lock. On a file system that cannot lock one, it counts as free."""
    descriptor, is_free = os.open(folder, os.O_RDONLY | os.O_DIRECTORY), True
    try:
        with suppress(OSError):
            is_free = _take(descriptor)
        yield is_free
    finally:
        os.close(descriptor)


def _take(descriptor: int, kind: int = fcntl.LOCK_EX) -> bool:
    try:
        fcntl.flock(descriptor, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


@contextmanager
def scratch_folder(parent: Path) -> Iterator[Path]:
    """A new folder under `parent`. Those left there by dead processes are removed first."""
    with locked(parent / ".lock"):
        for leftover in _unowned(parent):
            remove_tree(leftover)
        folder = Path(tempfile.mkdtemp(prefix="scratch-", dir=parent))
        descriptor = os.open(folder, os.O_RDONLY)
        fcntl.flock(descriptor, fcntl.LOCK_EX)
    try:
        yield folder
    finally:
        remove_tree(folder)
        os.close(descriptor)


def abandoned_scratch(parent: Path) -> Iterator[Path]:
    """The scratch folders of dead processes. Each is the caller's until it asks for the next."""
    with locked(parent / ".lock"):
        yield from _unowned(parent)


def is_owned(folder: Path) -> bool:
    """Whether a living process holds this scratch folder."""
    try:
        descriptor = os.open(folder, os.O_RDONLY)
    except FileNotFoundError:
        return False
    try:
        return not _take(descriptor)
    finally:
        os.close(descriptor)


def _unowned(parent: Path) -> Iterator[Path]:
    for folder in parent.glob("scratch-*"):
        with suppress(FileNotFoundError):
            descriptor = os.open(folder, os.O_RDONLY)
            try:
                if _take(descriptor) and folder.exists():
                    yield folder
            finally:
                os.close(descriptor)


def read_left(path: Path, most_bytes: int) -> bytes:
    """Reads a file that untrusted code left. It could have put a link or a pipe in its place."""
    try:
        with open(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
            return file.read(most_bytes) if stat.S_ISREG(os.fstat(file.fileno()).st_mode) else b""
    except OSError:
        return b""


def remove_tree(folder: Path) -> None:
    """Removes a folder that untrusted code wrote to, and may have made read-only."""
    with suppress(RecursionError):
        shutil.rmtree(folder, ignore_errors=True)
    if folder.is_dir() and not folder.is_symlink():
        # Unlike Python's, these go to any depth. Files keep their modes, which they may share with the pool.
        opening = ("find", folder.absolute(), "-type", "d", "!", "-perm", "-700", "-execdir", "chmod", "700", "{}", ";")
        path = os.pathsep.join(filter(os.path.isabs, os.get_exec_path()))  # `-execdir` refuses a relative entry.
        for command in (opening, ("rm", "-rf", "--", folder)):
            subprocess.run(command, capture_output=True, env={"PATH": path}, start_new_session=True)
