"""Throwaway mounts where there are no overlays."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from harness.locking import remove_tree


@contextmanager
def restored_afterwards(folder: Path) -> Iterator[None]:
    """Swaps a copy in for the folder, so that paths recorded by its build stay true."""
    aside = Path(tempfile.mkdtemp(prefix="original-", dir=folder.parent))
    original = folder.rename(aside / folder.name)
    try:
        shutil.copytree(original, folder, symlinks=True, ignore=_special_files)
        yield
    finally:
        remove_tree(folder)
        original.rename(folder)
        aside.rmdir()


def _special_files(parent: str, names: list[str]) -> list[str]:
    paths = (Path(parent, name) for name in names)
    return [path.name for path in paths if not (path.is_symlink() or path.is_file() or path.is_dir())]
