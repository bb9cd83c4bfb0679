"""Which conditions a component's runner and language can really provide, in words."""

import re
from dataclasses import dataclass
from pathlib import Path

from harness.flaky.records import Condition
from harness.flaky.settings import ZONES
from harness.records import Component
from harness.runners.registry import RUNNERS

_ZONE_FILES = Path("/usr/share/zoneinfo")
_JUNIT_5 = "JUnit 5's random order of classes and methods."
_ORDERS = {
    "pytest": "Files, classes and tests are shuffled.",
    "jest": "jest --randomize, within each file.",
    "vitest": "vitest --sequence.shuffle.",
    "mocha": "Suites and tests are shuffled.",
    "go-test": "go test -shuffle, within each package.",
    "cargo-test": "libtest's --shuffle-seed, one test at a time.",
    "maven": _JUNIT_5,
    "gradle": _JUNIT_5,
}
_HASHING = {
    "go": "Go orders maps at random, and has no seed to set. That counts as randomness within the test.",
    "rust": "Rust seeds each HashMap at random, and has no seed to set. That counts as randomness within the test.",
    "java": "The JVM has no hash seed to set.",
    "javascript": "JavaScript's objects, maps and sets keep their order under any hash seed.",
}


@dataclass(frozen=True)
class Offer:
    available: bool
    note: str


def offers(component: Component, test: str, source: bytes) -> dict[Condition, Offer]:
    """`source` is the test's file. The control is left out where it would be the same as verified."""
    hashing = _hash_seed(component)
    control = Offer(True, "The control: each condition below changes one thing from this.")
    return {
        Condition.VERIFIED: Offer(True, "The tests that verification runs, with nothing changed."),
        **({Condition.CONTROL: control} if hashing.available else {}),
        Condition.ALONE: _alone(component),
        Condition.ORDER: _order(component, test, source),
        Condition.HASH_SEED: hashing,
        Condition.TIME_ZONE: _time_zone(component),
        Condition.CLOCK: _clock(component),
    }


def _sets(component: Component, variable: str) -> bool:
    return variable in component.variables or bool(re.search(rf"\b{variable}=", component.command))


def _alone(component: Component) -> Offer:
    if not RUNNERS[component.runner].SELECTS_FILES:
        return Offer(False, "This runner can only run the whole suite.")
    return Offer(True, "The test's whole file: the runner could not pick it by name.")


def _order(component: Component, test: str, source: bytes) -> Offer:
    how = _ORDERS.get(component.runner)
    if how is None or (component.runner == "cargo-test" and "::doc" in test):
        return Offer(False, "This runner cannot shuffle these tests.")
    if how is _JUNIT_5 and b"org.junit.jupiter" not in source:
        return Offer(False, "Only JUnit 5 can shuffle tests by a seed.")
    return Offer(True, how)


def _hash_seed(component: Component) -> Offer:
    if component.language != "python":
        return Offer(False, _HASHING.get(component.language, "There is no hash seed to set."))
    if _sets(component, "PYTHONHASHSEED"):
        return Offer(False, "The recipe fixes PYTHONHASHSEED.")
    return Offer(True, "Another PYTHONHASHSEED for each run.")


def _time_zone(component: Component) -> Offer:
    if _sets(component, "TZ"):
        return Offer(False, "The recipe fixes TZ.")
    # Node and the JVM bring their own zones. The others would take an unknown one for UTC, and say nothing.
    if component.language not in ("javascript", "java") and not all((_ZONE_FILES / zone).exists() for zone in ZONES):
        return Offer(False, "This machine has no time zone data. Install tzdata.")
    return Offer(True, "TZ from UTC−11 to UTC+14.")


def _clock(component: Component) -> Offer:
    if component.runner == "pytest":
        return Offer(True, "time and datetime start at other dates and hours.")
    if component.language != "javascript":
        return Offer(False, "The clock can be shifted only under pytest and Node.js.")
    if "NODE_OPTIONS=" in component.command:
        return Offer(False, "The test command sets NODE_OPTIONS, through which the clock is shifted.")
    return Offer(True, "Date starts at other dates and hours.")
