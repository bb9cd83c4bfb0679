"""SWE-bench's fields, which most of the other formats build on."""

from collections.abc import Mapping
from dataclasses import replace

from harness.formats.published import Claim, Published
from harness.formats.readers.cells import Cells
from harness.formats.row import GOLD_PATCH_FIELDS, STATEMENT_FIELDS, Row
from harness.records import Candidate


def matches(row: Row) -> bool:
    return row.has(*STATEMENT_FIELDS) or (row.has(*GOLD_PATCH_FIELDS) and row.has("base_commit"))


def read(cells: Cells) -> Published:
    candidate = Candidate(
        base_commit=cells.word("base_commit"),
        test_patch=cells.patch("test_patch"),
        gold_patch=cells.patch(*GOLD_PATCH_FIELDS),
        language="",
        statement=cells.text(*STATEMENT_FIELDS),
        bug_patch=cells.patch("bug_patch"),
        date=cells.date("created_at"),
    )
    claim = Claim(cells.tests("FAIL_TO_PASS"), cells.tests("PASS_TO_PASS"))
    source = "synthetic" if candidate.bug_patch else "real"
    return Published(cells.row.id, cells.word("repo", "repository"), candidate, claim, source)


def with_prompt(task: Published, statement: str, sections: Mapping[str, str]) -> Published:
    """For formats whose own prompt adds other fields to the statement. They stay among the kept fields too."""
    added = "".join(f"\n\n## {name.capitalize()}\n\n{text.strip()}" for name, text in sections.items() if text.strip())
    return replace(task, candidate=replace(task.candidate, statement=statement + added))
