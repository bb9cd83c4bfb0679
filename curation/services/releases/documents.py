"""Finding a release, its manifest and its card. They hold only what was frozen when it was cut."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from curation.models import Release
from harness.errors import PatchmillError
from harness.formats import seal
from harness.formats.manifest import PARTS, Line, Manifest
from harness.records import printable

COLUMNS = tuple("public_id" if name == "id" else f"{name}_hash" if name in PARTS else name for name in Line._fields)
"""A Member's, in the order of a Line's fields."""


def find_release(name: str) -> Release:
    if release := Release.objects.filter(name=printable(name)).first():
        return release
    raise PatchmillError(f"There is no release {name!r} in this home. `patchmill release list` names them all.")


def lines_of(release: Release) -> Iterator[Line]:
    return map(Line._make, release.members.order_by("task_id").values_list(*COLUMNS).iterator(chunk_size=5000))


def manifest_of(release: Release) -> Manifest:
    return Manifest(release.name, release.digest, tuple(lines_of(release)))


def card_of(release: Release) -> str:
    return f"# Release `{release.name}`\n\n{release.card}"


def seal_export(release: Release, folder: Path, format: str, left_out: Mapping[str, str]) -> None:
    """Adds the manifest, the card and the files' hashes to a finished export. `left_out` says why, by task id."""
    seal.seal(folder, manifest_of(release), card_of(release), format, left_out)
