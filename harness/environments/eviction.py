"""Removing what can be made again, and never what a process is using."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from stat import S_ISDIR
from typing import Literal

from harness.environments import inventory, pool, sizes
from harness.locking import abandoned_scratch, if_unused, remove_tree, scratch_folder

Kind = Literal["environment", "half_built", "pool", "scratch", "downloads", "image", "container", "logs", "uploads"]


@dataclass(frozen=True)
class Removal:
    kind: Kind
    folder: Path
    freed: int
    """Bytes. Files that a remaining environment shares are not freed."""
    component: str = ""
    last_used: datetime | None = None


@dataclass
class Sweep:
    """One round of removals. A dry run finds the same ones, and the same sizes."""

    scratch: Path
    dry_run: bool = False
    removed: list[Removal] = field(default_factory=list)
    in_use: int = 0
    """How many environments and download caches were spared."""

    _pools: dict[Path, set[int]] = field(default_factory=dict)
    _dropped: Counter[int] = field(default_factory=Counter)
    """By inode, the names that are going but that the file system still counts."""

    @property
    def freed(self) -> int:
        return sum(removal.freed for removal in self.removed)

    def leftovers(self, repositories: Iterable[Path]) -> None:
        """What killed processes left."""
        for repository in repositories:
            if freed := pool.prune(repository / pool.FOLDER, dry_run=self.dry_run):
                self.removed.append(Removal("pool", repository / pool.FOLDER, freed))
            for folder in inventory.folders(repository):
                if not (folder / "ready").exists():
                    self._half_built(folder)
        for folder in abandoned_scratch(self.scratch):
            self.removed.append(Removal("scratch", folder, sizes.measure(folder)))
            if not self.dry_run:
                remove_tree(folder)

    def _half_built(self, folder: Path) -> None:
        with if_unused(inventory.use_lock(folder)) as unused:
            if unused and folder.exists() and not (folder / "ready").exists():
                self.removed.append(Removal("half_built", folder, self._remove_environment(folder)))

    def environment(self, built: inventory.Built) -> None:
        with if_unused(inventory.use_lock(built.folder)) as unused:
            self.in_use += not unused
            if unused and built.folder.exists():
                freed = self._remove_environment(built.folder)
                self.removed.append(Removal("environment", built.folder, freed, built.component, built.last_used))

    def downloads(self, folder: Path) -> None:
        with if_unused(inventory.use_lock(folder)) as unused:
            self.in_use += not unused
            if unused and folder.exists():
                self.removed.append(Removal("downloads", folder, self._remove_downloads(folder)))

    def finish(self) -> None:
        """Frees the pooled files of the environments that went."""
        if not self.dry_run:
            for folder in self._pools:
                pool.prune(folder)
                sizes.note(folder)

    def _remove_environment(self, folder: Path) -> int:
        shared = folder.parent / pool.FOLDER
        if shared not in self._pools:
            self._pools[shared] = pool.inodes(shared)
        freed = 0
        for _, status in sizes.walk(folder):
            self._dropped[status.st_ino] += 1
            left = status.st_nlink - self._dropped[status.st_ino] - (status.st_ino in self._pools[shared])
            if S_ISDIR(status.st_mode) or left == 0:
                freed += sizes.allocated(status)
        if not self.dry_run:
            self._dropped.clear()
            # First, so that a kill leaves a half-built environment rather than a broken one.
            (folder / "ready").unlink(missing_ok=True)
            remove_tree(folder)
        return freed

    def _remove_downloads(self, folder: Path) -> int:
        freed = sizes.measure(folder)
        if not self.dry_run:
            # Moved away whole: package managers trust what is left of a cache that was half removed.
            with scratch_folder(self.scratch) as aside:
                try:
                    folder.rename(aside / folder.name)
                except OSError:
                    remove_tree(folder)
            folder.with_suffix(".size").unlink(missing_ok=True)
        return freed
