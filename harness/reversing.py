"""The patch that undoes another, as text that git applies. `diffs.reverse` is the same for display."""

import re
from collections import deque
from collections.abc import Iterator

from harness import diffs

_HUNK = re.compile(rb"@@ -(\d{1,10}(?:,(\d{1,10}))?) \+(\d{1,10}(?:,(\d{1,10}))?) @@(.*)", re.DOTALL)
_INDEX = re.compile(rb"^index (\w+)\.\.(\w+)")
_GIT_NAMES = re.compile(rb'diff --git ("?a/.*?) ("?b/.*?)(\r?\n)', re.DOTALL)
_PAIRS = {b"--- ": b"+++ ", b"old mode ": b"new mode ", b"rename from ": b"rename to "}
_CREATED, _DELETED = b"new file mode ", b"deleted file mode "


def reversed_patch(patch: bytes) -> bytes:
    """Raises ValueError for what cannot be undone without the files: a copy, or half of a binary patch."""
    lines = deque(re.findall(rb"[^\n]*\n", patch if patch.endswith(b"\n") or not patch else patch + b"\n"))
    sections: list[list[bytes]] = [[]]
    in_header = False
    while lines:
        line = lines.popleft()
        if line.startswith(b"diff --git ") or (line.startswith(b"--- ") and not in_header):
            sections.append([])
            in_header = True
        if hunk := _HUNK.fullmatch(line):
            in_header = False
            sections[-1].append(b"@@ -%s +%s @@%s" % (hunk[3], hunk[1], hunk[5]))
            sections[-1] += _body(lines, int(hunk[2] or 1), int(hunk[4] or 1))
        else:
            sections[-1] += _header(line, lines)
    preface, *files = map(b"".join, sections)
    paths = [file.path for file in diffs.parse(patch)]
    # Where a file comes twice, the later section is against the result of the earlier.
    return preface + b"".join(files if len(set(paths)) == len(paths) else reversed(files))


def _header(line: bytes, rest: deque[bytes]) -> list[bytes]:
    for first, second in _PAIRS.items():
        if line.startswith(first) and rest and rest[0].startswith(second):
            old, new = line.removeprefix(first), rest.popleft().removeprefix(second)
            if first == b"--- ":
                old, new = _on_side(old, b"a", b"b"), _on_side(new, b"b", b"a")
            return [first + new, second + old]
    if names := _GIT_NAMES.fullmatch(line):
        is_moved = any(rest[at].startswith(b"rename from ") for at in range(min(4, len(rest))))
        old, new = _on_side(names[1], b"a", b"b"), _on_side(names[2], b"b", b"a")
        return [b"diff --git %s %s%s" % (new, old, names[3]) if is_moved else line]
    if line.startswith(_CREATED):
        return [_DELETED + line.removeprefix(_CREATED)]
    if line.startswith(_DELETED):
        return [_CREATED + line.removeprefix(_DELETED)]
    if line.startswith(b"copy from "):
        raise ValueError("it copies a file")
    if line.startswith(b"GIT binary patch"):
        forward, backward = _binary_half(rest), _binary_half(rest)
        return [line, *backward, *forward]
    return [_INDEX.sub(rb"index \2..\1", line)]


def _on_side(name: bytes, was: bytes, side: bytes) -> bytes:
    return re.sub(rb'^("?)%s/' % was, rb"\g<1>%s/" % side, name)


def _binary_half(lines: deque[bytes]) -> list[bytes]:
    if not (lines and lines[0].startswith((b"literal ", b"delta "))):
        raise ValueError("its binary part goes one way only")
    half = []
    while lines and (line := lines.popleft()).strip():
        half.append(line)
    return [*half, b"\n"]


def _body(lines: deque[bytes], old: int, new: int) -> Iterator[bytes]:
    """Removed lines come before added ones, as git writes them."""
    added: list[bytes] = []
    while lines and (old > 0 or new > 0) and lines[0][:1] in b"+- \r\n":
        line = lines.popleft()
        mark = line[:1]
        if lines and lines[0].startswith(b"\\"):
            line += lines.popleft()
        old, new = old - (mark != b"+"), new - (mark != b"-")
        if mark == b"-":
            added.append(b"+" + line[1:])
        elif mark == b"+":
            yield b"-" + line[1:]
        else:
            yield from (*added, line)
            added = []
    yield from added
