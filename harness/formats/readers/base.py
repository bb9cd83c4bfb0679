"""What the module of a format provides."""

from typing import Protocol

from harness.formats.published import Published
from harness.formats.readers.cells import Cells
from harness.formats.row import Row


class Reader(Protocol):
    def matches(self, row: Row) -> bool:
        """By the row's fields, given that no reader before it in the registry matches."""

    def read(self, cells: Cells) -> Published:
        """Leaves the checks, the language and the kept fields to `reading`. Raises RowError."""
