"""Checking a release's export, as a folder or a zip, against its manifest."""

import lzma
import shutil
import zipfile
import zlib
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import IO, Any

from curation.models import Release
from curation.services import sites
from harness import wording
from harness.errors import PatchmillError
from harness.formats import release_check, seal
from harness.locking import scratch_folder
from harness.records import printable

LARGEST_UPLOAD = 1 << 30
"""Bytes, once unpacked."""


@dataclass(frozen=True)
class Report:
    checked: release_check.Checked
    same_as_home: bool | None
    """Whether this home's release of that name has the same hash. None if it has no such release."""

    def as_json(self) -> dict[str, Any]:
        return asdict(self.checked) | {"intact": not self.checked.faults, "same_as_home": self.same_as_home}


def check(path: Path) -> Report:
    if not path.is_file():
        return _report(release_check.check(path))
    try:
        with path.open("rb") as file:
            return check_zip(file, str(path), shutil.disk_usage(sites.scratch()).free // 2)
    except OSError as error:
        raise PatchmillError(f"Cannot read {path}: {error.strerror}.") from error


def check_zip(file: IO[bytes], name: str, largest: int = LARGEST_UPLOAD) -> Report:
    with scratch_folder(sites.scratch()) as scratch:
        folder = scratch / "export"
        try:
            _unpack(file, folder, largest)
            # A zip that a person made holds the folder, not its files.
            inner = [each.parent for each in folder.glob(f"*/{seal.MANIFEST_FILE}")]
            is_wrapped = len(inner) == 1 and not (folder / seal.MANIFEST_FILE).exists()
            return _report(release_check.check(inner[0] if is_wrapped else folder, name))
        except (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError, RuntimeError, ValueError) as error:
            cause = getattr(error, "strerror", None) or str(error) or "it ends too soon"
            raise PatchmillError(f"Cannot unpack {name}: {cause}. Give the zip of a release's export.") from error


def _unpack(file: IO[bytes], folder: Path, largest: int) -> None:
    with zipfile.ZipFile(file) as archive:
        # zipfile reads no more than a file's stated size, makes no links, and keeps every path inside the folder.
        if sum(max(each.file_size, 4096) for each in archive.infolist()) > largest:
            raise PatchmillError(
                f"The zip holds more than {wording.size(largest)}. Unpack it, and run `patchmill release check DIR`."
            )
        archive.extractall(folder)


def _report(checked: release_check.Checked) -> Report:
    own = Release.objects.filter(name=printable(checked.release)).values_list("digest", flat=True).first()
    return Report(checked, None if own is None else own == checked.hash)
