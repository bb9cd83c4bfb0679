"""How a statement's text moves from one revision to the next."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import accumulate

_WORD = re.compile(r"\w+|\s+|.", re.DOTALL)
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
        self._new = new
        self._kept = [piece for piece in compare(old, new) if piece.old == piece.new]

    def place_of(self, start: int, quote: str) -> int | None:
        """Where the quote is now: where it was carried to, or else wherever it still stands whole."""
        for piece in self._kept:
            moved = start - piece.old_start + piece.new_start
            if 0 <= start - piece.old_start < len(piece.old) and self._new.startswith(quote, moved):
                return moved
        return find_quote(self._new, quote)


def find_quote(text: str, quote: str) -> int | None:
    """The first place where it is not a part of a longer word."""
    before, after = (r"(?<!\w)" * quote[0].isalnum()), (r"(?!\w)" * quote[-1].isalnum())
    match = re.search(before + re.escape(quote) + after, text)
    return match.start() if match else None
