"""Choosing among the versions of a toolchain, whatever the language."""

import glob
import os
import re
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextvars import ContextVar
from pathlib import Path

from harness.errors import SetupError
from harness.records import Component

FROM_IMAGES = ContextVar("FROM_IMAGES", default=False)
"""Set while working for a sandbox that runs images: any version can be had, and the host's count for nothing."""


def check_versions(component: Component) -> None:
    """Recipes also come from datasets, and a version becomes part of a path and of a command. Raises SetupError."""
    for version in (component.version, *component.tools.values()):
        if not re.fullmatch(r"\d+(\.\d+)*", version):
            raise SetupError(f"{version!r} is not a toolchain version. Correct the recipe.")


def version_key(version: str) -> tuple[int, ...]:
    return tuple(map(int, version.split(".")))


def can_fetch() -> bool:
    return FROM_IMAGES.get() or bool(shutil.which("micromamba"))


def programs(name: str, folders: Iterable[str] = ()) -> Iterator[Path]:
    """Each distinct program of this name, with links resolved: on PATH, then in folders that match the patterns."""
    if FROM_IMAGES.get():
        return iter(())
    patterns = [*map(glob.escape, os.get_exec_path()), *map(os.path.expanduser, folders)]
    found = (path for pattern in patterns for path in sorted(glob.glob(f"{pattern}/{name}"), reverse=True))
    return iter(dict.fromkeys(Path(path).resolve() for path in found if os.access(path, os.X_OK)))


def newest_first(found: Mapping[str, Path], oldest: tuple[int, ...]) -> dict[str, Path]:
    """The releases among these versions, from `oldest` on."""
    usable = (each for each in found if each.replace(".", "").isdecimal() and version_key(each) >= oldest)
    return {version: found[version] for version in sorted(usable, key=version_key, reverse=True)}


def newest_series(versions: Iterable[str], needed: str) -> list[str]:
    """`major.minor` of the first of the versions that is at least `needed`, if there is one."""
    return [".".join(each.split(".")[:2]) for each in versions if version_key(each) >= version_key(needed)][:1]


def in_series(found: Mapping[str, Path], series: str) -> Path | None:
    return next((path for version, path in found.items() if f"{version}.".startswith(f"{series}.")), None)
