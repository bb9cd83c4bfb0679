"""Statements that a file gives for commits, as from a tracker other than GitHub."""

from pathlib import Path

from harness.errors import PatchmillError
from harness.formats.row import STATEMENT_FIELDS, Row, RowError
from harness.formats.rows import read_rows

COMMIT_FIELDS = ("commit", "sha", "fix_commit", "commit_sha", "commit_hash", "hash", "merge_commit_sha")
_BODY_FIELDS = ("body", "description")


def read_statements(path: Path) -> dict[str, str]:
    """By commit, as the file spells it. Raises PatchmillError at the first row that cannot be used."""
    found: dict[str, str] = {}
    for row in read_rows(path):
        try:
            commit, text = row.text(*COMMIT_FIELDS).strip(), _statement(row).replace("\r\n", "\n").strip()
            if not (commit and text):
                raise RowError(f"the {'statement' if commit else 'commit'} is empty")
            if found.setdefault(commit, text) != text:
                raise RowError(f"an earlier row gives {commit[:40]} another statement")
        except RowError as error:
            advice = "Each row needs a `commit` and its `statement`."
            raise PatchmillError(f"Cannot use {path}, {row.place}: {error}. {advice}") from error
    return found


def _statement(row: Row) -> str:
    if row.has(*STATEMENT_FIELDS) or not row.has("title", *_BODY_FIELDS):
        return row.text(*STATEMENT_FIELDS)
    return "\n\n".join(row.text(*names).strip() for names in (("title",), _BODY_FIELDS) if row.has(*names))
