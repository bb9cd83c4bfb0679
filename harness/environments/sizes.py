"""How much disk folders take. Untrusted code wrote them, so no link is followed and nothing in them is an error."""

import os
import stat
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path


def walk(folder: Path) -> Iterator[tuple[str, os.stat_result]]:
    """The folder and all that is in it, each folder before its contents."""
    waiting = [str(folder)]
    while waiting:
        path = waiting.pop()
        try:
            status = os.lstat(path)
            yield path, status
            if stat.S_ISDIR(status.st_mode):
                waiting += [f"{path}/{name}" for name in os.listdir(path)]
        except OSError:
            continue


def allocated(status: os.stat_result) -> int:
    return status.st_blocks * 512


def measure(folder: Path) -> int:
    """A file with several names counts once."""
    return sum({status.st_ino: allocated(status) for _, status in walk(folder)}.values())


def noted(folder: Path) -> int:
    """Its size when it was last measured: walking every cache would cost more than a build."""
    try:
        return int(folder.with_suffix(".size").read_text())
    except (OSError, ValueError):
        return note(folder)


def note(folder: Path) -> int:
    size = measure(folder)
    with suppress(OSError):
        folder.with_suffix(".size").write_text(str(size))
    return size
