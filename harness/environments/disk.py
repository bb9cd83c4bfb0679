"""The quota on a home's environments and downloads. See docs/disk.md."""

import re
import shutil
import threading
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from harness.environments import inventory, pool, sizes
from harness.environments.eviction import Sweep
from harness.errors import PatchmillError
from harness.locking import locked
from harness.space import LEAST_FREE

DEFAULT_QUOTA = 20 << 30


def parse_size(text: str) -> int:
    """A unit is required: `20`, taken for bytes, would evict everything."""
    found = re.fullmatch(r"0|(\d{1,15}(?:\.\d+)?) ?(?:([KMGT])(?:I?B)?|B)", text.strip().upper())
    if not found:
        raise PatchmillError(f"{text!r} is not a size. Write a number and a unit, such as 20G or 500M.")
    return int(float(found[1] or 0) * (1 << 10 * " KMGT".index(found[2] or " ")))


@dataclass(frozen=True)
class Usage:
    """In bytes."""

    environments: int
    downloads: int
    quota: int
    free: int

    @property
    def used(self) -> int:
        return self.environments + self.downloads


@dataclass(frozen=True)
class Disk:
    """`environments` and `downloads` hold a folder for each repository."""

    environments: Path
    downloads: Path
    scratch: Path
    quota: int = DEFAULT_QUOTA

    def usage(self) -> Usage:
        """From the sizes noted after each build, so it is cheap."""
        own = sum(each.size - each.pooled for each in self._built())
        pools = sum(map(sizes.noted, self.environments.glob(f"*/{pool.FOLDER}/")))
        downloads = sum(map(sizes.noted, self.downloads.glob("*/")))
        return Usage(own + pools, downloads, self.quota, shutil.disk_usage(self.scratch).free)

    def make_room(self, stop: threading.Event) -> None:
        """Keeps to the quota, and goes below it if that leaves enough free space for a build."""
        usage = self.usage()
        shortfall = LEAST_FREE - usage.free
        quota = min(self.quota, usage.used - shortfall) if 0 < shortfall <= usage.used else self.quota
        if usage.used > quota:
            self.collect(quota, stop=stop)

    def collect(self, quota: int, *, dry_run: bool = False, stop: threading.Event | None = None) -> tuple[Sweep, int]:
        """Removes leftovers, then environments and downloads until within `quota`. Also returns the bytes left."""
        sweep = Sweep(self.scratch, dry_run)
        with locked(self.environments / ".lock", stop):
            sweep.leftovers(self.environments.glob("*/"))
            sweep.finish()
            for folder in (*self.environments.glob(f"*/{pool.FOLDER}/"), *self.downloads.glob("*/")):
                sizes.note(folder)
            orphans = sum(each.freed for each in sweep.removed if each.kind == "pool") if dry_run else 0
            total = self.usage().used - orphans + sweep.freed
            for built in sorted(self._built(), key=lambda each: each.last_used):
                if not quota or total - sweep.freed > quota:
                    sweep.environment(built)
            sweep.finish()
            for folder in sorted(self.downloads.glob("*/"), key=_last_install):
                if not quota or total - sweep.freed > quota:
                    sweep.downloads(folder)
        return sweep, max(0, total - sweep.freed) if dry_run else self.usage().used

    def evict(self, environments: Iterable[inventory.Built]) -> Sweep:
        sweep = Sweep(self.scratch)
        with locked(self.environments / ".lock"):
            for built in environments:
                sweep.environment(built)
            sweep.finish()
        return sweep

    def _built(self) -> list[inventory.Built]:
        return [each for repository in self.environments.glob("*/") for each in inventory.built(repository)]


def _last_install(downloads: Path) -> float:
    try:
        return inventory.use_lock(downloads).stat().st_mtime
    except OSError:
        return 0
