"""Manifests hold both sides: test dependencies and runner settings belong to the tests, the rest to the fix."""

import posixpath
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from harness.git import hunks


@dataclass(frozen=True)
class Reading:
    product: object
    """All that is not about the tests."""
    whole: object
    runner: object
    """What steers the test runner."""


@dataclass(frozen=True)
class Manifests:
    """Provides the three members of `Language` that are about shared files."""

    readers: Mapping[str, Callable[[bytes], Reading | None]]
    """By file name. A reader gives None for content that does not parse."""

    def is_shared(self, path: str) -> bool:
        return posixpath.basename(path) in self.readers

    def divide(self, path: str, old: bytes, new: bytes) -> tuple[bytes, bytes]:
        read = self.readers[posixpath.basename(path)]
        original = read(old)

        def only_tests(content: bytes) -> bool:
            reading = read(content)
            return bool(original and reading and reading.product == original.product and reading != original)

        if only_tests(new):
            return new, old
        tests, fix = hunks.divide(old, new, only_tests)
        return (tests, fix) if only_tests(tests) and read(fix) else (old, new)

    def without_tampering(self, path: str, content: bytes, before: bytes, after: bytes) -> bytes:
        read = self.readers[posixpath.basename(path)]

        def settings(text: bytes) -> object:
            reading = read(text)
            return reading.runner if reading else None

        allowed = (settings(before), settings(after))
        if settings(content) in allowed:
            return content
        harmless, _ = hunks.divide(before, content, lambda edited: settings(edited) in allowed)
        return harmless if settings(harmless) in allowed else before
