"""Rows from JSON Lines, a JSON list, or a JSON object keyed by id."""

import json
import re
from collections.abc import Iterator
from itertools import count
from typing import Any, TextIO

from harness.errors import PatchmillError
from harness.formats.lines import Lines
from harness.formats.row import ID_FIELDS, MODEL_PATCH_FIELDS, STATEMENT_FIELDS, Row, check_skipped, too_large

_CHUNK = 1 << 20
_BETWEEN_VALUES = re.compile(r"[\s,\ufeff]*")
_KEY = re.compile(r'("(?:[^"\\]|\\.){0,2000}")\s*:\s*')
_KEYED = re.compile(r"\s*\{\s*" + _KEY.pattern + r"\{")
_OPENING = re.compile(r'\{\s{0,200}"[^"\\]{1,200}"')
_LONGEST_OPENING = 1000
# A line such as `[INFO] Saved.` above JSON Lines opens no list.
_BRACKETED_LINE = re.compile(r"\s*\[[^{\r\n]*[^{\[,\s][ \t]*[\r\n]+\{")
_IN_STRING = re.compile(r'(?:[^"\\]++|\\.)*+', re.DOTALL)
_UP_TO_BRACKET = re.compile(r'(?:[^"\[\]{}]++|"(?:[^"\\]++|\\.)*+")*+', re.DOTALL)
_DECODER = json.JSONDecoder(strict=False)


def json_rows(text: TextIO, limit: int) -> Iterator[Row]:
    """Holds little more than `limit` characters in memory."""
    head = text.read(_CHUNK)
    if head.lstrip().startswith("[") and not _BRACKETED_LINE.match(head[:_LONGEST_OPENING]):
        return _Document(head, text, limit).rows()
    head += text.readline(limit)
    first, second, *_ = [*re.split(r"[\r\n]+", head.strip(), maxsplit=2), ""]
    # A damaged first line must not make the rest look like one long value.
    by_lines = not first.startswith("{") or first.rstrip().endswith("}") or second.startswith("{") or not second
    if by_lines and not (len(first) > limit and _is_keyed(first, 0)):
        return _line_rows(Lines(text, limit, head), limit)
    return _Document(head, text, limit).rows()


def _is_keyed(text: str, start: int) -> bool:
    """Whether an object that cannot be read whole opens like one that is keyed by id."""
    opening = _KEYED.match(text, start)
    return opening is not None and opening[1] not in ('"base"', '"meta"', '"adapter"', '"runtime"', '"install_config"')


def _line_rows(lines: Lines, limit: int) -> Iterator[Row]:
    for line in lines:
        if len(line) > limit:
            start, size = lines.number, len(line)
            while line and not line.endswith(("\n", "\r")):
                size += len(line := next(lines, ""))
                check_skipped(size, limit, f"Line {start}")
            yield Row(start, error=too_large(limit))
        # Files that were joined keep their byte-order marks.
        elif content := line.strip().lstrip("\ufeff"):
            try:
                value = _DECODER.decode(content)
            except (ValueError, RecursionError) as error:
                detail = f"{error.msg}: column {error.colno}" if isinstance(error, json.JSONDecodeError) else error
                yield Row(lines.number, error=f"it is not valid JSON ({detail})")
            else:
                yield from _rows_in(value, lines.number, "line")


def _rows_in(value: Any, number: int, unit: str) -> Iterator[Row]:
    if not isinstance(value, dict):
        yield Row(number, error="it is not a JSON object", unit=unit)
        return
    row = Row(number, value, unit=unit)
    is_mostly_objects = 2 * sum(isinstance(inner, dict) for inner in value.values()) >= len(value) > 0
    if row.id or row.has(*STATEMENT_FIELDS, *MODEL_PATCH_FIELDS) or not is_mostly_objects:
        yield row
        return
    for position, (key, fields) in enumerate(value.items(), 1):
        yield _keyed_row(position, key, fields)


def _keyed_row(position: int, key: str, fields: Any) -> Row:
    if not isinstance(fields, dict):
        return Row(position, error="it is not a JSON object", unit="row")
    return Row(position, fields if Row(position, fields).id else {**fields, ID_FIELDS[0]: key}, unit="row")


class _TooLargeError(Exception):
    """The value at the position is."""


class _InvalidError(PatchmillError):
    """The value at the position is."""

    def __init__(self, line: int, cause: object) -> None:
        super().__init__(f"Line {line} is not valid JSON ({cause}). Mend it.")
        self.reason = f"it is not valid JSON ({cause}: line {line})"


class _Document:
    """JSON that is not laid out by lines: lists, objects, or several of them one after another."""

    def __init__(self, head: str, rest: TextIO, limit: int) -> None:
        self.buffer = head
        self.position = 0
        self.lines_dropped = 0
        self.rest = rest
        self.limit = limit
        self.opening = ""
        """The first row up to the end of its first key, by which the row after a damaged one is found."""

    def rows(self) -> Iterator[Row]:
        numbers = count(1)
        in_list = False
        while sign := self._next_sign():
            if sign == ("]" if in_list else "["):
                in_list = not in_list
                self.position += 1
                continue
            number = next(numbers)
            try:
                yield from _rows_in(self._value(), number, "row")
            except (_TooLargeError, _InvalidError) as fault:
                if not in_list and _is_keyed(self.buffer, self.position):
                    self.opening = ""
                    yield from self._members()
                else:
                    yield self._refused(number, fault)
        if in_list:
            raise PatchmillError("Its JSON list is never closed, so it may be cut short. Copy it again.")

    def _members(self) -> Iterator[Row]:
        self.position += 1
        for number in count(1):
            if self._next_sign() == "}":
                self.position += 1
                return
            if len(self.buffer) - self.position < _CHUNK // 16:
                self._read_more()
            if not (key := _KEY.match(self.buffer, self.position)):
                raise PatchmillError(f"Its JSON is not valid after row {number - 1}, or is cut short. Mend it.")
            name = self._value()
            self.position += len(key[0]) - len(key[1])
            try:
                yield _keyed_row(number, name, self._value())
            except (_TooLargeError, _InvalidError) as fault:
                yield self._refused(number, fault, r'"[^"\\]{0,300}"\s{0,9}:\s{0,200}')

    def _refused(self, number: int, fault: _TooLargeError | _InvalidError, key: str = "") -> Row:
        """Moves to the next row. Quotes and brackets cannot be trusted in a damaged one, but rows open alike."""
        if isinstance(fault, _TooLargeError):
            return self._skipped(number)
        next_row = re.compile(key + re.escape(self.opening))
        self.position += 1
        while self.opening:
            if found := next_row.search(self.buffer, self.position):
                self.position = found.start()
                return Row(number, error=fault.reason, unit="row")
            self.position = max(self.position, len(self.buffer) - _LONGEST_OPENING)
            if not self._read_more():
                break
        raise fault

    def _next_sign(self) -> str:
        while True:
            gap = _BETWEEN_VALUES.match(self.buffer, self.position)
            self.position = gap.end() if gap else self.position
            if self.position < len(self.buffer) or not self._read_more():
                return self.buffer[self.position : self.position + 1]

    def _value(self) -> Any:
        while True:
            if not self.opening and (opening := _OPENING.match(self.buffer, self.position)):
                self.opening = opening[0]
            try:
                value, end = _DECODER.raw_decode(self.buffer, self.position)
            except json.JSONDecodeError as error:
                line = self.lines_dropped + error.lineno
                # Only a fault at the end of what has been read can be the buffer's doing.
                may_go_on = error.msg.startswith("Unterminated") or error.pos > len(self.buffer) - 20
                if may_go_on and len(self.buffer) - self.position > self.limit:
                    raise _TooLargeError from None
                if not (may_go_on and self._read_more()):
                    raise _InvalidError(line, error.msg) from error
            except (ValueError, RecursionError) as error:
                line = self.lines_dropped + self.buffer.count("\n", 0, self.position) + 1
                raise _InvalidError(line, error) from error
            else:
                if end - self.position > self.limit:
                    raise _TooLargeError
                self.position = end
                return value

    def _skipped(self, number: int) -> Row:
        """Passes over a value by its brackets and quotes, without keeping it."""
        depth = size = 0
        in_string = False
        while True:
            sign = self.buffer[self.position : self.position + 1]
            if sign in ("", "\\"):
                check_skipped(size, self.limit, f"Row {number}")
                if not self._read_more() or (sign and not in_string):
                    raise PatchmillError(f"Row {number} is cut short or not valid JSON. Mend it.")
            else:
                in_string ^= sign == '"'
                depth += (sign in "[{") - (sign in "]}")
                self.position += 1
                if not (depth or in_string):
                    return Row(number, error=too_large(self.limit), unit="row")
            passed = (_IN_STRING if in_string else _UP_TO_BRACKET).match(self.buffer, self.position)
            length = passed.end() - self.position if passed else 0
            self.position, size = self.position + length, size + length + 1

    def _read_more(self) -> bool:
        # Doubling keeps the repeated attempts on one long value linear in all.
        more = self.rest.read(max(_CHUNK, min(len(self.buffer) - self.position, self.limit // 2)))
        self.lines_dropped += self.buffer.count("\n", 0, self.position)
        self.buffer, self.position = self.buffer[self.position :] + more, 0
        return bool(more)
