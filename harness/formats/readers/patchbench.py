"""Our own rows. One of gold is a whole task; one of tasks has no fix."""

from harness.formats import patchbench, patchbench_card
from harness.formats.published import Claim, Published
from harness.formats.readers.cells import Cells
from harness.formats.row import Row
from harness.records import Candidate

# They follow from the repository and the recipe, and every export makes them anew.
_DERIVED = ("context_files", "buggy_files", "test_files", "test_cmds")


def matches(row: Row) -> bool:
    return row.has("issue_text") and row.has("format_version", "context_files")


def read(cells: Cells) -> Published:
    cells.drop(*_DERIVED)
    return _whole(cells) if cells.row.has("format_version") else _public(cells)


def _whole(cells: Cells) -> Published:
    row = patchbench.gold_row(cells.row)
    cells.drop(*patchbench_card.GOLD_FIELDS)
    return Published(
        source_id=row.id,
        repo=row.repo,
        candidate=row.gold.candidate,
        claim=Claim(row.gold.evidence.fail_to_pass, row.gold.evidence.pass_to_pass),
        source=row.source,
        setup=row.gold.setup,
        fields=row.fields,
        origin=row.origin,
        statement_origin=row.statement_origin,
        earlier_id=row.source_id,
        earlier_claim=row.claim,
    )


def _public(cells: Cells) -> Published:
    candidate = Candidate(
        base_commit=cells.word("base_commit"),
        test_patch=cells.patch("test_patch"),
        gold_patch=cells.patch("gold_patch"),
        language=cells.word("language"),
        statement=cells.text("issue_text"),
        bug_patch=cells.patch("bug_patch"),
    )
    claim = Claim(cells.tests("fail_to_pass"), cells.tests("pass_to_pass"))
    source, origin = cells.word("source") or "real", cells.word("origin")
    return Published(cells.row.id, cells.word("repo"), candidate, claim, source, origin=origin)
