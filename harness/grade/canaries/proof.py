"""What the gold patch has shown about a task's canaries. It is kept with the environment, and goes with it."""

import json
import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Proof:
    file: Path

    @property
    def lock(self) -> Path:
        return self.file.with_suffix(".lock")

    def read(self) -> set[str] | None:
        """The names of those that work. None until the gold patch has resolved the task."""
        try:
            return set(json.loads(self.file.read_bytes()))
        except (OSError, ValueError):
            return None

    def write(self, names: Iterable[str]) -> None:
        """For the holder of `lock`."""
        draft = self.file.with_suffix(".draft")
        draft.write_text(json.dumps(sorted(names)))
        os.replace(draft, self.file)
