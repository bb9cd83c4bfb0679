"""Multi-SWE-bench. Its `title` and `body` are the pull request's, so they tell the fix."""

from harness.formats.published import Claim, Published
from harness.formats.readers.cells import Cells, structure
from harness.formats.row import Row, RowError
from harness.records import Candidate


def matches(row: Row) -> bool:
    return row.has("resolved_issues", "f2p_tests")


def read(cells: Cells) -> Published:
    base = cells.nested("base") or {}
    if not isinstance(base, dict):
        raise RowError("its base must be an object with a sha")
    candidate = Candidate(
        base_commit=str(base.get("sha") or ""),
        test_patch=cells.patch("test_patch"),
        gold_patch=cells.patch("fix_patch"),
        language="",
        statement=statement(cells.row),
        date=cells.date("created_at"),
    )
    # Tests that were skipped, or did not compile, before the fix are in lists of their own.
    failing = (test for name in ("f2p_tests", "s2p_tests", "n2p_tests") for test in cells.tests(name))
    claim = Claim(tuple(dict.fromkeys(failing)), cells.tests("p2p_tests"))
    return Published(cells.row.id, "/".join(filter(None, (cells.word("org"), cells.word("repo")))), candidate, claim)


def statement(row: Row) -> str:
    issues = structure(row.get("resolved_issues"), "resolved_issues") or []
    if isinstance(issues, dict):
        # The hub stores a list of objects as an object of lists.
        columns = (each if isinstance(each, list) else [each] for each in map(issues.get, ("title", "body")))
        issues = [{"title": title, "body": body} for title, body in zip(*columns, strict=False)]
    if not isinstance(issues, list):
        raise RowError("its resolved_issues must be a list")
    parts = (issue.get(name) for issue in issues if isinstance(issue, dict) for name in ("title", "body"))
    return "\n".join(str(part) for part in parts if part)
