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
            work = _work_folder(target)
            held.callback(remove_tree, work)
            (new := work / "new").mkdir()
            yield new
            _replace(target, work, directory)
    except OSError as error:
        cause = error.strerror or error
        raise PatchmillError(f"Cannot write to {directory}: {cause}. Choose another folder.") from error


def _work_folder(target: Path) -> Path:
    """Beside the target if files can be renamed between there and here, else in it. A killed export's is removed."""
    inside, beside = target / _WORK, target.parent / f"{_WORK}-{digest(target.name)[:12]}"
    remove_tree(inside)
    inside.mkdir()
    with suppress(OSError):
        remove_tree(beside)
        return inside.rename(beside)
    return inside


def _replace(target: Path, work: Path, shown: Path) -> None:
    new = _files_in(work / "new")
    (work / "new" / LIST_FILE).write_bytes(json.dumps({"files": new}, indent=1).encode() + b"\n")
    old = [name for name in _listed(target) if _is_plain_file(target, name)]
    if blocked := _in_the_way(target, new, set(old)):
        raise PatchmillError(
            f"{shown} is not an earlier export, or holds more: its {' and '.join(blocked[:3])} would be overwritten. "
            "Choose a new or empty folder."
        )
    done: list[tuple[Path, Path]] = []

    def move(source: Path, destination: Path) -> None:
        destination.parent.mkdir(parents=True, exist_ok=True)
        done.append((source, destination))
        source.rename(destination)

    place = target
    try:
        # While its files change, the folder is away, so that nobody finds half an export. The user's files never move.
        if work.parent != target and _holds_only(target, {*old, LIST_FILE}):
            with suppress(OSError):
                move(target, work / "away")
                place = work / "away"
        # In this order, the list always names every file of ours that is there.
        for name in [*old, *[LIST_FILE] * os.path.lexists(place / LIST_FILE)]:
            move(place / name, work / "old" / name)
        _prune(place / folder for folder in _folders_of(old))
        for name in [LIST_FILE, *new]:
            move(work / "new" / name, place / name)
        if place != target:
            move(place, target)
    except BaseException:
        for source, destination in reversed(done):
            if os.path.lexists(destination) and not os.path.lexists(source):
                source.parent.mkdir(parents=True, exist_ok=True)
                destination.rename(source)
        _prune(target / folder for folder in _folders_of(new))
        raise


def _listed(target: Path) -> list[str]:
    with suppress(FileNotFoundError, ValueError, KeyError, TypeError):
        return sorted({name for name in json.loads((target / LIST_FILE).read_bytes())["files"] if name != LIST_FILE})
    # The first exports had no list, and a copy may have lost it.
    card = target / patchbench.CARD_FILE
    return list(patchbench.FILES) if card.is_file() and patchbench_card.MARK.encode() in card.read_bytes() else []


def _is_plain_file(target: Path, name: object) -> bool:
    """Inside the target, by no link. The list may have been edited."""
    if not isinstance(name, str) or "\0" in name:
        return False
    return os.path.realpath(target / name) == f"{str(target).rstrip('/')}/{name}" and (target / name).is_file()


def _in_the_way(target: Path, new: list[str], old: set[str]) -> list[str]:
    taken = [name for name in new if os.path.lexists(target / name)]
    folders = {name: target / name for name in _folders_of(new)}
    taken += [name for name, path in folders.items() if path.is_symlink() or (path.exists() and not path.is_dir())]
    return [name for name in taken if name not in old]


def _holds_only(target: Path, files: set[str]) -> bool:
    ours = files | set(_folders_of(files))
    return all(path.relative_to(target).as_posix() in ours for path in target.rglob("*"))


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
