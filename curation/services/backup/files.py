"""Logs, uploads and mirrors. A backup names them as a home does, wherever they were kept."""

import io
import json
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import IO

from django.conf import settings
from django.core.files import File
from django.core.files.storage import default_storage
from django.utils.crypto import get_random_string

from curation.models import Chunk
from curation.services import sites
from curation.services.backup.archive import MIRROR_STATE, Member, is_content
from harness.git.mirror import Mirror
from harness.locking import locked

FOLDERS = ("uploads", "files", "mirrors")


def kept() -> Iterator[Member]:
    """Call it within the tables' snapshot. Files are stored before the rows that name them, so none is missed."""
    return _in_database() if settings.TEAM_MODE else _in_home()


def put(name: str, content: IO[bytes], undo: ExitStack) -> None:
    """In team mode it is part of the caller's transaction. Otherwise `undo` removes what is new."""
    folder, _, last = name.rpartition("/")
    is_state = name.startswith("mirrors/") and last == MIRROR_STATE
    if settings.TEAM_MODE:
        stored = f"{folder}/states/{get_random_string(20)}" if is_state else name.removeprefix("files/")
        default_storage.save(stored, File(content, last))
        return
    path = sites.home() / name
    for parent in reversed(path.parents):
        if not parent.exists():
            parent.mkdir()
            undo.callback(shutil.rmtree, parent, ignore_errors=True)
            if parent.parent == sites.home() / "mirrors":
                Mirror(parent).prepare()
    if is_state:
        _adopt(Mirror(path.parent), content)
    else:
        _write(path, content)


def _write(path: Path, content: IO[bytes]) -> None:
    descriptor, draft = tempfile.mkstemp(dir=path.parent, prefix="tmp_")
    try:
        with open(descriptor, "wb") as file:
            shutil.copyfileobj(content, file)
        os.replace(draft, path)
    finally:
        Path(draft).unlink(missing_ok=True)


def _adopt(mirror: Mirror, content: IO[bytes]) -> None:
    state = json.load(content)
    with locked(mirror.path.with_suffix(".lock")):
        mirror.prepare()
        mirror.adopt(state["refs"], state["shallow"])


def _in_home() -> Iterator[Member]:
    # Uploads go first, as each is removed when its job ends.
    for path in (path for folder in ("uploads", "files") for path in _files_under(sites.home() / folder)):
        with suppress(FileNotFoundError), path.open("rb") as file:
            # An empty log is one that is being written, or whose writer was killed.
            if path.stat().st_size or not _name(path).startswith("files/"):
                yield _name(path), file
    for mirror in (Mirror(path.parent) for path in sorted(sites.home().glob("mirrors/*.git/objects"))):
        # Objects are never changed or removed, so a fetch need only wait while they are listed.
        with locked(mirror.path.with_suffix(".lock")):
            state = json.dumps({"refs": mirror.refs(), "shallow": mirror.boundary()}, sort_keys=True)
            # A pack goes before its index, which is what makes git look at it.
            objects = sorted(_files_under(mirror.path / "objects"), key=lambda each: each.suffix == ".idx")
        for path in objects:
            with path.open("rb") as file:
                yield _name(path), file
        if is_content(name := _name(mirror.path / MIRROR_STATE)):
            yield name, io.BytesIO(state.encode())


def _files_under(folder: Path) -> Iterator[Path]:
    for parent, _, names in os.walk(folder, onerror=_unless_gone):
        yield from (path for name in sorted(names) if is_content(_name(path := Path(parent, name))))


def _unless_gone(error: OSError) -> None:
    if not isinstance(error, FileNotFoundError):
        raise error


def _name(path: Path) -> str:
    return path.relative_to(sites.home()).as_posix()


def _in_database() -> Iterator[Member]:
    states = {}
    for stored in Chunk.objects.filter(number=0).order_by("pk").values_list("name", flat=True).iterator():
        mirror, is_state, _ = stored.partition("/states/")
        if is_state and stored.startswith("mirrors/"):
            states[f"{mirror}/{MIRROR_STATE}"] = stored  # The last is the newest.
        elif is_content(name := stored if stored.startswith(("mirrors/", "uploads/")) else f"files/{stored}"):
            with default_storage.open(stored) as file:
                yield name, file
    for name, stored in states.items():
        with default_storage.open(stored) as file:
            yield name, file
