"""A dataset's test lists beside what our runs showed."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Literal

from harness.formats.published import Claim
from harness.records import Evidence, Run, Side, Status
from harness.runners.base import file_of, last_words
from harness.verify.matching import Matcher
from harness.wording import count

Listed = Literal["fail_to_pass", "pass_to_pass"]
_LISTS: tuple[Listed, ...] = ("fail_to_pass", "pass_to_pass")
_MOST_NAMED = 20


class Cause(StrEnum):
    """Why a test is not in the same list on both sides."""

    PASSES_BEFORE = "passes_before"
    FAILS_BEFORE = "fails_before"
    DRAGGED_DOWN = "dragged_down"
    FAILS_ON_BOTH_SIDES = "fails_on_both_sides"
    BROKEN = "broken"
    FLAKY = "flaky"
    SKIPPED = "skipped"
    SET_ASIDE = "set_aside"
    AMBIGUOUS = "ambiguous"
    NOT_RUN = "not_run"
    NOT_FOUND = "not_found"
    FILE_NOT_LISTED = "file_not_listed"
    NOT_LISTED = "not_listed"


WORDS = {
    Cause.PASSES_BEFORE: "passing without the fix",
    Cause.FAILS_BEFORE: "failing without the fix",
    Cause.DRAGGED_DOWN: "dragged down",
    Cause.FAILS_ON_BOTH_SIDES: "failing on both sides",
    Cause.BROKEN: "broken by the fix",
    Cause.FLAKY: "flaky",
    Cause.SKIPPED: "skipped",
    Cause.SET_ASIDE: "set aside",
    Cause.AMBIGUOUS: "ambiguous",
    Cause.NOT_RUN: "not run",
    Cause.NOT_FOUND: "not found",
    Cause.FILE_NOT_LISTED: "in files that the row does not list",
    Cause.NOT_LISTED: "beside tests that the row lists",
}


@dataclass(frozen=True)
class Line:
    """One id of theirs, or one of ours that no id of theirs stands for."""

    theirs: str | None
    their_list: Listed | None
    ours: tuple[str, ...]
    """At most 20, those that decide `our_list` first."""
    our_list: Listed | None
    before: Status | None = None
    """Of the first of `ours`, in the first full run of that side. None if there was no such run."""
    after: Status | None = None
    cause: Cause | None = None
    """None where the two agree."""
    why: str = ""


@dataclass(frozen=True)
class Tally:
    theirs: int
    agreed: int
    ours: int
    only_ours: int


@dataclass(frozen=True)
class Comparison:
    fail_to_pass: Tally
    pass_to_pass: Tally
    lines: tuple[Line, ...]

    @property
    def differences(self) -> list[Line]:
        """But for our further `pass_to_pass` tests: most datasets run a few files, and we run the whole suite."""
        return [line for line in self.lines if line.cause and (line.theirs is not None or line.our_list != _LISTS[1])]


def compare(claim: Claim, evidence: Evidence, runs: Sequence[Run]) -> Comparison:
    seen = _Seen(evidence, runs)
    matcher = Matcher(seen.tests)
    claimed = [(name, each, matcher.matches(each)) for name in _LISTS for each in dict.fromkeys(getattr(claim, name))]
    lines = [seen.line(theirs, name, ours, matcher.names_a_group(theirs)) for name, theirs, ours in claimed]
    covered = {test for _, _, ours in claimed for test in ours}
    files = set(map(file_of, covered))
    lines += [seen.extra(test, files) for test in seen.lists if test not in covered]

    def tally(name: Listed) -> Tally:
        theirs = [line for line in lines if line.their_list == name]
        only_ours = sum(line.theirs is None and line.our_list == name for line in lines)
        return Tally(len(theirs), sum(line.cause is None for line in theirs), len(getattr(evidence, name)), only_ours)

    return Comparison(tally("fail_to_pass"), tally("pass_to_pass"), tuple(lines))


class _Seen:
    def __init__(self, evidence: Evidence, runs: Sequence[Run]) -> None:
        self.evidence = evidence
        self.lists: dict[str, Listed] = {test: name for name in _LISTS for test in getattr(evidence, name)}
        self.dragged, self.flaky, self.broken = map(set, (evidence.dragged_down, evidence.flaky, evidence.broken))
        self.before, self.after = _first(runs, "before"), _first(runs, "after")
        self.tests = {*self.lists, *evidence.set_aside, *(test for run in runs for test in run.results)}

    def line(self, theirs: str, listed: Listed, ours: tuple[str, ...], is_group: bool) -> Line:
        if not ours:
            return Line(theirs, listed, (), None, None, None, *self._absent())
        ranked = sorted(ours, key=self._weight)
        test, our_list = ranked[0], self.lists.get(ranked[0])
        cause, why = (None, "") if our_list == listed else self._cause(test, listed)
        if len(ours) > 1:
            if not is_group and {listed} < {self.lists.get(each) for each in ours}:
                cause = Cause.AMBIGUOUS
            why = f"It stands for {count(len(ours), 'test')} of ours." + f" Of the first: {why}" * bool(why)
        return Line(theirs, listed, tuple(ranked[:_MOST_NAMED]), our_list, *self._statuses(test), cause, why)

    def extra(self, test: str, listed_files: set[str]) -> Line:
        if test in self.dragged:
            cause, why = self._cause(test)
        elif file_of(test) in listed_files:
            cause, why = Cause.NOT_LISTED, "The row lists other tests of its file, and not this one."
        else:
            cause, why = Cause.FILE_NOT_LISTED, "The row lists no test of its file."
        return Line(None, None, (test,), self.lists[test], *self._statuses(test), cause, why)

    def _weight(self, test: str) -> int:
        """As a runner judges a class: one failure fails it, and a skipped test does not count."""
        fails = self.after is not None and self.after.status(test).failing
        if fails or test in self.flaky:
            return 0
        if self.lists.get(test) == "fail_to_pass" or (self.before and self.before.status(test).failing):
            return 1 + (test in self.dragged)
        return 3 if test in self.lists else 4

    def _statuses(self, test: str) -> tuple[Status | None, Status | None]:
        return (self.before.status(test) if self.before else None, self.after.status(test) if self.after else None)

    def _absent(self) -> tuple[Cause, str]:
        if self.after is None:
            return Cause.NOT_RUN, "The verification ended before the whole suite had run on both sides."
        if self.evidence.targets:
            return Cause.NOT_RUN, "Only the test files nearest the change were run, and none has such a test."
        if "part_of_repository" in self.evidence.labels:
            return Cause.NOT_RUN, "Only the projects that the change touches were run, and none has such a test."
        if unloaded := sorted(self.after.load_errors):
            return Cause.NOT_FOUND, f"No test that ran has this name. With the fix, {unloaded[0]} does not load."
        return Cause.NOT_FOUND, "No test that ran has this name."

    def _cause(self, test: str, listed: Listed | None = None) -> tuple[Cause, str]:
        before, after = self._statuses(test)
        if test in self.flaky:
            return Cause.FLAKY, "It changed its result between like runs."
        if test in self.broken:
            return Cause.BROKEN, f"It passes without the fix, and fails with it{_said(self.after, test)}"
        if test in self.dragged:
            return Cause.DRAGGED_DOWN, "It is unchanged, and its file cannot load or compile before the fix."
        if self.lists.get(test) == "fail_to_pass":
            return Cause.FAILS_BEFORE, f"Here it fails without the fix{_said(self.before, test)}"
        if Status.SKIPPED in (before, after):
            return Cause.SKIPPED, f"It is skipped{_said(self.before if before is Status.SKIPPED else self.after, test)}"
        if before and after and before.failing and after.failing:
            return Cause.FAILS_ON_BOTH_SIDES, f"It fails with and without the fix{_said(self.after, test)}"
        if test in self.evidence.set_aside:
            return Cause.SET_ASIDE, self.evidence.set_aside[test]
        if before is Status.PASSED and (test in self.lists or listed == "fail_to_pass"):
            return Cause.PASSES_BEFORE, "Here it passes without the fix."
        return Cause.NOT_RUN, "The verification ended before it had run on both sides."


def _first(runs: Sequence[Run], side: Side) -> Run | None:
    return min((run for run in runs if run.side == side), key=lambda run: run.early, default=None)


def _said(run: Run | None, test: str) -> str:
    """The end of the sentence: the runner's own words, if it had any."""
    words = last_words(run.result(test).message.encode()) if run else ""
    return f": {words[:200].rstrip('.')}." if words else "."
