"""Each cause, on a real pytest project."""

from datetime import UTC, datetime

import pytest

from harness.errors import CancelledError
from harness.flaky.bench import Bench
from harness.flaky.investigation import investigate
from harness.flaky.records import Cause, Condition, Plan, Setting
from tests.kits.pytest import KITS

FILE = "tests/test_case.py"
SOURCE = """
    import datetime, os, pickle, pytest, time

    seen = []

    def test_order(): assert not seen
    def test_pollutes(): seen.append(1)
    def test_needs_another(): assert seen
    def test_hash(): assert hash("b") % 2
    def test_zone(): assert datetime.datetime.fromtimestamp(0).hour == 0
    def test_skips(): datetime.datetime.fromtimestamp(0).hour == 0 or pytest.skip()
    def test_clock(): assert datetime.date.today().year == YEAR

    def test_coin():
        # The one folder that outlives a run, so that this coin never lands the same way by luck.
        with open(os.environ["PATCHMILL_BUILD_CACHE"] + "/tosses", "a") as tosses:
            tosses.write("x")
            assert tosses.tell() % 3

    def test_dates_still_work():
        now = datetime.datetime.now()
        assert type(now) is datetime.datetime and isinstance(now, datetime.date)
        assert pickle.loads(pickle.dumps(now)) == now
        assert abs(now.timestamp() - time.time()) < 60 and time.strftime("%Y") == "2040"
        assert datetime.datetime.utcnow().year == datetime.datetime.today().year == 2040
"""


@pytest.fixture
def workspace(built):
    source = SOURCE.replace("YEAR", str(datetime.now(UTC).year))
    return built(KITS[0], {FILE: source})


@pytest.mark.parametrize(
    ("name", "factor", "runs", "cause"),
    [
        ("test_order", Condition.ORDER, 2, Cause.ORDER),
        ("test_hash", Condition.HASH_SEED, 2, Cause.HASH_SEED),
        ("test_zone", Condition.TIME_ZONE, 1, Cause.TIME_ZONE),
        ("test_clock", Condition.CLOCK, 1, Cause.CLOCK),
        ("test_coin", Condition.TIME_ZONE, 1, Cause.CHANCE),
        ("test_pollutes", Condition.ALONE, 1, Cause.NOT_REPRODUCED),
    ],
)
def test_the_cause_is_named(workspace, name, factor, runs, cause):
    found = investigate(workspace, f"{FILE}::{name}", [FILE], Plan(runs=runs, factors=(factor,)))
    assert found.cause is cause, found.evidence
    assert [tally.condition for tally in found.tallies] == [Condition.VERIFIED, Condition.CONTROL, factor]
    failing = [tally.failing for tally in found.tallies if tally.failing]
    assert bool(failing) == (cause is not Cause.NOT_REPRODUCED)
    assert all(name in sample.log and "assert" in sample.message for sample in failing)


def test_a_skip_does_not_pass_for_a_pass(workspace):
    found = investigate(workspace, f"{FILE}::test_skips", [FILE], Plan(runs=1, factors=(Condition.TIME_ZONE,)))
    assert found.cause is Cause.TIME_ZONE


def test_alone_is_the_single_test_and_says_so(workspace):
    bench = Bench(workspace, f"{FILE}::test_needs_another", (), 1)
    rerun = bench.rerun(Setting(Condition.ALONE), 60)
    assert (rerun.passed, "1 failed in" in rerun.log) == (False, True)
    assert "single test" in bench.offers[Condition.ALONE].note


def test_the_shifted_clock_leaves_dates_as_they_were(workspace):
    bench = Bench(workspace, f"{FILE}::test_dates_still_work", [FILE], 1)
    rerun = bench.rerun(Setting(Condition.CLOCK, "2040-05-05T12:00:00Z"), 60)
    assert rerun.passed, rerun.message


def test_a_stop_ends_it(workspace):
    with pytest.raises(CancelledError):
        investigate(workspace, f"{FILE}::test_coin", (), Plan(), lambda *news: workspace.site.stop.set())
