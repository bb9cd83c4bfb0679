"""The lines of a text, in pieces of a bounded size."""

import re
from typing import TextIO

_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")


class Lines:
    """A piece longer than `limit` may be only the start of its line. `head` is what has been read already."""

    def __init__(self, text: TextIO, limit: int, head: str = "") -> None:
        self._text, self._limit = text, limit
        self._head = _LINE.findall(head)[::-1]
        self._last = "\n"
        self.number = 0
        """Of the line that the latest piece is in."""

    def __iter__(self) -> "Lines":
        return self

    def __next__(self) -> str:
        piece = self._head.pop() if self._head else self._text.readline(self._limit + 1)
        if not piece:
            raise StopIteration
        # A piece can end between the two halves of a CRLF.
        self.number += self._last == "\n" or (self._last == "\r" and piece != "\n")
        self._last = piece[-1]
        return piece

    def put_back(self, pieces: list[str], number: int) -> None:
        """They are the latest that were read, and follow line `number`."""
        self._head += reversed(pieces)
        self.number, self._last = number, "\n"
