"""Stored recipes and locks, beside their built copies on disk."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cache, lru_cache

from django.db.models import Count, Max, QuerySet
from pydantic import BaseModel, Field

from curation.models import Environment, Task, Verification
from curation.models.packing import read_log
from curation.services import listings, sites
from harness.environments import inventory
from harness.environments.dockerfile import toolchain_dockerfile
from harness.errors import PatchmillError


class EnvironmentFilter(BaseModel):
    repository: int | None = Field(default=None, ge=1, lt=2**63)


@dataclass(frozen=True)
class Part:
    """One component of an environment."""

    name: str
    language: str
    folder: str
    version: str
    runner: str
    resolved_at: datetime | None
    pinned: bool
    lock_size: int | None
    """None if the install never succeeded."""
    identity: str
    system_packages: tuple[str, ...]
    copies: tuple[inventory.Built, ...] = ()

    @property
    def on_disk(self) -> bool:
        return bool(self.copies)

    @property
    def image(self) -> str | None:
        return self._in_image.image if self._in_image else None

    @property
    def platform(self) -> str | None:
        return self._in_image.platform if self._in_image else None

    @property
    def _in_image(self) -> inventory.Built | None:
        return max((copy for copy in self.copies if copy.image), key=lambda copy: copy.last_used, default=None)

    @property
    def size(self) -> int:
        return max((copy.size for copy in self.copies), default=0)


@dataclass(frozen=True)
class Listed:
    row: Environment
    parts: list[Part]
    task_count: int
    last_used: datetime

    @property
    def state(self) -> str:
        if any(part.lock_size is None for part in self.parts):
            return "failed"
        return "on_disk" if all(part.on_disk for part in self.parts) else "evicted"

    @property
    def size(self) -> int:
        return sum(part.size for part in self.parts)


def rows(wanted: EnvironmentFilter | None = None) -> QuerySet[Environment]:
    """Newest first, and without their locks, which can be large."""
    found = Environment.objects.filter(**wanted.model_dump(exclude_none=True) if wanted else {})
    return found.select_related("repository").defer("data").order_by("-pk")


def listed(environments: Iterable[Environment]) -> list[Listed]:
    chosen = list(environments)
    served = Task.objects.filter(verification__environment__in=chosen).values_list("verification__environment")
    tasks = dict(served.annotate(Count("pk")))
    tried = Verification.objects.filter(environment__in=chosen).values_list("environment")
    latest = dict(tried.annotate(Max("created_at")))
    built = cache(inventory.built)

    def one(row: Environment) -> Listed:
        on_disk = built(sites.disk().environments / sites.key_of(row.repository.location))
        parts = [
            replace(part, copies=tuple(copy for copy in on_disk if copy.identity == part.identity))
            for part in _parts(row.key)
        ]
        uses = [latest.get(row.pk, row.created_at), *(copy.last_used for part in parts for copy in part.copies)]
        return Listed(row, parts, tasks.get(row.pk, 0), max(uses))

    return list(map(one, chosen))


@lru_cache(maxsize=4096)
def _parts(key: str) -> tuple[Part, ...]:
    """A key is the hash of the recipe and the locks, so each is read once."""
    setup = Environment.objects.filter(key=key)[0].setup
    return tuple(
        Part(
            name=each.name,
            language=each.language,
            folder=each.folder,
            version=each.version,
            runner=each.runner,
            resolved_at=each.resolved_at,
            pinned=each.pinned,
            lock_size=len(setup.locks[each.name].encode()) if each.name in setup.locks else None,
            identity=inventory.identity(each, setup.locks.get(each.name, "")),
            system_packages=each.system_packages,
        )
        for each in setup.recipe.components
    )


def dockerfiles(environment: Environment) -> dict[str, str]:
    """By component, of the image that the Docker sandbox runs it in. A recipe too faulty for one has none."""
    found = {}
    for component in environment.setup.recipe.components:
        with suppress(PatchmillError):
            found[component.name] = toolchain_dockerfile([component])
    return found


def tasks_served(environment: Environment) -> QuerySet[Task]:
    return listings.with_details(Task.objects.filter(verification__environment=environment).order_by("pk"))


def build_log(environment: Environment) -> bytes:
    """Of its latest verification that has one. Unlike the built copy, that is never evicted."""
    verification = environment.verifications.exclude(log="").only("log", "environment").order_by("pk").last()
    return read_log(verification.log) if verification else b""
