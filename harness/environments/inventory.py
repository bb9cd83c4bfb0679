"""The environments that are on disk: what each was built for, its size and its last use."""

import json
import os
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from harness.environments import pool, sizes
from harness.records import Component, digest
from harness.sandbox.base import Image


@dataclass(frozen=True)
class Built:
    folder: Path
    last_used: datetime
    component: str
    identity: str
    size: int
    """As if it were the only one."""
    pooled: int
    """The part of `size` that is in the pool, where others may share it."""
    image: str = ""
    """The id of the image that it runs in, if it was built for Docker."""
    platform: str = ""


def identity(component: Component, lock: str) -> str:
    """Ties a stored recipe and lock to their built copy, without the repository's files."""
    stamp = component.resolved_at.timestamp() if component.resolved_at else 0
    return digest(component.name, component.version, f"{stamp:.0f}", lock, *sorted(component.system_packages))


def use_lock(folder: Path) -> Path:
    """Shared by all who use the folder, and taken alone to remove it. Never deleted, so all lock the same file."""
    return folder.with_suffix(".use")


def record(folder: Path, component: Component, lock: str, size: int, pooled: int, image: Image | None = None) -> None:
    about = {"component": component.name, "identity": identity(component, lock), "size": size, "pooled": pooled}
    if image:
        about |= {"image": image.id, "platform": image.platform}
    (folder / "about.json").write_text(json.dumps(about))


def mark_used(folder: Path) -> None:
    with suppress(OSError):
        os.utime(folder / "ready")


def folders(repository: Path) -> list[Path]:
    """Of one repository's environments, finished or not."""
    return [path for path in repository.glob("*/") if path.name != pool.FOLDER]


def read(folder: Path) -> Built | None:
    """None unless it is finished."""
    try:
        last_used = datetime.fromtimestamp((folder / "ready").stat().st_mtime, UTC)
    except OSError:
        return None
    try:
        return Built(folder, last_used, **json.loads((folder / "about.json").read_text()))
    except (OSError, ValueError, TypeError):
        return Built(folder, last_used, "", "", sizes.noted(folder), 0)


def built(repository: Path) -> list[Built]:
    return [found for found in map(read, folders(repository)) if found]
