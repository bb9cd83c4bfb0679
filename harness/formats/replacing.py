"""Putting a finished export in the place of an earlier one, and of nothing else."""

import json
import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path, PurePosixPath

from harness.errors import PatchmillError
from harness.formats import patchbench, patchbench_card
from harness.formats.seal import file_hash
from harness.locking import if_folder_unused, remove_tree
from harness.records import digest

LIST_FILE = ".patchmill-export"
"""Gives the hash of each file of an export, so that the next one knows which are not the user's."""
_WORK = ".patchmill-unfinished"


@contextmanager
def replacing(directory: Path) -> Iterator[Path]:
    """An empty folder, whose files take the earlier export's place in `directory` if the block ends well.

    Raises PatchmillError, having changed nothing, if one would overwrite a file that is not an export's.
    """
    try:
        with ExitStack() as held:
            target = Path(os.path.realpath(directory))
            for missing in reversed([each for each in (target, *target.parents) if not each.exists()]):
                missing.mkdir(exist_ok=True)
                held.callback(_prune, [missing])
            _lock(target, held, directory)
            work = _work_folder(target, held, directory)
            (new := work / "new").mkdir()
            yield new
            _replace(target, work, directory)
    except OSError as error:
        cause = error.strerror or error
        raise PatchmillError(f"Cannot write to {directory}: {cause}. Choose another folder.") from error


def files_in(folder: Path) -> list[str]:
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())


def _lock(folder: Path, held: ExitStack, shown: Path) -> None:
    if not held.enter_context(if_folder_unused(folder)):
        raise PatchmillError(f"Another export is writing to {shown}. Wait, or choose another folder.")


def _work_folder(target: Path, held: ExitStack, shown: Path) -> Path:
    """Beside the target if files can be renamed between there and here, else in it. A killed export's is removed."""
    inside, beside = target / _WORK, target.parent / f"{_WORK}-{digest(target.name)[:12]}"
    # The target's lock goes with it while it is away, so the work folder has one too.
    if beside.is_dir():
        _lock(beside, held, shown)
    _remove(beside)
    _remove(inside)
    inside.mkdir()
    held.callback(_remove, inside)
    _lock(inside, held, shown)
    held.callback(_remove, beside)
    with suppress(OSError):
        return inside.rename(beside)
    return inside


def _remove(work: Path) -> None:
    with suppress(OSError):
        if not work.is_symlink():
            remove_tree(work)


def _replace(target: Path, work: Path, shown: Path) -> None:
    hashes = {name: file_hash(work / "new" / name) for name in files_in(work / "new")}
    (work / "new" / LIST_FILE).write_bytes(json.dumps({"files": hashes}, indent=1).encode() + b"\n")
    new, listed = list(hashes), {name: known for name, known in _listed(target).items() if _is_inside(target, name)}
    old = [name for name in (*listed, LIST_FILE) if (target / name).is_file()]
    ours = {*old, *_folders_of(listed)}
    if changed := [name for name in old if name in listed and file_hash(target / name) != listed[name]]:
        raise PatchmillError(
            f"{shown} holds an earlier export, but its {' and '.join(changed[:3])} changed since, and would be lost. "
            "Move or delete what changed, or choose a new or empty folder."
        )
    if blocked := _in_the_way(target, [*new, LIST_FILE], ours):
        raise PatchmillError(
            f"{shown} is not an earlier export, or holds more: its {' and '.join(blocked[:3])} would be overwritten. "
            "Choose a new or empty folder."
        )
    with ExitStack() as undo:
        # While its files change, the folder is away, so that nobody finds half an export. The user's files never move.
        place = target
        if work.parent != target and _holds_only(target, target, ours):
            with suppress(OSError):
                place = _move(target, work / "away", undo)
        # In this order, the list always names every file of ours that is there.
        for name in old:
            _move(place / name, work / "old" / name, undo)
        _prune(place / folder for folder in _folders_of(listed))
        undo.callback(_prune, [place / folder for folder in _folders_of(new)])
        for name in (LIST_FILE, *new):
            _move(work / "new" / name, place / name, undo)
        if place != target:
            place.rename(target)
        undo.pop_all()


def _move(source: Path, destination: Path, undo: ExitStack) -> Path:
    def move_back() -> None:
        if os.path.lexists(destination) and not os.path.lexists(source):
            source.parent.mkdir(parents=True, exist_ok=True)
            destination.rename(source)

    undo.callback(move_back)
    destination.parent.mkdir(parents=True, exist_ok=True)
    return source.rename(destination)


def _listed(target: Path) -> dict[str, str]:
    """By name: the hash that each file of the earlier export should have."""
    with suppress(FileNotFoundError, ValueError, KeyError, TypeError, AttributeError, RecursionError):
        files = json.loads((target / LIST_FILE).read_bytes())["files"]
        return {name: known for name, known in files.items() if name != LIST_FILE}
    # The first exports had no list, and a copy may have lost it. The card marks them, so it is the last to go.
    card = target / patchbench.CARD_FILE
    text = card.read_text("utf-8", errors="replace") if card.is_file() else ""
    names = [name for name in patchbench.DATA_FILES if f"`{name}`" in text and (target / name).is_file()]
    return {name: file_hash(target / name) for name in (*names, card.name)} if patchbench_card.MARK in text else {}


def _is_inside(target: Path, name: str) -> bool:
    """And reached by no link. The list may have been edited."""
    try:
        return os.path.realpath(target / name) == f"{str(target).rstrip('/')}/{name}"
    except ValueError:
        return False


def _in_the_way(target: Path, new: list[str], ours: set[str]) -> list[str]:
    files = [name for name in new if os.path.lexists(target / name)]
    folders = [name for name in _folders_of(new) if (target / name).is_symlink() or (target / name).is_file()]
    return [name for name in files + folders if name not in ours or not _holds_only(target, target / name, ours)]


def _holds_only(target: Path, folder: Path, ours: set[str]) -> bool:
    return all(path.relative_to(target).as_posix() in ours for path in folder.rglob("*"))


def _folders_of(files: Iterable[str]) -> list[str]:
    """Each before the one that holds it."""
    return sorted({str(folder) for name in files for folder in PurePosixPath(name).parents[:-1]}, reverse=True)


def _prune(folders: Iterable[Path]) -> None:
    """Removes those that are empty."""
    for folder in folders:
        with suppress(OSError):
            folder.rmdir()
