"""Reads the patches that a model or an agent wrote, in the layout of any of the usual harnesses."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal, cast, get_args

from harness.errors import PatchmillError
from harness.formats.row import (
    GOLD_PATCH_FIELDS,
    MODEL_PATCH_FIELDS,
    PREDICTION_FIELDS,
    STATEMENT_FIELDS,
    Row,
    RowError,
)
from harness.formats.rows import read_rows
from harness.solve.records import Usage

Method = Literal["agent", "unstated", "row"]
"""How a patch was made. The public row shows the tests and an agent never sees them, so scores are never pooled."""
MOST_ATTEMPTS = 1000


@dataclass(frozen=True)
class Prediction:
    instance_id: str
    patch: bytes
    model: str = ""
    method: Method = "unstated"
    agent: str = ""
    attempt: int | None = None
    """From 1."""
    usage: Usage = field(default_factory=Usage)


def read_predictions(path: Path) -> Iterator[Prediction]:
    """Raises PatchmillError at the first row that cannot be used: skipping it would change the score."""
    rows = [each for row in read_rows(path) for each in _unwrapped(row)]
    # In dataset rows with a prediction added, a row that lacks it must not be graded on its gold patch.
    own_field = any(row.has(*PREDICTION_FIELDS) for row in rows)
    for row in rows:
        try:
            yield _prediction(row, lacks_patch=own_field and _has_only_gold(row))
        except RowError as error:
            raise PatchmillError(f"Cannot use {row.place} of {path}: {error}. Mend or remove it.") from error


def _unwrapped(row: Row) -> list[Row]:
    """OpenHands nests its patch, and scripts often write one object for all the tasks."""
    if row.has(*MODEL_PATCH_FIELDS) or not row.fields:
        return [row]
    if isinstance(result := row.get("test_result"), dict):
        return [replace(row, fields={**row.fields, "model_patch": result.get("git_patch")})]
    if row.id:
        return [row]
    if isinstance(listed := row.get("predictions"), list) and listed and all(isinstance(n, dict) for n in listed):
        return [Row(number, fields, unit="row") for number, fields in enumerate(listed, 1)]
    patches = row.fields.values()
    if all(isinstance(each, str | None) for each in patches) and any("\n+++ " in (each or "") for each in patches):
        return [replace(row, fields={"instance_id": key, "model_patch": patch}) for key, patch in row.fields.items()]
    return [row]


def _has_only_gold(row: Row) -> bool:
    return row.has(*GOLD_PATCH_FIELDS) and row.has(*STATEMENT_FIELDS) and not row.has(*PREDICTION_FIELDS)


def _prediction(row: Row, lacks_patch: bool) -> Prediction:
    patch = b"" if lacks_patch else row.patch(*MODEL_PATCH_FIELDS)
    if not row.id:
        raise RowError("it has no instance_id")
    # Other tools have fields of these names too, so a value that is not ours is passed over.
    method, agent = row.get("method"), row.get("agent")
    return Prediction(
        row.id,
        patch,
        str(row.get("model_name_or_path", "model", "prefix") or ""),
        cast(Method, method) if method in get_args(Method) else "unstated",
        agent if isinstance(agent, str) else "",
        _whole(row, "attempt"),
        Usage(_whole(row, "tokens_in"), _whole(row, "tokens_out"), _number(row, "cost", "instance_cost")),
    )


def _whole(row: Row, name: str) -> int | None:
    number = _number(row, name)
    return None if number is None else int(number)


def _number(row: Row, *names: str) -> float | None:
    """CSV has numbers as text."""
    try:
        number = float(row.get(*names))
    except (TypeError, ValueError, OverflowError):
        return None
    return number if 0 <= number < 10**12 else None
