"""The contract's verdicts, on real repositories with a real pytest."""

import socket

import pytest

from harness.records import Reason, Status
from tests.lab import BUGGY, FIXED, NEW_ID, NEW_TEST, OLD_ID, OLD_TEST

COIN_TOSSES = """
    import os, pytest

    @pytest.mark.parametrize("toss", range(24))
    def test_luck(toss):
        assert os.urandom(1)[0] % 2
"""
ADDS_TAX = FIXED + "\n\ndef tax(price):\n    return price // 10\n"
IMPORTS_TAX = OLD_TEST.replace("import shop", "import shop\nfrom shop import tax")
TESTS_TAX = "\n\ndef test_tax():\n    assert tax(50) == 5\n"


def sides(found):
    return ["early" if run.early else run.side for run in found.runs]


def test_a_sound_fix_is_verified_by_two_runs_on_each_side(lab):
    found = lab.try_fix()
    assert (found.reason, found.evidence.fail_to_pass, found.evidence.pass_to_pass) == (None, (NEW_ID,), (OLD_ID,))
    assert sides(found) == ["early", "before", "after", "before", "after"]
    assert (found.evidence.targets, found.evidence.labels) == ((), ())
    assert "assert 2 == 3" in found.runs[1].results[NEW_ID].message
    assert b"1 failed, 1 passed" in found.runs[1].log


def test_a_test_that_already_passes_is_rejected_after_one_short_run(lab):
    found = lab.try_fix(base={"shop.py": FIXED + "# tidy me\n"})
    assert (found.reason, sides(found), list(found.runs[0].results)) == (Reason.NO_FAIL_TO_PASS, ["early"], [NEW_ID])


def test_a_changed_fixture_can_make_an_unchanged_test_fail(lab):
    reads = "import shop\n\ndef test_file():\n    assert shop.total([1, 2]) == int(open('tests/total.txt').read())\n"
    found = lab.try_fix(
        base={"tests/test_file.py": reads, "tests/total.txt": "2"},
        fix={"tests/total.txt": "3", "tests/test_new.py": OLD_TEST},
    )
    assert found.evidence.fail_to_pass == ("tests/test_file.py::test_file",)


def test_a_fix_that_breaks_a_test_in_another_file_is_rejected(lab):
    found = lab.try_fix(fix={"shop.py": FIXED.replace("* 2", "* 3")})
    assert (found.reason, found.evidence.broken) == (Reason.BREAKS_TESTS, (OLD_ID,))


def test_flaky_outranks_breaks_tests(lab):
    found = lab.try_fix(base={"tests/test_luck.py": COIN_TOSSES}, fix={"shop.py": FIXED.replace("* 2", "* 3")})
    assert found.reason is Reason.FLAKY
    assert {test.partition("[")[0] for test in found.evidence.flaky} == {"tests/test_luck.py::test_luck"}


def test_a_test_that_only_sometimes_fails_before_the_fix_is_flaky(lab):
    lucky = COIN_TOSSES.replace("% 2", "% 2 or __import__('shop').total([1]) == 1")
    assert lab.try_fix(fix={"tests/test_luck.py": lucky}).reason is Reason.FLAKY


def test_quarantine_leaves_flaky_tests_out_but_never_a_fail_to_pass_one(lab):
    tosses = {f"tests/test_luck.py::test_luck[{toss}]" for toss in range(24)}
    lucky = COIN_TOSSES.replace("% 2", "% 2 or __import__('shop').total([1]) == 0")
    found = lab.try_fix(base={"tests/test_luck.py": lucky}, quarantine=frozenset({*tosses, NEW_ID}))
    assert (found.reason, found.evidence.fail_to_pass, found.evidence.pass_to_pass) == (None, (NEW_ID,), (OLD_ID,))
    assert found.evidence.labels == ("quarantined_tests",)


def test_state_left_by_one_run_does_not_reach_the_next(lab):
    leaves_state = """
        import os, pytest

        @pytest.mark.parametrize("path", ["state", "/tmp/state", "~/state"])
        def test_first_time(path):
            open(os.path.expanduser(path), "x").close()
    """
    found = lab.try_fix(base={"tests/test_state.py": leaves_state})
    assert (found.reason, len(found.evidence.pass_to_pass)) == (None, 4)


def test_tests_that_prove_nothing_are_in_neither_list_and_say_why(lab):
    others = """
        import datetime, pytest, shop

        def test_always_fails():
            assert False

        def test_skipped_until_fixed():
            if shop.total([1]) != 1:
                pytest.skip("not yet")

        @pytest.mark.xfail
        def test_expected_to_fail():
            assert shop.total([1]) == 1

        @pytest.mark.xfail(run=False)
        def test_never_run():
            pass

        @pytest.mark.parametrize("thing", [object()], ids=repr)
        def test_address(thing):
            pass

        @pytest.mark.parametrize("word", [__import__("uuid").uuid4().hex])
        def test_random_id(word):
            assert shop.total([1]) == 1

        @pytest.mark.parametrize("day", [datetime.date.today().strftime("%A"), "any day"])
        def test_dated(day):
            pass

        @pytest.mark.parametrize("price", range(shop.total([1])))
        def test_only_with_the_fix(price):
            pass
    """
    evidence = lab.try_fix(fix={"tests/test_others.py": others}).evidence
    assert evidence.fail_to_pass == (NEW_ID,)
    assert evidence.pass_to_pass == (OLD_ID, "tests/test_others.py::test_dated[any day]")
    why = {test.split("::")[1].partition("[")[0]: words for test, words in evidence.set_aside.items()}
    assert "fails with and without" in why["test_always_fails"]
    assert "skipped" in why["test_skipped_until_fixed"]
    assert "expected failure" in why["test_expected_to_fail"]
    assert "expected failure" in why["test_never_run"]
    assert "exists only" in why["test_only_with_the_fix"]
    assert {why["test_address"], why["test_random_id"], why["test_dated"]} == {"Its id changes between runs."}


def test_a_doctest_which_a_patch_could_rewrite_is_in_neither_list(lab):
    documented = '"""\n>>> double(1)\n2\n"""\n'
    found = lab.try_fix(
        base={
            "util.py": '"""\n>>> 1\n1\n"""',
            "shop.py": documented + BUGGY,
            "pytest.ini": "[pytest]\naddopts = --doctest-modules\ntestpaths = .\n",
        },
        fix={"shop.py": documented + FIXED},
    )
    assert (found.reason, list(found.evidence.set_aside)) == (None, ["shop.py::shop", "util.py::util"])


def test_a_file_that_cannot_import_counts_as_failing_and_marks_what_it_drags_down(lab):
    edited = "\n\ndef test_edited():\n    assert shop.double(0) == 0\n"
    found = lab.try_fix(
        base={"tests/test_old.py": OLD_TEST + edited},
        fix={"shop.py": ADDS_TAX, "tests/test_old.py": IMPORTS_TAX + edited.replace("0", "False") + TESTS_TAX},
    )
    names = [test.split("::")[1] for test in found.evidence.fail_to_pass]
    assert names == ["test_total", "test_double", "test_edited", "test_tax"]
    assert (found.evidence.dragged_down, found.evidence.labels) == ((OLD_ID,), ("load_error_before_fix",))
    assert "base" in sides(found)


def test_a_fix_that_fails_a_dragged_down_test_breaks_it(lab):
    found = lab.try_fix(fix={"shop.py": ADDS_TAX.replace("* 2", "* 3"), "tests/test_old.py": IMPORTS_TAX + TESTS_TAX})
    assert (found.reason, found.evidence.broken) == (Reason.BREAKS_TESTS, (OLD_ID,))


def test_a_conftest_that_cannot_import_drags_the_whole_suite_down(lab):
    found = lab.try_fix(fix={"shop.py": ADDS_TAX, "tests/conftest.py": "from shop import tax\n"})
    assert (found.evidence.fail_to_pass, found.evidence.dragged_down) == ((NEW_ID, OLD_ID), (OLD_ID,))


@pytest.mark.parametrize(
    "test",
    [
        "import not_installed_anywhere\n" + NEW_TEST,
        "import pytest\npytest.importorskip('not_installed_anywhere')\n" + NEW_TEST,
        NEW_TEST.replace("test_total()", "test_total(not_installed_anywhere)"),
        NEW_TEST + "    import not_installed_anywhere\n",
    ],
)
def test_a_missing_dependency_is_an_error_and_not_a_rejection(lab, test):
    found = lab.try_fix(fix={"tests/test_new.py": test})
    assert (found.reason, "not_installed_anywhere" in found.detail) == (Reason.ENVIRONMENT, True)


def test_a_module_named_like_a_missing_dependency_does_not_hide_it(lab):
    backend = {"backends/__init__.py": "", "backends/absent_db.py": "import absent_db\n"}
    found = lab.try_fix(base=backend, fix={"tests/test_new.py": "import backends.absent_db\n" + NEW_TEST})
    assert found.reason is Reason.ENVIRONMENT


def test_a_test_that_exists_only_with_the_fix_can_still_be_flaky(lab):
    lucky = COIN_TOSSES.replace("range(24)", "range(24 * __import__('shop').total([1]))")
    assert lab.try_fix(fix={"tests/test_luck.py": lucky}).reason is Reason.FLAKY


def test_tests_that_fail_before_only_for_want_of_a_dependency_prove_nothing(lab):
    found = lab.try_fix(base={"shop.py": "import not_installed_anywhere\n" + FIXED})
    assert found.reason is Reason.ENVIRONMENT


def test_a_test_that_needs_a_service_outside_the_sandbox_is_an_error(lab):
    with socket.create_server(("127.0.0.1", 0)) as server:
        calls_out = f"    __import__('socket').create_connection(('127.0.0.1', {server.getsockname()[1]}))\n"
        found = lab.try_fix(fix={"tests/test_new.py": NEW_TEST + calls_out})
    assert (found.reason, "service" in found.detail) == (Reason.ENVIRONMENT, True)


def test_it_is_an_error_when_no_test_passes_with_the_fix(lab):
    found = lab.try_fix(fix={"shop.py": "raise RuntimeError('no licence key')\n"})
    assert (found.reason, "no licence key" in found.detail) == (Reason.ENVIRONMENT, True)


def test_a_runner_that_gives_no_results_is_an_error(lab):
    found = lab.try_fix(base={"pytest.ini": "[pytest]\naddopts = --no-such-option\n"})
    assert (found.reason, "--no-such-option" in found.detail) == (Reason.NO_RESULTS, True)


def test_a_test_that_never_ends_is_a_time_out(lab):
    found = lab.try_fix(fix={"tests/test_new.py": "def test_forever():\n    while True:\n        pass\n"}, timeout=4)
    assert (found.reason, "test_forever" in found.detail) == (Reason.TIMEOUT, True)


def test_a_suite_over_the_budget_gives_way_to_the_nearest_tests(lab):
    slow = "import time\n\ndef test_slow():\n    time.sleep(600)\n"
    found = lab.try_fix(base={"tests/far/test_slow.py": slow}, budget=5)
    assert (found.reason, found.evidence.labels) == (None, ("nearest_tests",))
    assert found.evidence.targets == ("tests/test_new.py", "tests/test_old.py")
    assert lab.grade({"shop.py": FIXED}).verdict == "resolved"


def test_a_needed_file_outside_the_suite_is_run_and_a_test_that_was_flaky_still_is(lab):
    base = {"pytest.ini": "[pytest]\ntestpaths = tests\n", "extra/test_far.py": OLD_TEST}
    far = "extra/test_far.py::test_double"
    found = lab.try_fix(base=base, at_least=frozenset({"extra/test_far.py"}), flipped=frozenset({far}))
    assert (found.reason, found.evidence.flaky, found.evidence.pass_to_pass) == (Reason.FLAKY, (far,), (OLD_ID,))


def test_changed_tests_outside_the_configured_suite_still_count(lab):
    settings = {"pytest.ini": "[pytest]\ntestpaths = tests/unit\n", "tests/unit/test_unit.py": OLD_TEST}
    found = lab.try_fix(base=settings)
    assert (found.evidence.fail_to_pass, found.evidence.labels) == ((NEW_ID,), ("nearest_tests",))


@pytest.mark.parametrize("ending", ["os._exit(0)", "os.abort()", "pytest.exit('enough', 0)"])
def test_tests_cut_off_by_a_crash_are_run_again_and_not_counted_as_failing(lab, ending):
    crashes = f"import os, pytest, shop\n\ndef test_total():\n    if shop.total([1]) != 1:\n        {ending}\n"
    found = lab.try_fix(fix={"tests/test_new.py": crashes})
    assert (found.evidence.fail_to_pass, found.evidence.pass_to_pass) == ((NEW_ID,), (OLD_ID,))
    assert found.runs[1].status(OLD_ID) is Status.PASSED


def test_a_file_that_exits_on_import_does_not_hide_the_others(lab):
    found = lab.try_fix(base={"tests/test_a_script.py": "import sys\nsys.exit(0)\n"})
    assert (found.evidence.fail_to_pass, found.evidence.pass_to_pass) == ((NEW_ID,), (OLD_ID,))
