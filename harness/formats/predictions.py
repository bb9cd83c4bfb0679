"""Reads the patches that a model or an agent wrote, in the layout of any of the usual harnesses."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from harness.errors import PatchmillError
from harness.formats.row import MODEL_PATCH_FIELDS, Row, RowError
from harness.formats.rows import read_rows


@dataclass(frozen=True)
class Prediction:
    instance_id: str
    patch: bytes
    model: str = ""


def read_predictions(path: Path) -> Iterator[Prediction]:
    """Raises PatchmillError at the first row that cannot be used: skipping it would change the score."""
    for row in read_rows(path):
        try:
            yield _prediction(row)
        except RowError as error:
            raise PatchmillError(f"Cannot use {row.place} of {path}: {error}. Mend or remove it.") from error


def _prediction(row: Row) -> Prediction:
    patch = row.patch(*MODEL_PATCH_FIELDS)
    if not row.id:
        raise RowError("it has no instance_id")
    return Prediction(row.id, patch, str(row.get("model_name_or_path", "model", "prefix") or ""))
