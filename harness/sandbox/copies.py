"""Throwaway and layered mounts where there are no overlays."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from harness.locking import remove_tree
from harness.space import distrust_if_full


@contextmanager
def restored_afterwards(folder: Path) -> Iterator[None]:
    """Swaps a copy in for the folder, so that paths recorded by its build stay true."""
    aside = Path(tempfile.mkdtemp(prefix="original-", dir=folder.parent))
    original = folder.rename(aside / folder.name)
    try:
        shutil.copytree(original, folder, symlinks=True, ignore=_special_files)
        yield
        distrust_if_full(folder.parent)  # Removing the copy would hide it.
    finally:
        remove_tree(folder)
        original.rename(folder)
        aside.rmdir()


def copy_beneath(seed: Path, folder: Path) -> None:
    """Gives what `Mount.beneath` would show: the folder's own files win, and no link is followed."""
    for entry in seed.iterdir():
        target = folder / entry.name
        is_folder = entry.is_dir() and not entry.is_symlink()
        if os.path.lexists(target):
            if is_folder and target.is_dir() and not target.is_symlink():
                copy_beneath(entry, target)
        elif is_folder:
            shutil.copytree(entry, target, symlinks=True, ignore=_special_files)
        elif entry.is_symlink() or entry.is_file():
            shutil.copy2(entry, target, follow_symlinks=False)


def _special_files(parent: str, names: list[str]) -> list[str]:
    paths = (Path(parent, name) for name in names)
    return [path.name for path in paths if not (path.is_symlink() or path.is_file() or path.is_dir())]
