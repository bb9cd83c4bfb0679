"""Grades of gold patches that were run for another patch's sake, so that the caller's control needs no second run."""

import threading
import time

from harness.records import Grade


class Recent:
    def __init__(self) -> None:
        self._until: dict[str, float] = {}
        self._grades: dict[str, Grade] = {}
        self._guard = threading.Lock()

    def keep(self, key: str, grade: Grade, seconds: float) -> None:
        with self._guard:
            self._until[key], self._grades[key] = time.monotonic() + seconds, grade

    def has(self, key: str) -> bool:
        """Also once it has been taken."""
        with self._guard:
            for old in [each for each, until in self._until.items() if until < time.monotonic()]:
                del self._until[old]
                self._grades.pop(old, None)
            return key in self._until

    def take(self, key: str) -> Grade | None:
        """Once only: a later control is a run of its own."""
        return self._grades.pop(key, None) if self.has(key) else None


RECENT = Recent()
