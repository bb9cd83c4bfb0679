"""Identical files of one repository's environments, stored once as hard links to a pool."""

import errno
import hashlib
import os
import stat
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

from harness.environments.sizes import allocated, walk

FOLDER = "pool"
_NO_LINKS_HERE = (errno.EXDEV, errno.EPERM, errno.EOPNOTSUPP, errno.ENOSYS)


def share(files: Path, pool: Path) -> int:
    """Returns the bytes that the pool now holds for `files`, which nothing may write to from here on.

    Only saves disk: a file that cannot be linked stays as it is.
    """
    folders: dict[str, os.stat_result] = {}
    names: defaultdict[int, list[str]] = defaultdict(list)
    statuses: dict[int, os.stat_result] = {}
    for path, status in walk(files):
        if stat.S_ISDIR(status.st_mode):
            folders[path] = status
            # Go, for one, makes its folders read-only.
            if ~status.st_mode & stat.S_IRWXU:
                with suppress(OSError):
                    os.chmod(path, status.st_mode | stat.S_IRWXU)
        elif stat.S_ISREG(status.st_mode) and status.st_size:
            names[status.st_ino].append(path)
            statuses[status.st_ino] = status
    pool.mkdir(exist_ok=True)
    draft = f"{pool}/draft-{os.urandom(8).hex()}"
    held: dict[str, int] = {}
    for inode, status in statuses.items():
        # With a name elsewhere, as in the downloads, it could still be written to.
        if status.st_nlink > len(names[inode]):
            continue
        try:
            pooled = f"{pool}/{_key(names[inode][0], status)}"
            _link(names[inode], status, pooled, draft)
            held[pooled] = allocated(status)
        except OSError as error:
            with suppress(OSError):
                os.unlink(draft)
            if error.errno in _NO_LINKS_HERE:
                break
    for path, status in reversed(folders.items()):
        with suppress(OSError):
            os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
            if ~status.st_mode & stat.S_IRWXU:
                os.chmod(path, status.st_mode)
    return sum(held.values())


def _key(path: str, status: os.stat_result) -> str:
    """Links share their mode and time too, and build tools go by both."""
    hasher = hashlib.sha256(b"%d %d " % (status.st_mode, status.st_mtime_ns))
    descriptor = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
    try:
        while block := os.read(descriptor, 1 << 16):
            hasher.update(block)
    finally:
        os.close(descriptor)
    return hasher.hexdigest()[:40]


def _link(paths: list[str], status: os.stat_result, pooled: str, draft: str) -> None:
    with suppress(FileExistsError):
        os.link(paths[0], pooled)
        return
    known = os.lstat(pooled)
    if (known.st_size, known.st_mode, known.st_mtime_ns) != (status.st_size, status.st_mode, status.st_mtime_ns):
        # Cut short by a power failure, or edited by hand.
        os.unlink(pooled)
        os.link(paths[0], pooled)
        return
    for path in paths:
        os.link(pooled, draft)
        os.rename(draft, path)


def inodes(pool: Path) -> set[int]:
    try:
        with os.scandir(pool) as entries:
            return {entry.inode() for entry in entries}
    except FileNotFoundError:
        return set()


def prune(pool: Path, *, dry_run: bool = False) -> int:
    """Removes the files that no environment has, and returns their size. Safe beside `share`."""
    freed = 0
    for path, status in walk(pool):
        if stat.S_ISREG(status.st_mode) and status.st_nlink == 1:
            freed += allocated(status)
            if not dry_run:
                with suppress(FileNotFoundError):
                    os.unlink(path)
    return freed
