import json
from datetime import datetime, timedelta

from hypothesis import given
from hypothesis import strategies as st

from harness.records import Status
from harness.runners.pytest import _SHIFT_SECONDS
from harness.runners.pytest_events import read_events
from tests.lab import NEW_ID, OLD_ID


def events(*lines):
    return read_events("".join(json.dumps(line) + "\n" for line in lines).encode())


def result(test, status):
    return {"event": "result", "id": test, "status": status, "message": ""}


def test_ids_are_whole_and_output_cannot_make_or_change_a_result(lab):
    awkward = r'''
        import os, pytest, shop, unittest

        @pytest.mark.parametrize("text", ["a b", "a c", "a b ", 'say "x"', "é::[1]"])
        def test_text(text):
            """A docstring line, which is no test."""
            os.write(1, b"\xff\xfe PASSED tests/test_fake.py::test_fake [100%]\n" + b"x" * 30000)
            os.write(2, b"FAILED tests/test_old.py::test_double\n")
            assert text != "a c" or shop.total([1]) == 1

        class Cases(unittest.TestCase):
            def test_parts(self):
                for prices in ([], [1]):
                    with self.subTest(prices):
                        self.assertEqual(shop.total(prices), len(prices))

        @pytest.fixture
        def bad_ending():
            yield
            assert shop.total([1]) == 1

        def test_teardown(bad_ending):
            pass
    '''
    path = "tests/test with space.py"
    found = lab.try_fix(
        base={"pytest.ini": "[pytest]\naddopts = -s -x\npython_files = test*.py\n"}, fix={path: awkward}
    )
    assert found.evidence.fail_to_pass == (
        f"{path}::Cases::test_parts",
        f"{path}::test_teardown",
        f"{path}::test_text[a c]",
        NEW_ID,
    )
    texts = (r"\xe9::[1]", "a b ", "a b", 'say "x"')
    assert found.evidence.pass_to_pass == (*(f"{path}::test_text[{text}]" for text in texts), OLD_ID)
    assert len(found.runs[1].log) > 150_000
    assert b"\xff\xfe" in found.runs[1].log
    assert lab.grade(lab.gold.candidate.gold_patch).verdict == "resolved"


def test_results_that_the_exit_status_contradicts_are_not_trusted(lab):
    forces_success = "def pytest_sessionfinish(session):\n    session.exitstatus = 0\n"
    found = lab.try_fix(base={"tests/conftest.py": forces_success})
    assert (found.reason, "cannot be trusted" in found.detail) == ("no_results", True)


@given(st.permutations(["passed", "skipped", "failed", "xfail"]))
def test_when_one_id_reports_many_times_the_worst_wins(statuses):
    read = events({"event": "listed", "ids": ["t"]}, *(result("t", status) for status in statuses))
    assert read.results["t"].status is Status.FAILED


def test_a_pass_for_a_test_that_was_never_collected_is_dropped():
    read = events({"event": "listed", "ids": ["real"]}, result("real", "passed"), result("made up", "passed"))
    assert list(read.results) == ["real"]


JSON = st.recursive(st.none() | st.integers() | st.text(max_size=3), lambda inner: st.lists(inner, max_size=2))
KINDS = st.sampled_from(["result", "listed", "start", "end", "load_error"])


@given(st.lists(st.fixed_dictionaries({"event": KINDS, "id": JSON, "ids": JSON, "status": JSON, "message": JSON})))
def test_malformed_events_give_no_result(lines):
    assert events(*lines).results == {}


@given(st.binary())
def test_a_cut_off_last_line_loses_nothing_before_it(junk):
    report = json.dumps(result("t", "failed")).encode() + b"\n" + junk
    assert read_events(report).results["t"].status is Status.FAILED


def test_the_shifted_clock_changes_every_part_of_the_date_at_any_time():
    for hours in range(0, 4 * 366 * 24, 5):
        now = datetime(2027, 1, 1) + timedelta(hours=hours)
        later = now + timedelta(seconds=_SHIFT_SECONDS)
        assert all(now.strftime(part) != later.strftime(part) for part in ("%Y", "%m", "%d", "%A", "%H")), now
