"""Reads the patches that a model or an agent wrote, in the layout of any of the usual harnesses."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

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


@dataclass(frozen=True)
class Prediction:
    instance_id: str
    patch: bytes
    model: str = ""


def read_predictions(path: Path) -> Iterator[Prediction]:
    """Raises PatchmillError at the first row that cannot be used: skipping it would change the score."""
    rows = list(read_rows(path))
    # In dataset rows with a prediction added, a row that lacks it must not be graded on its gold patch.
    own_field = any(row.has(*PREDICTION_FIELDS) for row in rows)
    for row in rows:
        try:
            yield _prediction(row, lacks_patch=own_field and _has_only_gold(row))
        except RowError as error:
            raise PatchmillError(f"Cannot use {row.place} of {path}: {error}. Mend or remove it.") from error


def _has_only_gold(row: Row) -> bool:
    return row.has(*GOLD_PATCH_FIELDS) and row.has(*STATEMENT_FIELDS) and not row.has(*PREDICTION_FIELDS)


def _prediction(row: Row, lacks_patch: bool) -> Prediction:
    patch = b"" if lacks_patch else row.patch(*MODEL_PATCH_FIELDS)
    if not row.id:
        raise RowError("it has no instance_id")
    return Prediction(row.id, patch, str(row.get("model_name_or_path", "model", "prefix") or ""))
