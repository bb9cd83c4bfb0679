"""Keeping a fetch within a size."""

import os
from contextlib import suppress
from pathlib import Path

from harness import wording
from harness.errors import PatchmillError


class TooLargeError(PatchmillError):
    """A fetch would take a mirror over its limit."""


class Growth:
    """Of a folder of git objects from now on. Use it under the mirror's lock."""

    def __init__(self, folder: Path, largest: int) -> None:
        self._folder, self._largest = folder, largest
        self._before = self._sizes()

    def check(self) -> None:
        """A mirror that was over the limit already may still learn that nothing is new."""
        if sum(self._sizes().values()) > max(self._largest, sum(self._before.values())):
            raise TooLargeError(
                f"The repository is over the limit of {wording.size(self._largest)}, so fetching it was stopped. "
                "Give a shallow clone, or have an admin raise PATCHMILL_REPOSITORY_LIMIT."
            )

    def undo(self) -> None:
        for path in self._sizes().keys() - self._before.keys():
            Path(path).unlink(missing_ok=True)

    def _sizes(self) -> dict[str, int]:
        sizes = {}
        for folder, _, names in os.walk(self._folder):
            for path in (os.path.join(folder, name) for name in names):
                with suppress(FileNotFoundError):  # git has just renamed it.
                    sizes[path] = os.path.getsize(path)
        return sizes
