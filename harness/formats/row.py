"""One row of a dataset or predictions file, and the names that other tools give its fields."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any

from harness.errors import PatchmillError

ID_FIELDS = ("instance_id", "id", "task_id")
STATEMENT_FIELDS = ("problem_statement", "issue_text", "statement")
GOLD_PATCH_FIELDS = ("gold_patch", "patch", "fix_patch")
PREDICTION_FIELDS = ("model_patch", "prediction")
MODEL_PATCH_FIELDS = (*PREDICTION_FIELDS, *GOLD_PATCH_FIELDS)
_MOST_SKIPPED = 16


class RowError(PatchmillError):
    """One row cannot be used, though others may be. The message does not say where the row is."""


def too_large(limit: int) -> str:
    return f"it is larger than the limit of {limit / 2**20:g} MiB for a row"


def check_skipped(size: int, limit: int, what: str) -> None:
    """A few megabytes of gzip can hold a row that takes minutes just to pass over."""
    if size > _MOST_SKIPPED * limit:
        raise PatchmillError(
            f"{what} is over {_MOST_SKIPPED} times the limit of {limit / 2**20:g} MiB for a row, "
            "so the rest was not read. Remove it."
        )


@lru_cache(maxsize=1024)
def plain_name(name: str) -> str:
    """`Instance ID`, `instance-id` and `instanceId` are all the same field."""
    return re.sub(r"[\W_]", "", name).lower()


@dataclass(frozen=True)
class Row:
    number: int
    fields: Mapping[str, Any] = field(default_factory=dict)
    error: str = ""
    """Why the row could not be read. It then has no fields."""
    unit: str = "line"
    """What `number` counts from 1: lines of the file, or rows where lines say nothing."""

    @property
    def place(self) -> str:
        return f"{self.unit} {self.number}"

    @property
    def id(self) -> str:
        """Empty if the row has none."""
        value = self.get(*ID_FIELDS)
        if isinstance(value, str | int):
            return str(value).strip()
        org, repo, number = (self.get(name) for name in ("org", "repo", "number"))
        return f"{org}__{repo}-{number}" if org and repo and number else ""

    def has(self, *names: str) -> bool:
        return any(plain_name(name) in self._by_plain_name for name in names)

    def get(self, *names: str) -> Any:
        """The value of the first of these fields that the row has, even if that is null."""
        value = next((self._by_plain_name[plain_name(name)] for name in names if self.has(name)), None)
        return None if isinstance(value, float) and value != value else value  # pandas writes null as NaN.

    def text(self, *names: str) -> str:
        """Null is empty. Raises RowError if the row has none of the fields, or the value is not text."""
        if self.error:
            raise RowError(self.error)
        if not self.has(*names):
            present = ", ".join(list(self.fields)[:12]) or "none"
            raise RowError(f"there is no field named {' or '.join(names)} (its fields: {present})")
        value = self.get(*names)
        if isinstance(value, bytes):
            return value.decode(errors="surrogateescape")
        if value is not None and not isinstance(value, str):
            raise RowError(f"{next(filter(self.has, names))} must be text, not {type(value).__name__}")
        return value or ""

    def patch(self, *names: str) -> bytes:
        """As `text`, and byte for byte."""
        text = self.text(*names)
        try:
            return text.encode(errors="surrogateescape")
        except UnicodeEncodeError:
            return text.encode(errors="surrogatepass")

    @cached_property
    def _by_plain_name(self) -> dict[str, Any]:
        return {plain_name(name): value for name, value in self.fields.items()}
