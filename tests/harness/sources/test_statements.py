import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.sources.statements import statement

HASH = "3f2a9c1d8e7b6a5f4c3d2e1f0a9b8c7d6e5f4a3b"


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("Round half up (#123)", "Round half up"),
        ("Round half up (fixes #12, #13)", "Round half up"),
        ("Round half up. Closes owner/name#9.", "Round half up."),
        ("Round half up (issue601)", "Round half up"),
        ("Round half up (fixes issue740).", "Round half up."),
        ("GH-77: Round half up", "Round half up"),
        ("Fix #77: totals are short", "Fix: totals are short"),
        ("Round\n\nFixes #4\nSigned-off-by: A <a@example.invalid>\nChange-Id: I12\n", "Round"),
        (f"Round\n\n(cherry picked from commit {HASH})", "Round"),
        (f"Round\n\nIt broke in {HASH[:9]} and nobody saw.", "Round\n\nIt broke and nobody saw."),
        ("Round\n\nSee https://github.com/o/n/pull/5", "Round"),
        ("Round\r\n\r\n* one (#2)\r\n\r\n---------\r\n\r\nCo-authored-by: A <a@example.invalid>", "Round\n\n* one"),
        ("Round\n\nBug: 4411", "Round"),
        ("Round\n\nFixes #11. See https://github.com/a/b/issues/11 for details.", "Round"),
        ("Round up. Fixes #11. It was short.", "Round up. It was short."),
    ],
)
def test_trailers_hashes_and_numbers_go(message, expected):
    assert statement(message) == expected


@pytest.mark.parametrize(
    "message",
    [
        "Format 1000000 and 1e10000 as words, not defaced",
        "Keep &#39; and the colour #ff00aa1",
        "Parse it\n\nBug: the total is short by one\nExpected: 3\nActual: 2",
        "Accept ids like 123e4567-e89b-12d3-a456-426614174000",
        "Indent\n\n    if x:\n        return 0x1234abcd",
        "Treat 5!3 as an error; see https://example.org/spec",
    ],
)
def test_what_only_looks_like_them_stays(message):
    assert statement(message) == message


def test_a_merge_uses_its_own_words_and_else_those_of_its_commits():
    subject = "Merge pull request #5 from someone/fix-total"
    assert statement(f"{subject}\n\nTotals are short", ["wip"]) == "Totals are short"
    assert statement(subject, ["Totals are short (#4)", "Totals are short"]) == "Totals are short"
    assert statement("Merge branch totals into one line") == "Merge branch totals into one line"


@given(st.text(), st.text())
def test_a_hash_never_survives(before, after):
    assert HASH not in statement(f"{before} {HASH} {after}")
