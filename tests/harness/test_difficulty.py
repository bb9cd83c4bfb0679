import pytest

from harness.difficulty import Spread, level, spread_of
from tests.patches import patch_of


def test_only_code_counts_towards_the_spread():
    patch = patch_of("a.py", "a\nb\nc\nd\n", "A\nb\nc\n\nd\nE\n") + patch_of("NEWS.md", "", "x\n" * 500)
    assert spread_of(patch) == Spread(lines=3, files=1, places=2)


def test_a_fix_to_data_alone_is_measured_by_its_data():
    assert spread_of(patch_of("words.json", "1\n", "2\n")) == Spread(2, 1, 1)


@pytest.mark.parametrize(
    ("spread", "resolved", "answers", "expected"),
    [
        (Spread(2, 1, 1), 0, 0, "easy"),
        (Spread(4, 1, 2), 0, 0, "medium"),
        (Spread(7, 1, 1), 0, 0, "medium"),
        (Spread(101, 1, 1), 0, 0, "hard"),
        (Spread(6, 3, 3), 0, 0, "hard"),
        (Spread(2, 1, 1), 0, 2, "easy"),
        (Spread(2, 1, 1), 0, 3, "hard"),
        (Spread(2, 1, 1), 1, 3, "medium"),
        (Spread(900, 9, 9), 2, 3, "easy"),
    ],
)
def test_the_solve_rate_overrules_the_shape_once_there_are_enough_answers(spread, resolved, answers, expected):
    assert level(spread, resolved, answers) == expected
