"""Freeing disk: `patchmill gc`, and the same from the dashboard and the API."""

from dataclasses import dataclass, replace
from datetime import datetime

from django.contrib.sessions.backends.db import SessionStore

from curation.models import Environment, Repository
from curation.services import environments, orphans, sites
from harness import wording
from harness.environments import inventory
from harness.environments.disk import Disk
from harness.environments.eviction import Kind, Removal, Sweep
from harness.sandbox.base import SandboxError


@dataclass(frozen=True)
class Removed:
    kind: Kind
    repository: str | None
    component: str | None
    last_used: datetime | None
    freed: int


@dataclass(frozen=True)
class Collected:
    """Sizes are in bytes."""

    removed: list[Removed]
    freed: int
    used: int
    quota: int
    in_use: int
    """Environments and download caches that would have gone, had no job been using them."""
    dry_run: bool
    docker_problem: str = ""
    """Why the engine that this home has used could not be tidied."""

    @property
    def summary(self) -> str:
        used, quota = wording.size(self.used), wording.size(self.quota)
        if not self.removed:
            words = f"Nothing to remove: environments and downloads take {used} of the {quota} quota."
        elif self.dry_run:
            words = f"This would free {wording.size(self.freed)}, and leave {used} of the {quota} quota in use."
        else:
            words = f"Freed {wording.size(self.freed)}. Environments and downloads take {used} of the {quota} quota."
        if self.in_use:
            words += f" Kept {wording.count(self.in_use, 'folder')} that a job is using."
        if any(each.kind == "image" for each in self.removed):
            words += " What images take in Docker is not counted."
        return words + (f" Docker's images and containers were left. {self.docker_problem}" * bool(self.docker_problem))


def collect(quota: int | None = None, *, everything: bool = False, dry_run: bool = False) -> Collected:
    disk = sites.disk()
    quota = disk.quota if quota is None else quota
    sweep, used = disk.collect(0 if everything else quota, dry_run=dry_run)
    collected = _collected(sweep, used, quota)
    stored = _remove_orphans(dry_run)
    collected = replace(
        collected, removed=collected.removed + stored, freed=collected.freed + sum(each.freed for each in stored)
    )
    # A home that has never run an image has no business with the engine.
    if not (disk.scratch / "docker.id").exists():
        return collected
    try:
        return replace(collected, removed=collected.removed + _tidy_docker(disk, sweep))
    except SandboxError as error:
        return replace(collected, docker_problem=str(error))


def _remove_orphans(dry_run: bool) -> list[Removed]:
    if not dry_run:
        SessionStore.clear_expired()
    freed: dict[Kind, int] = {
        "logs": orphans.remove_logs(dry_run=dry_run),
        "uploads": orphans.remove_uploads(dry_run=dry_run),
    }
    return [Removed(kind, None, None, None, size) for kind, size in freed.items() if size]


def _tidy_docker(disk: Disk, sweep: Sweep) -> list[Removed]:
    """Orphaned containers go, and the images that no environment on disk runs in."""
    from harness.sandbox.docker_cleanup import remove_images, remove_orphans
    from harness.sandbox.docker_engine import Engine

    def needed() -> set[str]:
        gone = {removal.folder for removal in sweep.removed}
        built = (each for repository in disk.environments.glob("*/") for each in inventory.built(repository))
        return {each.image for each in built if each.folder not in gone}

    engine = Engine(disk.scratch)
    found: dict[Kind, list[str]] = {
        "container": remove_orphans(engine, dry_run=sweep.dry_run),
        "image": remove_images(engine, needed, dry_run=sweep.dry_run),
    }
    return [Removed(kind, None, None, None, 0) for kind, ids in found.items() for _ in ids]


def evict(environment: Environment) -> Collected:
    """Other recipes may share its built copy. All of them build it again when they need it."""
    disk = sites.disk()
    (listed,) = environments.listed([environment])
    sweep = disk.evict(copy for part in listed.parts for copy in part.copies)
    return _collected(sweep, disk.usage().used, disk.quota)


def _collected(sweep: Sweep, used: int, quota: int) -> Collected:
    names = {sites.key_of(each.location): each.name for each in Repository.objects.all()}

    def described(removal: Removal) -> Removed:
        name = names.get(removal.folder.parent.name) or names.get(removal.folder.name)
        return Removed(removal.kind, name, removal.component or None, removal.last_used, removal.freed)

    return Collected(list(map(described, sweep.removed)), sweep.freed, used, quota, sweep.in_use, sweep.dry_run)
