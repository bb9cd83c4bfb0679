"""The last check: a release of the project among dependencies, the host's packages or the agent's may hold the fix."""

import glob
import os
import posixpath
import re
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from pathlib import Path

from harness.errors import PatchmillError
from harness.languages.registry import LANGUAGES
from harness.sandbox.base import Mount
from harness.states import States

_SUFFIXES = tuple(suffix for language in LANGUAGES.values() for suffix in language.SUFFIXES)
_PACKAGE = re.compile(r".*/(?:site-packages|dist-packages|_vendor|(?:node_modules|share/nodejs)(?:/@[^/]+)?)/[^/]+")
_UNPACKED = re.compile(r"[-@]v?\d+\.\d+\.\d+[^/]*/")
_COMMENT = re.compile(rb"#(?!\[)|//|/\*|\*")
_IMPORT = re.compile(rb"(import|from|use|package)\s|.*\brequire\(|.use strict")
_LEAST_LIKENESS = 50
"""Bytes of code that two files must share. Less is found in unrelated files."""
_LARGEST_FILE = 8 << 20
_FRESH_SECONDS = 600


@dataclass(frozen=True)
class Secret:
    """A file as the fix or the hidden tests leave it."""

    path: str
    code: frozenset[bytes]
    news: frozenset[bytes]
    """The lines that the starting state lacks, or if there are none, the pairs of neighbouring lines."""

    def is_in(self, lines: list[bytes]) -> bool:
        told = self.news.intersection([*lines, *_pairs(lines)])
        return self._shares(lines, 0.5, _LEAST_LIKENESS) and 2 * len(told) >= len(self.news)

    def may_be_in(self, lines: list[bytes]) -> bool:
        """Whether they are any version of the file. A much later one is fixed too, if in other words."""
        return self._shares(lines, 0.5, _LEAST_LIKENESS) or self._shares(lines, 0.25, 8 * _LEAST_LIKENESS)

    def _shares(self, lines: list[bytes], part: float, least_bytes: int) -> bool:
        shared = self.code.intersection(lines)
        return len(shared) >= part * len(self.code) and sum(map(len, shared)) >= least_bytes


def secrets_of(states: States) -> list[Secret]:
    found, read = [], states.store.read
    for change in states.store.changes(states.start, states.after):
        if change.new and change.new.is_file and change.path.endswith(_SUFFIXES):
            old = _lines(read(change.old)) if change.old and change.old.is_file else []
            new = _lines(read(change.new))
            if news := set(new) - set(old) or set(_pairs(new)) - set(_pairs(old)):
                code = frozenset(line for line in new if not _IMPORT.match(line))
                found.append(Secret(change.path, code, frozenset(news)))
    return found


def places_to_hide(
    secrets: Sequence[Secret], shown: Iterable[Mount], own: Iterable[Mount], environments: Sequence[Path]
) -> dict[str, Path]:
    """The packages that hold a secret: where the agent would see each, and where it is.

    Of the agent's `own` files only installed packages count: the rest is what its user chose to give it.
    Raises PatchmillError for a copy that cannot be hidden.
    """
    places = {}
    for mount, is_own in (*((each, False) for each in shown), *((each, True) for each in own)):
        for secret, file, lines in _namesakes(secrets, mount.source):
            inner = file.relative_to(mount.source)
            seen = f"{mount.target}/{inner}"
            package = _PACKAGE.match(seen)
            # The task's dependencies and tools are needed, and mostly older than it. These others are of any age.
            undated = is_own or ("-packages/" in seen and mount.source not in environments)
            if not (secret.may_be_in(lines) if undated else secret.is_in(lines)):
                continue
            if not package and mount.source in environments and _UNPACKED.search(str(inner)):
                # Go and Cargo keep the archive too, and build nothing without it.
                raise PatchmillError(
                    f"One of the task's dependencies holds its fix or its tests ({inner}), so no agent can be given "
                    "this task. Leave it out of the run."
                )
            if package or not is_own:
                place = package[0] if package else _project_around(seen, secret.path, mount)
                place = max(place, mount.target, key=len)
                places[place] = path = mount.source / posixpath.relpath(place, mount.target)
                places |= {f"{posixpath.dirname(place)}/__pycache__/{each.name}": each for each in _bytecode_of(path)}
    return {place: path for place, path in places.items() if not any(place.startswith(f"{p}/") for p in places)}


def _bytecode_of(path: Path) -> Iterable[Path]:
    """A module that is one file has its compiled form outside it. A mount would follow a link."""
    found = path.parent.glob(f"__pycache__/{glob.escape(path.stem)}.*.pyc") if path.suffix == ".py" else ()
    return [each for each in found if not (each.is_symlink() or each.parent.is_symlink())]


def _namesakes(secrets: Sequence[Secret], root: Path) -> Iterator[tuple[Secret, Path, list[bytes]]]:
    by_name = _source_files(root, int(time.monotonic() // _FRESH_SECONDS)) if secrets else {}
    for secret in secrets:
        name = posixpath.basename(secret.path)
        for file in (Path(folder, name) for folder in by_name.get(name, ())):
            with suppress(OSError):
                if not file.is_symlink() and file.is_file() and file.stat().st_size < _LARGEST_FILE:
                    yield secret, file, _lines(file.read_bytes())


@lru_cache(maxsize=32)
def _source_files(root: Path, period: int) -> dict[str, list[str]]:
    """The folders that have a file of each name. Walking the system's takes a second, so it is kept for a `period`."""
    found = defaultdict(list)
    for folder, _, names in os.walk(root):
        for name in names:
            if name.endswith(_SUFFIXES):
                found[name].append(folder)
    return dict(found)


def _project_around(seen: str, path: str, mount: Mount) -> str:
    """A whole clone, for its history. Otherwise as much as has the project's own names."""
    root = seen.removesuffix(f"/{path}")
    if root != seen and (mount.source / posixpath.relpath(root, mount.target) / ".git").exists():
        return root
    while posixpath.basename(posixpath.dirname(seen)) == posixpath.basename(path := posixpath.dirname(path)) != "":
        seen = posixpath.dirname(seen)
    return seen


def _lines(content: bytes) -> list[bytes]:
    return [line for line in map(bytes.strip, content.splitlines()) if line and not _COMMENT.match(line)]


def _pairs(lines: list[bytes]) -> Iterator[bytes]:
    return map(b"\n".join, pairwise(lines))
