import pytest

from harness.context import ContextFile
from harness.solve.from_row import PublicRow, solve_from_row
from tests.lab import BUGGY, FIXED
from tests.model_server import Reply, model_server
from tests.patches import patch_of

ROW = PublicRow("one", "python", "Totals are short", (ContextFile("shop.py", BUGGY),))
DIFF = patch_of("shop.py", BUGGY, FIXED)


def solved(*replies):
    with model_server(replies) as server:
        return solve_from_row(ROW, server.model(), 30), server.requests


@pytest.mark.parametrize("wrapping", ["{}", "Drop the slice:\n```diff\n{}```\nThat is all."])
def test_a_models_own_diff_is_taken(wrapping):
    assert solved(wrapping.format(DIFF.decode()))[0].patch == DIFF


def test_a_cut_off_diff_is_not_taken_and_an_edit_that_does_not_fit_is_explained():
    misfit = {"edits": [{"path": "shop.py", "old": "return", "new": ""}]}
    solution, _ = solved(Reply(DIFF.decode(), finish_reason="length"), misfit)
    assert (solution.patch, solution.ending, solution.usage.tokens_in) == (b"", "failed", 2000)
    assert "occurs 2 times in shop.py" in solved(misfit, {"edits": []})[1][1]["messages"][-1]["content"]
