import pytest

from harness.statements.thin import thinness


@pytest.mark.parametrize(
    ("statement", "why"),
    [
        (" \n", "empty"),
        ("Fixes #12", "issue"),
        ("Merge pull request #4 from ann/patch-1", "merge"),
        ("fix: totals\n\nSigned-off-by: Ann B C D <ann@example.invalid>", "too short"),
        ("Refactor the basket and move it to its own module", "upkeep"),
        ("Change the rounding logic in the basket module", "what was changed"),
    ],
)
def test_a_thin_statement_is_told_why(statement, why):
    assert why in thinness(statement)


@pytest.mark.parametrize(
    "statement", ["The total is wrong when a basket has no items", "购物车为空时总价应该是零但程序却崩溃了"]
)
def test_a_behaviour_is_enough(statement):
    assert thinness(statement) == ""
