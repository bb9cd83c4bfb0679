import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.likeness import alike, sketch
from harness.records import Candidate
from tests.patches import patch_of

RIGHT = "def one(a):\n    if a < 1:\n        return None\n    return a\n\n\ndef two(b):\n    b += 2\n    return None\n"
TESTS = [f"t.py::test_{number}" for number in range(10)]


def fix(wrong, right=RIGHT, tests=(), base="b", path="src/a.py"):
    return sketch(Candidate(base, b"", patch_of(path, wrong, right), "python"), tests)


def test_two_bugs_that_the_same_line_mends_are_alike():
    assert alike(fix(RIGHT.replace("< 1", "<= 1")), fix(RIGHT.replace("a < 1", "a < 0"), base="c"))


def test_a_backport_is_alike_though_its_file_has_moved_and_is_spaced_differently():
    def ported(text):
        return "import x\n" * 9 + text.replace("    ", "\t").replace("\n", "\r\n")

    wrong = RIGHT.replace("b += 2", "b -= 2").replace("return a", "return -a")
    assert alike(fix(wrong), fix(ported(wrong), ported(RIGHT), base="c", path="lib/a.py"))


def test_a_common_line_in_two_places_is_not_alike():
    first, second = RIGHT.replace("return None", "return 0", 1), RIGHT.removesuffix("None\n") + "b\n"
    assert not alike(fix(first), fix(second))


@pytest.mark.parametrize("anchor", ["    return a\n", "    b += 2\n    return None\n"])
def test_deletions_are_told_by_their_place(anchor):
    one, other = (fix(RIGHT.replace(anchor, anchor + extra)) for extra in ("    x()\n", "    y()\n"))
    assert alike(one, other)
    assert not alike(one, fix("x()\n" + RIGHT))


@pytest.mark.parametrize(
    ("tests", "base", "expected"), [(TESTS[1:], "b", True), (TESTS[3:], "b", False), (TESTS, "later", False)]
)
def test_nearly_the_same_failures_make_bugs_of_one_commit_alike(tests, base, expected):
    one = fix(RIGHT.replace("< 1", "<= 1"), tests=TESTS)
    assert alike(one, fix(RIGHT.replace("+= 2", "-= 2"), tests=tests, base=base)) is expected


@given(st.integers(100, 400), st.integers(0, 10**6))
def test_large_fixes_are_compared_by_a_sample(size, start):
    def lines(first):
        return fix("", "".join(f"x = {number}\n" for number in range(first, first + size)))

    assert len(lines(start)) == 32
    assert alike(lines(start), lines(start + size // 50))
    assert not alike(lines(start), lines(start + size * 19 // 20))
