"""Two logs side by side, with what differs marked."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import islice, zip_longest

MOST_ROWS = 400
_MOST_LINES = 1500
_LONGEST_LINE = 600
_CONTEXT = 4
_NOISE = re.compile(r"\d+(\.\d+)? ?(ms|s|sec|seconds)\b|0x[0-9a-f]{6,}|\d\d:\d\d:\d\d[.\d]*")
_WORDS = re.compile(r"\w+|\s+|.")


@dataclass(frozen=True)
class Part:
    text: str
    marked: bool = False


@dataclass(frozen=True)
class Row:
    passing: tuple[Part, ...] | None = None
    failing: tuple[Part, ...] | None = None
    differs: bool = False
    note: str = ""
    """Stands for lines that are not shown."""


def compare(passing: str, failing: str) -> list[Row]:
    """Lines that differ only in durations, times or addresses count as the same."""
    rows = list(islice(_rows(passing.splitlines(), failing.splitlines()), MOST_ROWS + 1))
    return rows if len(rows) <= MOST_ROWS else [*rows[:MOST_ROWS], Row(note="More differences are left out.")]


def _rows(left: list[str], right: list[str]) -> Iterator[Row]:
    if max(len(left), len(right)) > _MOST_LINES:
        yield Row(note=f"Only the last {_MOST_LINES:,} lines of each log are compared.")
    left, right = ([line[:_LONGEST_LINE] for line in lines[-_MOST_LINES:]] for lines in (left, right))
    quiet = [[_NOISE.sub("", line) for line in lines] for lines in (left, right)]
    for kind, a, a_end, b, b_end in SequenceMatcher(None, quiet[0], quiet[1]).get_opcodes():
        if kind != "equal":
            yield from (_differing(old, new) for old, new in zip_longest(left[a:a_end], right[b:b_end]))
            continue
        same = [Row((Part(old),), (Part(new),)) for old, new in zip(left[a:a_end], right[b:b_end], strict=True)]
        if (hidden := len(same) - 2 * _CONTEXT) > 2:
            same[_CONTEXT:-_CONTEXT] = [Row(note=f"{hidden:,} lines are the same.")]
        yield from same


def _differing(old: str | None, new: str | None) -> Row:
    if old is not None and new is not None:
        first, second = _WORDS.findall(old), _WORDS.findall(new)
        matcher = SequenceMatcher(None, first, second)
        if matcher.ratio() > 0.4:
            edits = matcher.get_opcodes()
            passing = tuple(_part(first[a:end], kind) for kind, a, end, _, _ in edits if a < end)
            return Row(passing, tuple(_part(second[b:end], kind) for kind, _, _, b, end in edits if b < end), True)
    return Row(None if old is None else (Part(old),), None if new is None else (Part(new),), True)


def _part(words: Sequence[str], kind: str) -> Part:
    return Part("".join(words), kind != "equal")
