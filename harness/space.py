"""A full disk makes builds, tests and patches fail, and must never pass for a fault of theirs."""

import shutil
from pathlib import Path

from harness import wording
from harness.errors import DiskError

LEAST_FREE = 1 << 30
_AS_GOOD_AS_FULL = 64 << 20
_CURE = (
    "Run `patchmill gc --all`, free other space, or set PATCHMILL_HOME to a larger disk. "
    "Then try again; what was finished is kept."
)


def has_space(folder: Path) -> bool:
    """For a build."""
    return shutil.disk_usage(folder).free >= LEAST_FREE


def require_space(folder: Path) -> None:
    """Raises DiskError."""
    if not has_space(folder):
        free = wording.size(shutil.disk_usage(folder).free)
        raise DiskError(f"Only {free} of disk is free, and a build needs {wording.size(LEAST_FREE)}. {_CURE}")


def distrust_if_full(folder: Path) -> None:
    """Raises DiskError if what has just run there may have been unable to write."""
    if shutil.disk_usage(folder).free < _AS_GOOD_AS_FULL:
        raise DiskError(f"The disk is full. {_CURE}")
