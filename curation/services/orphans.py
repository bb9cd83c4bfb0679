"""Stored files that nothing needs: what a killed job wrote before its rows, and the uploads of failed imports."""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

from django.apps import apps
from django.conf import settings
from django.core.files.storage import default_storage
from django.db.models import FileField, Max, Sum
from django.utils import timezone

from curation.models import Chunk, Job
from curation.services import sharing, sites

LOGS_KEPT = timedelta(days=1)
"""A log is stored before the row that names it."""
UPLOADS_KEPT = timedelta(days=7)
"""So that a failed import can be tried again."""


@dataclass(frozen=True)
class _Stored:
    name: str
    size: int
    at: datetime


def renew(log: str) -> bool:
    """Keeps a log that a new row is about to name. False if there is none."""
    if settings.TEAM_MODE:
        return bool(Chunk.objects.filter(name=log).update(stored_at=timezone.now()))
    try:
        os.utime(default_storage.path(log))
    except FileNotFoundError:
        return False
    return True


def remove_logs(*, dry_run: bool = False) -> int:
    """Returns the bytes freed."""
    oldest, freed = timezone.now() - LOGS_KEPT, 0
    # With no row at all, the database may only have been moved away.
    if not (named := _named_logs()):
        return 0
    for log in _in_database("logs") if settings.TEAM_MODE else _on_disk(Path(settings.MEDIA_ROOT), "logs"):
        if log.at < oldest and log.name not in named:
            freed += log.size
            if not dry_run:
                _remove_unless_renewed(log.name, oldest)
    return freed


def remove_uploads(*, dry_run: bool = False) -> int:
    """Returns the bytes freed."""
    active = Job.objects.filter(kind=Job.Kind.IMPORT, state__in=(Job.State.QUEUED, Job.State.RUNNING))
    wanted, oldest = {job.options.get("upload") for job in active}, timezone.now() - UPLOADS_KEPT
    files = [*_on_disk(sites.home(), "uploads"), *_in_database("uploads")]
    wanted.update(_upload_of(file) for file in files if file.at >= oldest)
    unwanted = [file for file in files if _upload_of(file) not in wanted]
    for upload in () if dry_run else set(map(_upload_of, unwanted)):
        sharing.forget(sites.home() / "uploads" / upload)
    return sum(file.size for file in unwanted)


def _upload_of(file: _Stored) -> str:
    return file.name.split("/")[1]


def _named_logs() -> set[str]:
    return {
        name
        for model in apps.get_app_config("curation").get_models()
        for field in model._meta.get_fields()
        if isinstance(field, FileField)
        for name in model._default_manager.values_list(field.name, flat=True).iterator()
        if name
    }


def _remove_unless_renewed(name: str, oldest: datetime) -> None:
    if settings.TEAM_MODE:
        Chunk.objects.filter(name=name, stored_at__lt=oldest).delete()
        return
    with suppress(FileNotFoundError):
        if default_storage.get_modified_time(name) < oldest:
            default_storage.delete(name)


def _on_disk(root: Path, folder: str) -> Iterator[_Stored]:
    for path in root.glob(f"{folder}/*/*"):
        with suppress(FileNotFoundError):
            status = path.stat()
            name = path.relative_to(root).as_posix()
            yield _Stored(name, status.st_size, datetime.fromtimestamp(status.st_mtime, UTC))


def _in_database(folder: str) -> list[_Stored]:
    files = Chunk.objects.filter(name__startswith=f"{folder}/").values_list("name")
    return [_Stored(*row) for row in files.annotate(Sum("size"), Max("stored_at"))]
