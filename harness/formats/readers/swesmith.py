"""SWE-smith. Its `patch` makes the bug, and its `repo` and `base_commit` are a mirror's."""

import re

from harness.formats.published import Claim, Published
from harness.formats.readers.cells import Cells
from harness.formats.row import STATEMENT_FIELDS, Row, RowError
from harness.records import Candidate
from harness.reversing import reversed_patch

_ID = re.compile(r"(?P<owner>[\w-]{1,100}?)__(?P<name>[\w.-]{1,100}?)\.(?P<commit>[0-9a-f]{8})\..+")


def matches(row: Row) -> bool:
    return bool(_ID.fullmatch(row.id)) and row.has("patch") and not (row.get("test_patch") or row.get("bug_patch"))


def read(cells: Cells) -> Published:
    upstream = _ID.fullmatch(cells.row.id)
    if upstream is None:
        raise RowError("its id does not read owner__repo.commit.strategy, so its repository is not known")
    bug = cells.patch("patch")
    candidate = Candidate(
        base_commit=upstream["commit"],
        test_patch=b"",
        gold_patch=undoing(bug, "patch"),
        language="",
        statement=cells.text(*STATEMENT_FIELDS),
        bug_patch=bug,
        date=cells.date("created_at"),
    )
    claim = Claim(cells.tests("FAIL_TO_PASS"), cells.tests("PASS_TO_PASS"))
    return Published(cells.row.id, f"{upstream['owner']}/{upstream['name']}", candidate, claim, "synthetic")


def undoing(patch: bytes, name: str) -> bytes:
    try:
        return reversed_patch(patch)
    except ValueError as error:
        raise RowError(f"its {name} cannot be reversed, as {error}") from error
