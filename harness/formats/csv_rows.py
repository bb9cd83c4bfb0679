"""Rows from a table as a spreadsheet saves it: any usual separator, and perhaps titles above the header."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import TextIO

from harness.errors import PatchmillError
from harness.formats.lines import Lines
from harness.formats.row import (
    ID_FIELDS,
    MODEL_PATCH_FIELDS,
    STATEMENT_FIELDS,
    Row,
    check_skipped,
    plain_name,
    too_large,
)

_SEPARATORS = ",;\t|"
_MAX_TITLE_LINES = 30
_HEAD = 1 << 18
_CONVERTED_PATCH = re.compile(r"(diff --git |--- [^\n]*\r\n\+\+\+ )[^\n]*\r\n")
_LONGEST_CELL = 2**31 - 1
_MOST_READINGS = 16
_KNOWN_COLUMNS = (*ID_FIELDS, *STATEMENT_FIELDS, *MODEL_PATCH_FIELDS, "commit", "sha", "fix_commit")


class _TooLargeError(Exception):
    """The row has been passed over."""


class _Feed:
    """Lines for the CSV reader, which would hold a row of any size."""

    def __init__(self, lines: Lines, limit: int) -> None:
        self.lines, self.limit = lines, limit
        self.size = self.quotes = self.first_line = 0
        self._row: list[str] = []
        self._taken = self._put_back = self._furthest = 0

    def start_row(self) -> None:
        self.size, self.quotes, self._row = 0, 0, []

    def unread_row(self) -> None:
        self.lines.put_back(self._row, self.first_line - 1)

    def rewind(self) -> bool:
        """To the row's second line, as an open quote takes in later rows. Not for ever, which would be quadratic."""
        self._furthest = max(self._furthest, self._taken - self._put_back)
        self._put_back += self.size - len(self._row[0])
        self.lines.put_back(self._row[1:], self.first_line)
        return self._put_back <= _MOST_READINGS * self._furthest

    def __iter__(self) -> "_Feed":
        return self

    def __next__(self) -> str:
        line = self._counted(next(self.lines))
        if self.size <= self.limit:
            self._row.append(line)
            return line
        while line and (self.quotes % 2 or not line.endswith(("\n", "\r"))):
            line = self._counted(next(self.lines, ""))
            check_skipped(self.size, self.limit, f"The row at line {self.first_line}")
        raise _TooLargeError

    def _counted(self, line: str) -> str:
        if not self.size:
            self.first_line = self.lines.number
        self._taken += len(line)
        self.size, self.quotes = self.size + len(line), self.quotes + line.count('"')
        return line


def csv_rows(text: TextIO, limit: int) -> Iterator[Row]:
    head = text.read(_HEAD) + text.readline(limit + 1)
    top = list(islice(io.StringIO(head[:_HEAD], newline=""), _MAX_TITLE_LINES))
    if not "".join(top).strip():
        return
    titles, separator = _find_header(top)
    csv.field_size_limit(_LONGEST_CELL)
    feed = _Feed(Lines(text, limit, head), limit)
    for _ in range(titles):
        next(feed.lines)
    reader = csv.reader(feed, delimiter=separator, skipinitialspace=f"{separator} " in top[titles], strict=True)
    header: list[str] = []
    while True:
        feed.start_row()
        try:
            cells = next(reader, None)
        except _TooLargeError:
            yield Row(feed.first_line, error=too_large(limit))
            continue
        except csv.Error as error:
            start = feed.first_line
            if not (header and _find_next_row(feed, reader, len(header))):
                raise PatchmillError(
                    f"The row at line {start} is not valid CSV ({error}). Check its quotes."
                ) from error
            yield Row(start, error=f"it is not valid CSV ({error}). Check the quotes up to line {feed.lines.number}")
            continue
        if cells is None:
            return
        if not header:
            header = _header(cells)
        elif any(cell.strip() for cell in cells[len(header) :]):
            yield Row(feed.first_line, error=f"it has {len(cells)} cells, but the header has {len(header)}")
        elif any(cell.strip() for cell in cells) and cells != header:
            yield Row(
                feed.first_line, {name: cell for name, cell in zip(header, _as_written(cells), strict=False) if name}
            )


def _find_next_row(feed: _Feed, reader: Iterator[list[str]], width: int) -> bool:
    """After a stray quote: stops before the next line that starts a row with a cell for every column."""
    while feed.rewind():
        feed.start_row()
        try:
            if len(next(reader)) == width:
                feed.unread_row()
                return True
        except csv.Error:
            continue
        except (StopIteration, _TooLargeError):
            break
    return False


def _header(cells: list[str]) -> list[str]:
    header = [name.strip(' "') for name in cells]
    named = Counter(plain_name(name) for name in header if name)
    if repeated := next((name for name in header if named[plain_name(name)] > 1), None):
        raise PatchmillError(f"It has two columns named {repeated}. Rename or remove one.")
    return header


def _as_written(cells: list[str]) -> list[str]:
    """git never ends its own header lines in CRLF, so one that does shows that the cells were converted too."""
    if any(_CONVERTED_PATCH.match(cell) for cell in cells):
        return [cell.replace("\r\n", "\n") for cell in cells]
    return cells


def _find_header(lines: list[str]) -> tuple[int, str]:
    """How many lines are above the header, and its separator."""
    known = set(map(plain_name, _KNOWN_COLUMNS))
    for index, line in enumerate(lines):
        separator = max(_SEPARATORS, key=line.count)
        cells = line.split(separator)
        if len(cells) > 1 and not known.isdisjoint(map(plain_name, cells)):
            return index, separator
    raise PatchmillError(
        "It is not JSON, Parquet, or a table whose header has a column such as instance_id, "
        "problem_statement or model_patch. Check that it is the right file, and name its columns so."
    )
