"""An export as one zip file, and what it would hold."""

import shutil
import stat
import tempfile
import zipfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from django.db.models import Count, Q
from django.db.models.functions import Length

from curation.errors import NotAllowedError
from curation.models import Repository, Task, User
from curation.services import exports, selecting, sites
from curation.services.exports import ExportOptions
from curation.services.listings import text_for
from harness.errors import PatchmillError
from harness.formats.replacing import files_in, replacing
from harness.locking import scratch_folder

LEFT_OUT_FILE = "left-out.txt"
CURATORS_ONLY = "Only curators and admins can download this export, because it holds all the files of a repository."
_UNIX = 3


@dataclass(frozen=True)
class Preview:
    """How many tasks are in an export, and how many are out for each reason."""

    included: int
    leaking: int = 0
    pending: int = 0
    rejected: int = 0
    untried: int = 0
    unverified: int = 0
    others: tuple[tuple[str, int], ...] = ()
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True)
class Download:
    name: str
    file: IO[bytes]
    """Open and temporary."""
    warnings: tuple[str, ...]


def preview(options: ExportOptions) -> Preview:
    """Quick, so it cannot know of tasks that the format cannot hold."""
    if release := exports.checked_release(options):
        return Preview(release.members.count(), warnings=exports.warnings_for(release, options))
    light = selecting.selection(options.status).only(*selecting.COLUMNS)
    reasons = Counter(why for _, why in selecting.sift(light.iterator(chunk_size=5000), options))
    waiting = [Task.Review.DISPUTED, *[Task.Review.PENDING] * (options.status == "accepted")]
    unselected = Task.objects.aggregate(
        pending=Count("pk", filter=Q(verified=True, review__in=waiting)),
        rejected=Count("pk", filter=Q(verified=True, review=Task.Review.REJECTED)),
        not_tried=Count("pk", filter=Q(untried=True)),
        unverified=Count("pk", filter=Q(verified=False, untried=False)),
    )
    included, leaking, untried = reasons.pop("", 0), reasons.pop(selecting.LEAKS, 0), unselected.pop("not_tried")
    return Preview(included, leaking, untried=untried, others=tuple(sorted(reasons.items())), **unselected)


def may_download(options: ExportOptions, reader: User) -> bool:
    """Reviewers see windows on a repository, and not the whole of it."""
    return reader.may_curate or not exports.holds_source(options, exports.checked_release(options))


def export_zip(options: ExportOptions, reader: User) -> Download:
    """The same export always gives the same zip. A release's own files say what was left out of it."""
    if not may_download(options, reader):
        raise NotAllowedError(CURATORS_ONLY)
    with scratch_folder(sites.scratch()) as scratch:
        try:
            with replacing(dataset := scratch / "dataset") as folder:
                report = exports.write(folder, options, {})
                if report.left_out and not options.release:
                    lines = "".join(f"{task.id}: {task.why}\n" for task in report.left_out)
                    (folder / LEFT_OUT_FILE).write_bytes(_for_reader(lines, reader).encode())
        except PatchmillError as error:
            raise PatchmillError(_for_reader(str(error), reader)) from error
        file = tempfile.TemporaryFile(dir=scratch)  # noqa: SIM115 - the response closes it
        _zip(dataset, file)
    file.seek(0)
    return Download("-".join(filter(None, (options.release, options.format))) + ".zip", file, report.warnings)


def _for_reader(text: str, reader: User) -> str:
    # One location can be the start of another.
    for repository in Repository.objects.order_by(Length("location").desc()):
        text = text_for(reader, text, repository)
    return text


def _zip(folder: Path, file: IO[bytes]) -> None:
    """No entry takes its date or its permissions from the machine, but a script stays executable."""
    with zipfile.ZipFile(file, "w") as archive:
        for name in files_in(folder):
            path = folder / name
            entry, status = zipfile.ZipInfo(name), path.stat()
            entry.create_system, entry.compress_type, entry.file_size = _UNIX, zipfile.ZIP_DEFLATED, status.st_size
            entry.external_attr = (stat.S_IFREG | (0o755 if status.st_mode & stat.S_IXUSR else 0o644)) << 16
            with path.open("rb") as source, archive.open(entry, "w") as destination:
                shutil.copyfileobj(source, destination)
