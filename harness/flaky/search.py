"""Chooses what to rerun: every condition in turn, and then each suspect against the control."""

import time
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Protocol

from harness.flaky.causes import Duel, name_cause
from harness.flaky.offers import Offer
from harness.flaky.records import CONDITION_TITLES, FACTORS, Condition, Diagnosis, Plan, Rerun, Sample, Setting, Tally
from harness.flaky.settings import setting

Watcher = Callable[[int, int, str], None]
"""Told of the runs done, the runs foreseen, and what comes next."""

_SURVEY_SHARE = 0.6
"""Of the time. The rest is kept for confirming."""
_TRIES = 3
"""A condition that gives no result this often, and never one, is not available."""
_ROUNDS = 16
_MORE_SEEDS = 20


class Subject(Protocol):
    @property
    def offers(self) -> Mapping[Condition, Offer]: ...

    def rerun(self, setting: Setting, seconds: float) -> Rerun: ...


class _OutOfTime(Exception):
    pass


class Search:
    def __init__(self, subject: Subject, plan: Plan, watch: Watcher) -> None:
        self.subject, self.plan, self.watch = subject, plan, watch
        self.conditions = [each for each in subject.offers if each in plan.factors or each not in FACTORS]
        held = Condition.CONTROL if Condition.CONTROL in subject.offers else Condition.VERIFIED
        self.control = setting(held, 0, plan.seed)
        self.results: defaultdict[Setting, list[bool]] = defaultdict(list)
        self.samples: dict[tuple[Condition, bool], Sample] = {}
        self.silent = Counter[Condition]()
        self.why_silent: dict[Condition, str] = {}
        self.duels: list[Duel] = []
        self.started = time.monotonic()
        self.done = 0
        self.foreseen = plan.runs * sum(subject.offers[each].available for each in self.conditions)
        self.out_of_time = False

    def run(self) -> Diagnosis:
        with suppress(_OutOfTime):
            self._survey()
            self._seek_hash_seed()
            for condition in self.conditions:
                if condition in FACTORS:
                    self._confirm(condition)
        self.watch(self.done, self.done, "")
        cause, evidence = name_cause(self.results, self.duels, self.control)
        if self.out_of_time:
            evidence.append(f"The {self.plan.seconds:g} s allowed were too few for all of the planned runs.")
        tallies = tuple(map(self._tally, self.conditions))
        return Diagnosis(cause, tuple(evidence), tallies, self.out_of_time, self._spent())

    def _survey(self) -> None:
        """In turns, so that a short budget or a busy minute touches every condition alike."""
        for number in range(self.plan.runs):
            if number and self._spent() > self.plan.seconds * _SURVEY_SHARE:
                self.out_of_time = True
                return
            for condition in self.conditions:
                given_up = self.silent[condition] >= _TRIES and not self._of(condition)
                if self.subject.offers[condition].available and not given_up:
                    self._try(setting(condition, number, self.plan.seed))

    def _seek_hash_seed(self) -> None:
        """Runs as verified draw their own seeds, and may have met a result that none of ours has given yet."""
        if Condition.HASH_SEED not in self.conditions or self.control.condition is not Condition.CONTROL:
            return
        for number in range(self.plan.runs, self.plan.runs + _MORE_SEEDS):
            explained = {*self._of(Condition.CONTROL), *self._of(Condition.HASH_SEED)}
            if explained.issuperset(self._of(Condition.VERIFIED)) or self.out_of_time:
                return
            self._try(setting(Condition.HASH_SEED, number, self.plan.seed))

    def _confirm(self, condition: Condition) -> None:
        usual = self.results.get(self.control)
        tried = [each for each in self.results if each.condition is condition]
        if not usual or not tried:
            return

        def gap(each: Setting) -> float:
            return _share(usual) - _share(self.results[each])

        # Against a control that flips, only a setting that ends the failures would be a cause.
        suspect = min(tried, key=gap) if 0 < _share(usual) < 1 else max(tried, key=lambda each: abs(gap(each)))
        if not gap(suspect):
            return
        duel = Duel(suspect, self.control, fails=gap(suspect) > 0)
        self.duels.append(duel)
        for _ in range(max(_ROUNDS, self.plan.runs)):
            self.foreseen = self.done + 2 * max(1, 6 - duel.rounds)
            own, control = self._try(suspect), self._try(self.control)
            if own is not None and control is not None:
                duel.rounds += 1
                duel.suspect_failed += not own
                duel.control_failed += not control
            if duel.confirmed or duel.hopeless:
                return

    def _try(self, chosen: Setting) -> bool | None:
        condition, left = chosen.condition, self.plan.seconds - self._spent()
        if left > 0:
            self.watch(self.done, self.foreseen, CONDITION_TITLES[condition])
            rerun = self.subject.rerun(chosen, min(self.plan.timeout, left))
        # A run that the budget cut short says nothing about its condition.
        if left <= 0 or (rerun.passed is None and self._spent() >= self.plan.seconds):
            self.out_of_time = True
            raise _OutOfTime
        self.done += 1
        if rerun.passed is None:
            self.silent[condition] += 1
            self.why_silent[condition] = rerun.message
        else:
            self.results[chosen].append(rerun.passed)
            self.samples.setdefault((condition, rerun.passed), Sample(str(chosen), rerun.message, rerun.log))
        return rerun.passed

    def _spent(self) -> float:
        return time.monotonic() - self.started

    def _of(self, condition: Condition) -> list[bool]:
        return [passed for each, own in self.results.items() if each.condition is condition for passed in own]

    def _tally(self, condition: Condition) -> Tally:
        offer, results, silent = self.subject.offers[condition], self._of(condition), self.silent[condition]
        if not offer.available:
            return Tally(condition, False, offer.note)
        if not results:
            why = self.why_silent.get(condition, "There was no time left for it.")
            return Tally(condition, False, why, no_result=silent)
        note = f"{offer.note} Runs without a result: {self.why_silent[condition]}" if silent else offer.note
        samples = self.samples.get((condition, True)), self.samples.get((condition, False))
        return Tally(condition, True, note, sum(results), results.count(False), silent, *samples)


def _share(results: list[bool]) -> float:
    return sum(results) / len(results)
