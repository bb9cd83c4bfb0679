"""A backup is a plain tar file: `backup.json`, then tables and files, then `SHA256SUMS` of them all."""

import hashlib
import io
import os
import re
import tarfile
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path
from typing import IO

from pydantic import BaseModel, ValidationError

from harness.errors import PatchmillError

FORMAT = 1
MIRROR_STATE = "state.json"

_HEADER, _SUMS = "backup.json", "SHA256SUMS"
_PART = r"(?!\.\.?(/|\Z))[^/\\\x00-\x1f\ud800-\udfff]{1,255}"
# Of a mirror, nothing that could tell git to run a program or to read elsewhere.
_OF_MIRROR = rf"{re.escape(MIRROR_STATE)}|objects/([0-9a-f]{{2}}/[0-9a-f]+|pack/pack-[0-9a-f]+\.(pack|idx|rev))"
_CONTENT = re.compile(rf"tables/\w+\.jsonl\.gz|(files|uploads)(/{_PART})+|mirrors/[0-9a-f]+\.git/({_OF_MIRROR})")

Member = tuple[str, IO[bytes]]


class Versioned(BaseModel):
    """All that a header of any format is sure to have."""

    format: int


class Header(Versioned):
    release: str
    made_at: datetime
    migrations: list[tuple[str, str]]
    columns: dict[str, list[str]]
    last_ids: dict[str, int]
    """By table, the highest id ever given out. Its row may be gone."""


class DamagedError(PatchmillError):
    def __init__(self, fault: str) -> None:
        super().__init__(f"The backup is damaged: {fault}. Nothing was restored. Use another copy.")


class NewerError(PatchmillError):
    def __init__(self) -> None:
        super().__init__("The backup was made by a newer release of patchmill. Upgrade patchmill to restore it.")


def is_content(name: str) -> bool:
    return bool(_CONTENT.fullmatch(name))


def is_backup(path: Path) -> bool:
    with suppress(OSError, tarfile.TarError), tarfile.open(path, "r:") as tar:
        return (first := tar.next()) is not None and first.name == _HEADER
    return False


class Writer:
    def __init__(self, tar: tarfile.TarFile, sums: IO[bytes], header: Header) -> None:
        self._tar, self._sums, self._time = tar, sums, int(header.made_at.timestamp())

    def add(self, name: str, content: IO[bytes]) -> None:
        entry = tarfile.TarInfo(name)
        entry.size, entry.mode, entry.mtime = content.seek(0, os.SEEK_END), 0o600, self._time
        content.seek(0)
        hashing = _Hashing(content)
        self._tar.addfile(entry, hashing)
        self._tar.members.clear()  # type: ignore[attr-defined]  # It would remember every one.
        self._sums.write(hashing.line(name))


@contextmanager
def writing(path: Path, header: Header) -> Iterator[Writer]:
    """The file appears whole or not at all, and only its owner can read it."""
    descriptor, draft = tempfile.mkstemp(dir=path.parent, prefix="tmp_", suffix=".partial")
    try:
        with open(descriptor, "wb") as file, tempfile.TemporaryFile(dir=path.parent) as sums:
            with tarfile.open(fileobj=file, mode="w", encoding="utf-8") as tar:
                writer = Writer(tar, sums, header)
                writer.add(_HEADER, io.BytesIO(header.model_dump_json().encode()))
                yield writer
                writer.add(_SUMS, sums)
            file.flush()
            os.fsync(descriptor)
        os.replace(draft, path)
    finally:
        Path(draft).unlink(missing_ok=True)


class Reader:
    def __init__(self, file: IO[bytes]) -> None:
        """Reads all of it once, so that nothing is done with a backup that is not sound. Raises PatchmillError."""
        self._file = file
        try:
            self.header = self._header()
            self._verify()
        except tarfile.TarError as error:
            raise DamagedError(str(error)) from error

    def members(self, *folders: str) -> Iterator[Member]:
        return (member for member in self._all() if member[0].partition("/")[0] in folders)

    def _header(self) -> Header:
        name, content = "", b""
        with suppress(tarfile.TarError, StopIteration):
            name, file = next(self._all())
            content = file.read(16 << 20)
        if name != _HEADER:
            raise PatchmillError(
                "That file is not a backup of patchmill. Give one as `patchmill backup` wrote it, not compressed."
            )
        try:
            if Versioned.model_validate_json(content).format > FORMAT:
                raise NewerError
            return Header.model_validate_json(content)
        except ValidationError as error:
            raise DamagedError(f"{_HEADER} cannot be read") from error

    def _verify(self) -> None:
        sums, name, is_sound = hashlib.sha256(), "", False
        for number, (name, content) in enumerate(self._all()):
            if number and name != _SUMS and not is_content(name):
                raise DamagedError(f"it holds {name[:200]!r}, a name that no backup has")
            hashing = _Hashing(content)
            while hashing.read(1 << 20):
                pass
            is_sound = hashing.hash.digest() == sums.digest()
            sums.update(hashing.line(name))
        if name != _SUMS:
            raise DamagedError("it is cut short")
        if not is_sound:
            raise DamagedError("its contents do not match their checksums")

    def _all(self) -> Iterator[Member]:
        self._file.seek(0)
        tar = tarfile.open(fileobj=self._file, mode="r:", encoding="utf-8")  # noqa: SIM115  # It owns no file.
        while entry := tar.next():
            tar.members.clear()  # type: ignore[attr-defined]
            if not entry.isreg() or entry.issparse() or (content := tar.extractfile(entry)) is None:
                raise DamagedError(f"{entry.name[:200]!r} is not a plain file")
            yield entry.name, content


class _Hashing:
    def __init__(self, file: IO[bytes]) -> None:
        self._file, self.hash = file, hashlib.sha256()

    def read(self, size: int = -1, /) -> bytes:
        self.hash.update(data := self._file.read(size))
        return data

    def line(self, name: str) -> bytes:
        return f"{self.hash.hexdigest()}  {name}\n".encode()
