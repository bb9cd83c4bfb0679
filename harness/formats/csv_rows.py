"""Rows from a table as a spreadsheet saves it: any usual separator, and perhaps titles above the header."""

import csv
from collections.abc import Iterator
from itertools import chain, islice
from typing import TextIO

from harness.errors import PatchmillError
from harness.formats.row import ID_FIELDS, MODEL_PATCH_FIELDS, STATEMENT_FIELDS, Row, plain_name

_SEPARATORS = ",;\t|"
_MAX_TITLE_LINES = 30
_LONGEST_CELL = 2**31 - 1
_KNOWN_COLUMNS = (*ID_FIELDS, *STATEMENT_FIELDS, *MODEL_PATCH_FIELDS, "commit", "sha", "fix_commit")


def csv_rows(text: TextIO) -> Iterator[Row]:
    top = list(islice(text, _MAX_TITLE_LINES))
    if not "".join(top).strip():
        return
    titles, separator = _find_header(top)
    csv.field_size_limit(_LONGEST_CELL)
    spaced = f"{separator} " in top[titles]
    reader = csv.reader(chain(top[titles:], text), delimiter=separator, skipinitialspace=spaced, strict=True)
    line = titles + 1
    try:
        header = [name.strip(' "') for name in next(reader)]
        named = [plain_name(name) for name in header if name]
        if repeated := next((name for name in header if named.count(plain_name(name)) > 1), None):
            raise PatchmillError(f"It has two columns named {repeated}. Rename or remove one.")
        line = titles + reader.line_num + 1
        for cells in reader:
            if any(cell.strip() for cell in cells[len(header) :]):
                yield Row(line, error=f"it has {len(cells)} cells, but the header has {len(header)}")
            elif any(cell.strip() for cell in cells) and cells != header:
                yield Row(line, {name: cell for name, cell in zip(header, cells, strict=False) if name})
            line = titles + reader.line_num + 1
    except csv.Error as error:
        # After a stray quote there is no telling where the next row starts.
        raise PatchmillError(f"The row at line {line} is not valid CSV ({error}). Check its quotes.") from error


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
