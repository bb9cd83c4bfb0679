"""Reads unified diffs, from git or from `diff -u`, for display and analysis. Applying them is git's job."""

import codecs
import re
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby
from typing import Literal

Kind = Literal["context", "added", "removed"]

_OPPOSITE: dict[Kind, Kind] = {"context": "context", "added": "removed", "removed": "added"}
_HUNK_HEADER = re.compile(rb"@@ -(\d{1,10})(?:,(\d{1,10}))? \+(\d{1,10})(?:,(\d{1,10}))? @@ ?(.*)")
_QUOTED = rb'"(?:[^"\\]|\\.)*"'
_ESCAPE = re.compile(rb'\\(?:[0-3][0-7]{2}|[abtnvfr"\\])')
_BINARY_NOTICE = re.compile(rb"Binary files (.+) and (.+) differ")
# `diff -N` has no /dev/null: it dates the missing side at the epoch, in local time.
_EPOCH = re.compile(rb"\t(?:1970-01-01|1969-12-31) \d\d:\d\d:00(?:\.0+)? [-+]\d{4}$")


@dataclass(frozen=True)
class Line:
    kind: Kind
    text: str
    old_number: int | None
    new_number: int | None


@dataclass(frozen=True)
class Hunk:
    old_start: int
    new_start: int
    heading: str
    lines: tuple[Line, ...]


@dataclass(frozen=True)
class FileDiff:
    """The change to one file. `old_path` is None for a new file, and `new_path` for a deleted one."""

    old_path: str | None
    new_path: str | None
    binary: bool = False
    old_mode: str | None = None
    new_mode: str | None = None
    hunks: tuple[Hunk, ...] = ()

    @property
    def path(self) -> str:
        return self.new_path or self.old_path or ""

    @property
    def added(self) -> int:
        return sum(line.kind == "added" for hunk in self.hunks for line in hunk.lines)

    @property
    def removed(self) -> int:
        return sum(line.kind == "removed" for hunk in self.hunks for line in hunk.lines)


@dataclass(frozen=True)
class Edit:
    """Changed lines with no context between them."""

    after: int
    """The number of the old line just above. 0 at the top of the file."""
    lines: tuple[Line, ...]

    @property
    def old_numbers(self) -> list[int]:
        """The removed lines or, where there are none, the two that the new ones go between."""
        return [line.old_number for line in self.lines if line.old_number] or [self.after, self.after + 1]


def edits(diff: FileDiff) -> Iterator[Edit]:
    for hunk in diff.hunks:
        # A hunk with no old lines starts at the line above it.
        after = hunk.old_start - any(line.old_number for line in hunk.lines)
        for is_context, group in groupby(hunk.lines, key=lambda line: line.kind == "context"):
            lines = tuple(group)
            if not is_context:
                yield Edit(after, lines)
            after += sum(line.kind != "added" for line in lines)


def reverse(diff: FileDiff) -> FileDiff:
    """The change that undoes this one."""

    def undo(line: Line) -> Line:
        return Line(_OPPOSITE[line.kind], line.text, line.new_number, line.old_number)

    hunks = (Hunk(h.new_start, h.old_start, h.heading, tuple(map(undo, h.lines))) for h in diff.hunks)
    return FileDiff(diff.new_path, diff.old_path, diff.binary, diff.new_mode, diff.old_mode, tuple(hunks))


def parse(patch: bytes) -> list[FileDiff]:
    """The files that the patch changes, in its order. Text that is not part of a diff is skipped."""
    lines = deque(line.removesuffix(b"\r") for line in patch.removesuffix(b"\n").split(b"\n"))
    files = []
    while lines:
        if lines[0].startswith(b"diff --git "):
            header = _git_header(lines)
        elif _at_file_names(lines):
            header = _Header(_without_prefixes(_file_name(lines.popleft()), _file_name(lines.popleft())))
        elif notice := _BINARY_NOTICE.fullmatch(lines.popleft()):
            header = _Header(_without_prefixes(_path(notice[1]), _path(notice[2])), binary=True)
        else:
            continue
        hunks = tuple(_hunks(lines))
        if any(header.paths):
            files.append(FileDiff(*header.paths, header.binary, header.modes[0], header.modes[1], hunks))
    return files


@dataclass
class _Header:
    paths: tuple[str | None, str | None]
    binary: bool = False
    modes: list[str | None] = field(default_factory=lambda: [None, None])


def _git_header(lines: deque[bytes]) -> _Header:
    old, new = _without_prefixes(*_git_names(lines.popleft().removeprefix(b"diff --git ")))
    header = _Header((old, new))
    moved = False
    while lines:
        line = lines[0]
        last_word = line.rpartition(b" ")[2].decode(errors="replace")
        if line.startswith(b"old mode "):
            header.modes[0] = last_word
        elif line.startswith(b"new mode "):
            header.modes[1] = last_word
        elif line.startswith(b"deleted file mode "):
            header.modes[0], new = last_word, None
        elif line.startswith(b"new file mode "):
            header.modes[1], old = last_word, None
        elif line.startswith((b"rename from ", b"copy from ")):
            old, moved = _path(line.split(b" ", 2)[2]), True
        elif line.startswith((b"rename to ", b"copy to ")):
            new, moved = _path(line.split(b" ", 2)[2]), True
        elif line.startswith(b"index "):
            if line.count(b" ") == 2:
                header.modes = [last_word, last_word]
        elif line.startswith((b"GIT binary patch", b"Binary files ")):
            header.binary = True
        elif not line.startswith((b"similarity index ", b"dissimilarity index ")):
            break
        lines.popleft()
    if _at_file_names(lines):
        names = _file_name(lines.popleft()), _file_name(lines.popleft())
        if not moved and not (old or new):
            old, new = _without_prefixes(*names)
        old, new = (old if names[0] else None), (new if names[1] else None)
    header.paths = (old, new)
    return header


def _git_names(names: bytes) -> tuple[str | None, str | None]:
    """Git leaves spaces unquoted here, so the split rests on both names being the same."""
    if quoted := re.fullmatch(rb"(%s) (.+)" % _QUOTED, names) or re.fullmatch(rb'([^"]+) (".+")', names):
        return _path(quoted[1]), _path(quoted[2])
    middle = len(names) // 2
    old, new = names[:middle], names[middle + 1 :]
    if names[middle : middle + 1] == b" " and old.partition(b"/")[2] == new.partition(b"/")[2]:
        return _path(old), _path(new)
    old, separator, new = names.partition(b" b/")
    return (_path(old), _path(b"b/" + new)) if separator else (None, None)


def _at_file_names(lines: deque[bytes]) -> bool:
    return len(lines) > 1 and lines[0].startswith(b"--- ") and lines[1].startswith(b"+++ ")


def _file_name(line: bytes) -> str | None:
    return None if _EPOCH.search(line) else _path(line[4:].partition(b"\t")[0])


def _path(name: bytes) -> str | None:
    if re.fullmatch(_QUOTED, name):
        name = _ESCAPE.sub(lambda m: codecs.decode(m[0], "unicode_escape").encode("latin-1"), name[1:-1])
    return None if name in (b"", b"/dev/null") else name.decode(errors="surrogateescape")


def _without_prefixes(old: str | None, new: str | None) -> tuple[str | None, str | None]:
    """Drops the folders that stand for the two sides: a/ and b/, or any two that lead to the same path."""
    old_rest, new_rest = (old or "").partition("/")[2], (new or "").partition("/")[2]
    usual = (old is None or old.startswith("a/")) and (new is None or new.startswith("b/"))
    if usual or (old != new and old_rest and old_rest == new_rest):
        return old_rest or None, new_rest or None
    return old, new


def _hunks(lines: deque[bytes]) -> list[Hunk]:
    hunks = []
    while lines and (header := _HUNK_HEADER.match(lines[0])):
        lines.popleft()
        old_start, old_count, new_start, new_count = (int(number or 1) for number in header.groups()[:4])
        body = _body(lines, range(old_start, old_start + old_count), range(new_start, new_start + new_count))
        hunks.append(Hunk(old_start, new_start, header[5].decode(errors="replace"), body))
        while lines and (not lines[0] or lines[0].startswith(b"\\")):
            lines.popleft()
    return hunks


def _body(lines: deque[bytes], old_range: range, new_range: range) -> tuple[Line, ...]:
    """Only the header's counts tell a removed line that starts with "-- " from the next file's name."""
    body = []
    old, new = old_range.start, new_range.start
    while lines and (old in old_range or new in new_range):
        mark, text = lines[0][:1], lines[0][1:].decode(errors="replace")
        if mark == b"+":
            body.append(Line("added", text, None, new))
            new += 1
        elif mark == b"-":
            body.append(Line("removed", text, old, None))
            old += 1
        elif mark in (b" ", b""):  # Editors and mailers strip the space from an empty context line.
            body.append(Line("context", text, old, new))
            old, new = old + 1, new + 1
        elif mark != b"\\":
            break
        lines.popleft()
    return tuple(body)
