"""The values of one row. Whatever a reader does not take is kept."""

import ast
import base64
import json
import math
import re
import warnings
from collections.abc import Mapping
from datetime import date, datetime, time
from typing import Any

from harness.formats.dates import DateOrder, moment
from harness.formats.row import ID_FIELDS, Row, RowError, plain_name

# Python's parser needs some fifty times the memory of its input.
_LONGEST_LITERAL = 4 << 20
# A parsed line takes some 300 bytes, however short it is.
_MOST_PATCH_LINES = 200_000
# Pages and the API must be able to show what is kept.
_DEEPEST = 50
_STRING = re.compile(r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*[']""")


class Cells:
    """A field that is missing or null is empty. One of the wrong kind raises RowError."""

    def __init__(self, row: Row, dates: DateOrder | None = None) -> None:
        self.row, self._dates = row, dates
        self._taken: set[str] = set()
        self._take(ID_FIELDS)

    def text(self, *names: str) -> str:
        return self.row.text(*names) if self._take(names) else ""

    def word(self, *names: str) -> str:
        """A name or a hash, which a spreadsheet may have padded."""
        return self.text(*names).strip()

    def patch(self, *names: str) -> bytes:
        patch = self.row.patch(*names) if self._take(names) else b""
        if patch.count(b"\n") > _MOST_PATCH_LINES:
            raise RowError(f"its {self._take(names)} is longer than the limit of {_MOST_PATCH_LINES:,} lines")
        return patch if patch.strip() else b""

    def tests(self, *names: str) -> tuple[str, ...]:
        name = self._take(names)
        return test_ids(self.row.get(name), name) if name else ()

    def nested(self, name: str) -> Any:
        """A list or an object. It is still kept, as a reader uses only part of it."""
        return structure(self.row.get(name), name)

    def date(self, *names: str) -> datetime | None:
        name = self._take(names)
        try:
            return moment(self.row.get(name), self._dates) if name else None
        except RowError as error:
            raise RowError(f"its {name} {error}") from error

    def drop(self, *names: str) -> None:
        self._taken.update(map(plain_name, names))

    def rest(self) -> dict[str, Any]:
        return {name: value for name, value in self.row.fields.items() if plain_name(name) not in self._taken}

    def _take(self, names: tuple[str, ...]) -> str:
        name = next(filter(self.row.has, names), "")
        self._taken.add(plain_name(name) or " ")
        return name


def structure(value: object, name: str) -> Any:
    """A table holds a list or an object as text: JSON, or a Python literal, which is parsed and never run."""
    if not isinstance(value, str):
        return value
    if not (text := value.strip()):
        return None
    try:
        return json.loads(text, strict=False)
    except (ValueError, RecursionError):
        pass
    try:
        if len(text) > _LONGEST_LITERAL:
            raise ValueError(name)
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(text, mode="eval")
        if text.startswith("[") and _is_printed_array(tree, text):
            raise RowError(f"its {name} has no commas, as NumPy prints a list. Save the list as JSON")
        return ast.literal_eval(tree)
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError) as error:
        raise RowError(f"its {name} is neither JSON nor a Python literal: it starts {text[:40]!r}") from error


def _is_printed_array(tree: ast.Expression, text: str) -> bool:
    """Python joins `['a' 'b']` into one string without a word."""
    items = tree.body.elts if isinstance(tree.body, ast.List) else []
    return len(items) == 1 and isinstance(items[0], ast.Constant) and len(_STRING.findall(text)) > 1


def test_ids(value: object, name: str) -> tuple[str, ...]:
    """From a list of ids, a list of objects with an `id`, or an object keyed by id."""
    found = structure(value, name)
    if isinstance(found, dict):
        # Parquet gives every row the keys of all rows, with null for those that it lacks.
        found = [key for key, results in found.items() if results is not None]
    if not isinstance(found, list | tuple | None):
        raise RowError(f"its {name} must be a list of tests, not {type(found).__name__}")
    ids = [each.get("id") if isinstance(each, dict) else each for each in found or ()]
    if not all(isinstance(each, str) for each in ids):
        raise RowError(f"its {name} holds something that is not a test's id")
    return tuple(map(str, ids))


def as_json(value: object, depth: int = 0) -> Any:
    """As JSON can hold it. Parquet has more types. Raises RowError."""
    if depth > _DEEPEST:
        raise RowError(f"its fields are nested more than {_DEEPEST} deep")
    if isinstance(value, Mapping):
        return {str(name): as_json(inner, depth + 1) for name, inner in value.items()}
    if isinstance(value, list | tuple):
        return [as_json(inner, depth + 1) for inner in value]
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    if isinstance(value, date | time):
        return value.isoformat()
    return value if isinstance(value, str | int | None) else str(value)
