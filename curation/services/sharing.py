"""Folders of the home that a team's other machines need too. Outside team mode nothing is copied."""

import json
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from django.conf import settings
from django.core.files import File
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.utils.crypto import get_random_string

from curation.exclusion import exclusively
from curation.storage import names_under
from harness.git.mirror import Mirror
from harness.locking import locked


def share(folder: Path) -> None:
    """Its files must never change. Those that are stored already are passed over."""
    if not settings.TEAM_MODE:
        return
    stored = set(names_under(_name(folder)))
    # A pack goes before its index, which is what makes git look at it.
    for path in sorted(folder.rglob("*"), key=lambda each: each.suffix == ".idx"):
        if path.is_file() and path.relative_to(folder).as_posix() not in stored and not path.name.startswith("tmp_"):
            with path.open("rb") as file:
                default_storage.save(_name(path), File(file))


def hand_over(folder: Path) -> None:
    """Shares it and keeps no copy, which the machine that is done with it could not remove."""
    if settings.TEAM_MODE:
        share(folder)
        shutil.rmtree(folder)


def bring(folder: Path) -> None:
    for path in (folder / name for name in names_under(_name(folder))) if settings.TEAM_MODE else ():
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            with (
                default_storage.open(_name(path)) as stored,
                tempfile.NamedTemporaryFile(dir=path.parent, prefix="tmp_", delete=False) as draft,
            ):
                shutil.copyfileobj(stored, draft)
            Path(draft.name).rename(path)


def forget(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    for name in names_under(_name(folder)) if settings.TEAM_MODE else ():
        default_storage.delete(_name(folder / name))


@contextmanager
def fetching(mirror: Mirror) -> Iterator[None]:
    """Shares what the block brings into the mirror. If either is cut short, it leaves a mark for `finish_sharing`."""
    if not settings.TEAM_MODE:
        yield
        return
    mirror.path.parent.mkdir(exist_ok=True)
    _unshared(mirror).touch()
    yield
    _share_mirror(mirror)


def finish_sharing(mirror: Mirror) -> None:
    """Call it before a commit is used without a fetch, or a task could rest on objects that no other machine has."""
    if settings.TEAM_MODE and _unshared(mirror).exists():
        _share_mirror(mirror, whatever_its_refs=True)


def _share_mirror(mirror: Mirror, *, whatever_its_refs: bool = False) -> None:
    """Only new objects are sent. None is ever dropped, so a task keeps its commits after a force-push."""
    with exclusively(f"mirror-{mirror.path.stem}"), locked(mirror.path.with_suffix(".lock")):
        state, earlier = _state(mirror), _versions(mirror)
        if whatever_its_refs or not earlier or _stored_state(earlier[-1]) != state:
            # Another machine may have shared more during our fetch, and the stamp will say that we have it.
            bring(mirror.path / "objects")
            share(mirror.path / "objects")
            version = default_storage.save(f"{_folder(mirror)}/{get_random_string(20)}", ContentFile(state))
            _stamp(mirror).write_text(version)
            # The last is kept for a machine that is reading it just now.
            for name in earlier[:-1]:
                default_storage.delete(name)
        _unshared(mirror).unlink(missing_ok=True)


def bring_mirror(mirror: Mirror) -> None:
    if not (settings.TEAM_MODE and (versions := _versions(mirror))):
        return
    stamp = _stamp(mirror)
    if stamp.exists() and stamp.read_text() == versions[-1]:
        return
    with locked(mirror.path.with_suffix(".lock")):
        state = json.loads(_stored_state(version := _versions(mirror)[-1]))
        mirror.prepare()
        bring(mirror.path / "objects")
        mirror.adopt(state["refs"], state["shallow"])
        stamp.write_text(version)


def _state(mirror: Mirror) -> bytes:
    return json.dumps({"refs": mirror.refs(), "shallow": mirror.boundary()}, sort_keys=True).encode()


def _stored_state(version: str) -> bytes:
    with default_storage.open(version) as file:
        return bytes(file.read())


def _versions(mirror: Mirror) -> list[str]:
    return [f"{_folder(mirror)}/{name}" for name in names_under(_folder(mirror))]


def _folder(mirror: Mirror) -> str:
    return f"{_name(mirror.path)}/states"


def _stamp(mirror: Mirror) -> Path:
    """Says which stored state this copy has."""
    return mirror.path / "shared-state"


def _unshared(mirror: Mirror) -> Path:
    return mirror.path.with_suffix(".unshared")


def _name(path: Path) -> str:
    return path.relative_to(settings.PATCHMILL_HOME).as_posix()
