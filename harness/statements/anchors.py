"""How a statement's text moves from one revision to the next."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import accumulate

_WORD = re.compile(r"\w+|\s+|.", re.DOTALL)
_SENTENCE_END = re.compile(r"[.!?](?:\s|\Z)|\n\s*\n")
_MOST_WORDS = 6000
"""Above this, lines are compared, as the time can grow with the square."""


@dataclass(frozen=True)
class Piece:
    old: str
    new: str
    old_start: int
    new_start: int


def compare(old: str, new: str) -> Iterator[Piece]:
    """Both texts whole, in pieces that are the same or differ."""
    before, after = _WORD.findall(old), _WORD.findall(new)
    if max(len(before), len(after)) > _MOST_WORDS:
        before, after = old.splitlines(keepends=True), new.splitlines(keepends=True)
    old_at, new_at = ([0, *accumulate(map(len, words))] for words in (before, after))
    for _, old_from, old_to, new_from, new_to in SequenceMatcher(None, before, after).get_opcodes():
        start, other = old_at[old_from], new_at[new_from]
        yield Piece(old[start : old_at[old_to]], new[other : new_at[new_to]], start, other)


class Move:
    def __init__(self, old: str, new: str) -> None:
        self._old, self._new = old, new
        self._kept = [piece for piece in compare(old, new) if piece.old == piece.new]

    def follow(self, start: int, end: int) -> tuple[int, int] | None:
        """Where the span was carried to, if most of it is left; else wherever its text still stands whole."""
        parts = [
            (max(start, piece.old_start) + shift, min(end, piece.old_start + len(piece.old)) + shift)
            for piece in self._kept
            for shift in [piece.new_start - piece.old_start]
        ]
        parts = [part for part in parts if part[0] < part[1] and self._new[slice(*part)].strip()]
        quote = self._old[start:end]
        left = sum(_weight(self._new[first:stop]) for first, stop in parts)
        if left < _weight(quote) and (whole := find_quote(self._new, quote)):
            return whole
        return (parts[0][0], parts[-1][1]) if left * 2 > _weight(quote) else None

    def keeps_sentence(self, old: tuple[int, int], new: tuple[int, int]) -> bool:
        return _sentence(self._old, *old) == _sentence(self._new, *new)


def _weight(text: str) -> int:
    return len("".join(text.split()))


def _sentence(text: str, start: int, end: int) -> list[str]:
    before, after = _SENTENCE_END.split(text[max(0, start - 500) : start]), _SENTENCE_END.split(text[end : end + 500])
    return (before[-1] + text[start:end] + after[0]).split()


def find_quote(text: str, quote: str) -> tuple[int, int] | None:
    """The first place where it is not a part of a longer word."""
    before, after = (r"(?<!\w)" * quote[0].isalnum()), (r"(?!\w)" * quote[-1].isalnum())
    match = re.search(before + re.escape(quote) + after, text)
    return match.span() if match else None
