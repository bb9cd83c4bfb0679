import pytest

from harness.formats.published import Claim
from harness.records import Evidence, Run, Status, TestResult
from harness.verify.comparison import Cause, Tally, compare
from harness.verify.judge import sort_tests

STATUSES = {"p": Status.PASSED, "f": Status.FAILED, "s": Status.SKIPPED, "x": Status.XFAIL}


def compared(claim, tests, **options):
    """`tests` give a letter for each run: two before the fix, then two with it."""
    runs = [
        Run(side, {test: TestResult(STATUSES[letters[at]], "OSError: no network") for test, letters in tests.items()})
        for at, side in enumerate(("before", "before", "after", "after"))
    ]
    return compare(claim, sort_tests(runs[:2], runs[2:], **options), runs)


def test_each_difference_has_its_cause():
    letters = {"fixed": "ffpp", "kept": "pppp", "never": "ffff", "odd": "pfpp", "off": "ssss", "hurt": "ppff"}
    letters |= {"early": "pppp", "late": "ffpp", "known": "xxxx", "new": "ffpp"}
    tests = {f"a.py::{name}": each for name, each in letters.items()} | {"b.py::far": "ffpp", "b.py::more": "pppp"}
    found = compared(
        Claim(("fixed", "early", "fixed"), ("kept", "never", "odd", "off", "hurt", "late", "known", "gone")), tests
    )
    assert {line.theirs or line.ours[0]: line.cause for line in found.differences} == {
        "early": Cause.PASSES_BEFORE,
        "never": Cause.FAILS_ON_BOTH_SIDES,
        "odd": Cause.FLAKY,
        "off": Cause.SKIPPED,
        "hurt": Cause.BROKEN,
        "late": Cause.FAILS_BEFORE,
        "known": Cause.SET_ASIDE,
        "gone": Cause.NOT_FOUND,
        "a.py::new": Cause.NOT_LISTED,
        "b.py::far": Cause.FILE_NOT_LISTED,
    }
    assert (found.fail_to_pass, found.pass_to_pass) == (Tally(2, 1, 4, 2), Tally(8, 1, 3, 1))
    never = next(line for line in found.lines if line.theirs == "never")
    assert (never.before, never.after, never.why.endswith("OSError: no network.")) == ("failed", "failed", True)


def test_a_class_is_judged_as_its_runner_would_judge_it():
    letters = {"Fixed": ("pppp", "ffpp"), "Kept": ("ssss", "pppp"), "Never": ("ffpp", "ffff")}
    tests = {f"{name}.java::{name}::m{at}": each for name, own in letters.items() for at, each in enumerate(own)}
    found = compared(Claim(("Fixed", "Never"), ("Kept",)), tests)
    assert [(line.theirs, line.cause, line.ours[0]) for line in found.lines] == [
        ("Fixed", None, "Fixed.java::Fixed::m1"),
        ("Never", Cause.FAILS_ON_BOTH_SIDES, "Never.java::Never::m1"),
        ("Kept", None, "Kept.java::Kept::m1"),
    ]


def test_an_id_of_unrelated_tests_with_different_results_is_ambiguous():
    tests = {"a/x_test.go::TestGet": "ffpp", "b/x_test.go::TestGet": "pppp"}
    tests |= {"t.py::test_p[a b]": "ffpp", "t.py::test_p[a c]": "pppp"}
    lines = compared(Claim(("t.py::test_p[a",), ("TestGet",)), tests).lines
    assert [(line.cause, len(line.ours)) for line in lines] == [(Cause.AMBIGUOUS, 2)] * 2


def test_tests_that_only_could_not_compile_are_dragged_down():
    passing = {f"a_test.go::{name}": TestResult(Status.PASSED) for name in ("TestNew", "TestOld", "TestOther")}
    before, after = Run("before", load_errors={"": "undefined: New"}), Run("after", passing)
    evidence = sort_tests([before], [after], sound_at_base={"a_test.go::TestOld", "a_test.go::TestOther"})
    found = compare(Claim(("TestNew",), ("TestOld",)), evidence, [before, after])
    assert [line.cause for line in found.lines] == [None, Cause.DRAGGED_DOWN, Cause.DRAGGED_DOWN]


def test_a_verification_that_ended_early_says_what_it_saw_and_no_more():
    early = Run("before", dict.fromkeys(("a.py::new", "a.py::old"), TestResult(Status.PASSED)), early=True)
    found = compare(Claim(("new",), ("old", "elsewhere")), Evidence(), [early])
    assert [line.cause for line in found.lines] == [Cause.PASSES_BEFORE, Cause.NOT_RUN, Cause.NOT_RUN]


@pytest.mark.parametrize("part", [{"targets": ("a.py",)}, {"labels": ("part_of_repository",)}])
def test_a_test_is_not_called_missing_when_only_a_part_of_the_repository_ran(part):
    (line,) = compare(Claim(("far",)), Evidence(**part), [Run("before"), Run("after")]).lines
    assert line.cause is Cause.NOT_RUN
