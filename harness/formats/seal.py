"""The files that mark an export, in any format, as a release's, and that let it be checked."""

import hashlib
import json
import os
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path

from harness.formats.manifest import Manifest

MANIFEST_FILE = "manifest.json"
CARD_FILE = "RELEASE.md"
CONTENTS_FILE = "contents.json"


@dataclass(frozen=True)
class Contents:
    """What one export holds. The manifest is the same in every format; this is not."""

    format: str
    left_out: dict[str, str]
    """By id: why the format cannot hold that task."""
    files: dict[str, str]
    """By path: its SHA-256."""


def seal(folder: Path, manifest: Manifest, card: str, format: str, left_out: Mapping[str, str]) -> None:
    """Call it once all else is written."""
    with (folder / MANIFEST_FILE).open("w", encoding="ascii", newline="\n") as file:
        file.writelines(manifest.text())
    (folder / CARD_FILE).write_bytes(card.encode())
    contents = Contents(format, dict(left_out), {name: file_hash(folder / name) for name in files_in(folder)})
    (folder / CONTENTS_FILE).write_bytes(json.dumps(asdict(contents), indent=1, sort_keys=True).encode() + b"\n")


def files_in(folder: Path) -> list[str]:
    found = (Path(parent, name).relative_to(folder) for parent, _, names in os.walk(folder) for name in names)
    return sorted({path.as_posix() for path in found} - {CONTENTS_FILE})


def file_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
