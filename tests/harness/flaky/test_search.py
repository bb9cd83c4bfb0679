"""The rule that names a cause, on scripted tests, where it can be tried thousands of times."""

import random
import time
from collections import Counter

import pytest

from harness.flaky.offers import Offer, offers
from harness.flaky.records import Cause, Condition, Plan, Rerun
from harness.flaky.search import Search
from harness.records import Component


class Scripted:
    def __init__(self, passes, **unavailable):
        self.passes = passes
        self.offers = {each: Offer(each not in unavailable, unavailable.get(each, "")) for each in Condition}

    def rerun(self, setting, seconds):
        return Rerun(self.passes(setting), "unknown option")


def search(passes, plan=None, **unavailable):
    return Search(Scripted(passes, **unavailable), plan or Plan(), lambda *news: None).run()


@pytest.mark.parametrize("rate", [0.1, 0.5, 0.9])
def test_a_coin_is_not_blamed_on_a_condition(rate):
    coin = random.Random(rate)
    causes = Counter(search(lambda setting: coin.random() < rate).cause for _ in range(500))
    assert causes[Cause.CHANCE] >= 485
    assert causes.total() - causes[Cause.CHANCE] - causes[Cause.INCONCLUSIVE] - causes[Cause.NOT_REPRODUCED] <= 5


def test_the_hash_seed_is_found_when_the_control_has_the_bad_one():
    found = search(lambda setting: setting.condition is Condition.HASH_SEED and setting.value == "5")
    assert found.cause is Cause.HASH_SEED
    assert "0 times with hash seed 5 and 6 times in the control" in found.evidence[0]


def test_what_makes_a_coin_worse_is_not_its_cause():
    coin = random.Random(1)
    found = search(lambda setting: setting.condition is not Condition.CLOCK and coin.random() < 0.8)
    assert found.cause is Cause.CHANCE


def test_flips_that_end_when_it_runs_alone_come_from_other_tests():
    coin = random.Random(1)
    found = (search(lambda setting: setting.condition is Condition.ALONE or coin.random() < 0.3) for _ in range(100))
    assert sum(each.cause is Cause.ORDER for each in found) >= 80


def test_more_hash_seeds_are_tried_when_only_the_runs_as_verified_fail():
    found = search(lambda setting: setting.condition is not Condition.VERIFIED and setting.value != "9", Plan(runs=2))
    assert found.cause is Cause.HASH_SEED


def test_what_cannot_be_done_is_never_a_pass():
    found = search(lambda setting: None if setting.condition is Condition.ORDER else True, clock="No clock.")
    missing = {tally.condition: (tally.note, tally.passed) for tally in found.tallies if not tally.available}
    assert missing == {Condition.ORDER: ("unknown option", 0), Condition.CLOCK: ("No clock.", 0)}
    assert found.cause is Cause.NOT_REPRODUCED


def test_a_suspect_that_there_is_no_time_to_confirm_is_not_named():
    runs = []

    def slow_after_the_survey(setting):
        runs.append(setting)
        time.sleep(0.5 * (len(runs) > len(Condition)))
        return setting.condition is not Condition.TIME_ZONE

    found = search(slow_after_the_survey, Plan(runs=1, seconds=0.4))
    assert (found.cause, found.out_of_time, len(runs)) == (Cause.INCONCLUSIVE, True, len(Condition) + 1)


@pytest.mark.parametrize(
    ("component", "missing"),
    [
        (Component("python", "3.12", "exit-code"), {"alone", "order", "clock"}),
        (Component("python", "3.12", "pytest", variables={"PYTHONHASHSEED": "0"}), {"hash_seed"}),
        (Component("javascript", "20", "jest", command="TZ=UTC jest"), {"hash_seed", "time_zone"}),
        (Component("java", "17", "maven"), {"order", "hash_seed", "clock"}),
    ],
)
def test_a_recipe_that_leaves_no_way_is_offered_none(component, missing):
    assert {each for each, offer in offers(component, "a::b", b"").items() if not offer.available} == missing
