"""Rows from JSON Lines, a JSON list, or a JSON object keyed by id."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain, count
from typing import Any, TextIO

from harness.errors import PatchmillError
from harness.formats.row import ID_FIELDS, Row

_CHUNK = 1 << 20
_BETWEEN_VALUES = re.compile(r"[\s,\ufeff]*")


def json_rows(text: TextIO) -> Iterator[Row]:
    """Holds one row in memory at a time, except that an object keyed by id is read whole."""
    head = text.read(_CHUNK)
    if head.lstrip().startswith("["):
        return _Document(head, text).rows()
    head += text.readline()
    if _is_one_value_a_line(head):
        return _line_rows(chain(re.findall(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+", head), text))
    return _Document(head, text).rows()


def _is_one_value_a_line(head: str) -> bool:
    """A damaged first line must not make the rest look like one long value."""
    first, second, *_ = [*re.split(r"[\r\n]+", head.strip(), maxsplit=2), ""]
    return not first.startswith("{") or first.rstrip().endswith("}") or second.startswith("{") or not second


def _line_rows(lines: Iterable[str]) -> Iterator[Row]:
    for number, line in enumerate(lines, 1):
        # Files that were joined keep their byte-order marks.
        if content := line.strip().lstrip("\ufeff"):
            try:
                value = json.loads(content, strict=False)
            except (ValueError, RecursionError) as error:
                detail = f"{error.msg}: column {error.colno}" if isinstance(error, json.JSONDecodeError) else error
                yield Row(number, error=f"it is not valid JSON ({detail})")
            else:
                yield from _rows_in(value, number, "line")


def _rows_in(value: Any, number: int, unit: str) -> Iterator[Row]:
    if not isinstance(value, dict):
        yield Row(number, error="it is not a JSON object", unit=unit)
        return
    row = Row(number, value, unit=unit)
    if row.id or not value or not all(isinstance(inner, dict) for inner in value.values()):
        yield row
        return
    for position, (key, fields) in enumerate(value.items(), 1):
        keyed = fields if Row(position, fields).id else {**fields, ID_FIELDS[0]: key}
        yield Row(position, keyed, unit="row")


class _Document:
    """JSON that is not laid out by lines: lists, objects, or several of them one after another."""

    def __init__(self, head: str, rest: TextIO) -> None:
        self.buffer = head
        self.position = 0
        self.lines_dropped = 0
        self.rest = rest

    def rows(self) -> Iterator[Row]:
        numbers = count(1)
        in_list = False
        while sign := self._next_sign():
            if sign == ("]" if in_list else "["):
                in_list = not in_list
                self.position += 1
            else:
                yield from _rows_in(self._value(), next(numbers), "row")
        if in_list:
            raise PatchmillError("Its JSON list is never closed, so it may be cut short. Copy it again.")

    def _next_sign(self) -> str:
        while True:
            gap = _BETWEEN_VALUES.match(self.buffer, self.position)
            self.position = gap.end() if gap else self.position
            if self.position < len(self.buffer) or not self._read_more():
                return self.buffer[self.position : self.position + 1]

    def _value(self) -> Any:
        while True:
            try:
                value, self.position = json.JSONDecoder(strict=False).raw_decode(self.buffer, self.position)
            except json.JSONDecodeError as error:
                line = self.lines_dropped + error.lineno
                if not self._read_more():
                    raise PatchmillError(f"Line {line} is not valid JSON ({error.msg}). Mend it.") from error
            except (ValueError, RecursionError) as error:
                raise PatchmillError(f"Its JSON cannot be read ({error}). Mend it.") from error
            else:
                return value

    def _read_more(self) -> bool:
        # Doubling keeps the repeated attempts on one long value linear in all.
        more = self.rest.read(max(_CHUNK, len(self.buffer) - self.position))
        self.lines_dropped += self.buffer.count("\n", 0, self.position)
        self.buffer, self.position = self.buffer[self.position :] + more, 0
        return bool(more)
