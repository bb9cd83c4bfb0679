"""Choosing among the versions of a toolchain, whatever the language."""

import glob
import os
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path


def version_key(version: str) -> tuple[int, ...]:
    return tuple(map(int, version.split(".")))


def can_fetch() -> bool:
    return bool(shutil.which("micromamba"))


def programs(name: str, folders: Iterable[str] = ()) -> Iterator[Path]:
    """Each distinct program of this name, with links resolved: on PATH, then in folders that match the patterns."""
    patterns = [*map(glob.escape, os.get_exec_path()), *map(os.path.expanduser, folders)]
    found = (path for pattern in patterns for path in sorted(glob.glob(f"{pattern}/{name}"), reverse=True))
    return iter(dict.fromkeys(Path(path).resolve() for path in found if os.access(path, os.X_OK)))
