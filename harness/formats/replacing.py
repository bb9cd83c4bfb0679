"""Putting a finished export in the place of an earlier one, and of nothing else."""

import json
import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path, PurePosixPath

from harness.errors import PatchmillError
from harness.formats import patchbench, patchbench_card
from harness.locking import if_folder_unused, remove_tree
from harness.records import digest

LIST_FILE = ".patchmill-export"
"""Names an export's files, so that the next one knows which are not the user's."""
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
            if not held.enter_context(if_folder_unused(target)):
                raise PatchmillError(f"Another export is writing to {directory}. Wait, or choose another folder.")
            work = _work_folder(target, held)
            (new := work / "new").mkdir()
            yield new
            _replace(target, work, directory)
    except OSError as error:
        cause = error.strerror or error
        raise PatchmillError(f"Cannot write to {directory}: {cause}. Choose another folder.") from error


def _work_folder(target: Path, held: ExitStack) -> Path:
    """Beside the target if files can be renamed between there and here, else in it. A killed export's is removed."""
    inside, beside = target / _WORK, target.parent / f"{_WORK}-{digest(target.name)[:12]}"
    for folder in (inside, beside):
        held.callback(_remove, folder)
        _remove(folder)
    inside.mkdir()
    with suppress(OSError):
        return inside.rename(beside)
    return inside


def _remove(work: Path) -> None:
    with suppress(OSError):
        if not work.is_symlink():
            remove_tree(work)


def _replace(target: Path, work: Path, shown: Path) -> None:
    new, listed = _files_in(work / "new"), [name for name in _listed(target) if _is_inside(target, name)]
    (work / "new" / LIST_FILE).write_bytes(json.dumps({"files": new}, indent=1).encode() + b"\n")
    old = [name for name in (*listed, LIST_FILE) if (target / name).is_file()]
    ours = {*old, *_folders_of(listed)}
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


def _listed(target: Path) -> list[str]:
    with suppress(FileNotFoundError, ValueError, KeyError, TypeError, RecursionError):
        return sorted({name for name in json.loads((target / LIST_FILE).read_bytes())["files"] if name != LIST_FILE})
    # The first exports had no list, and a copy may have lost it. The card marks them, so it is the last to go.
    card = target / patchbench.CARD_FILE
    is_export = card.is_file() and patchbench_card.MARK.encode() in card.read_bytes()
    return sorted(patchbench.FILES, key=card.name.__eq__) if is_export else []


def _is_inside(target: Path, name: object) -> bool:
    """And reached by no link. The list may have been edited."""
    try:
        return isinstance(name, str) and os.path.realpath(target / name) == f"{str(target).rstrip('/')}/{name}"
    except ValueError:
        return False


def _in_the_way(target: Path, new: list[str], ours: set[str]) -> list[str]:
    files = [name for name in new if os.path.lexists(target / name)]
    folders = [name for name in _folders_of(new) if (target / name).is_symlink() or (target / name).is_file()]
    return [name for name in files + folders if name not in ours or not _holds_only(target, target / name, ours)]


def _holds_only(target: Path, folder: Path, ours: set[str]) -> bool:
    return all(path.relative_to(target).as_posix() in ours for path in folder.rglob("*"))


def _files_in(folder: Path) -> list[str]:
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())


def _folders_of(files: Iterable[str]) -> list[str]:
    """Each before the one that holds it."""
    return sorted({str(folder) for name in files for folder in PurePosixPath(name).parents[:-1]}, reverse=True)


def _prune(folders: Iterable[Path]) -> None:
    """Removes those that are empty."""
    for folder in folders:
        with suppress(OSError):
            folder.rmdir()
