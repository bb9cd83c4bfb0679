"""From counts to a cause. Nothing here runs anything."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import comb

from harness.flaky.records import Cause, Condition, Setting
from harness.wording import count

LUCK = 0.002
"""A difference counts when chance would give it no more often than this: six runs against six, at the least."""

_CAUSES = {
    Condition.ALONE: Cause.ORDER,
    Condition.ORDER: Cause.ORDER,
    Condition.HASH_SEED: Cause.HASH_SEED,
    Condition.TIME_ZONE: Cause.TIME_ZONE,
    Condition.CLOCK: Cause.CLOCK,
}


@dataclass
class Duel:
    """A suspect against the control, turn about. The runs that raised the suspicion are not counted."""

    suspect: Setting
    control: Setting
    fails: bool
    """Whether the suspect is thought to make the test fail, or pass."""
    rounds: int = 0
    suspect_failed: int = 0
    control_failed: int = 0

    @property
    def lead(self) -> int:
        return (self.suspect_failed - self.control_failed) * (1 if self.fails else -1)

    @property
    def luck(self) -> float:
        """Fisher's exact test, one-sided."""
        failures, most = self.suspect_failed + self.control_failed, self.suspect_failed
        if not self.fails:
            most = self.control_failed
        ways = sum(comb(self.rounds, own) * comb(self.rounds, failures - own) for own in range(most, failures + 1))
        return ways / comb(2 * self.rounds, failures)

    @property
    def confirmed(self) -> bool:
        return self.luck <= LUCK

    @property
    def hopeless(self) -> bool:
        return self.rounds >= 4 and self.lead * 4 <= self.rounds

    def __str__(self) -> str:
        return (
            f"In {count(self.rounds, 'fresh run')} of each, it failed {count(self.suspect_failed, 'time')} "
            f"{self.suspect} and {count(self.control_failed, 'time')} in the control ({self.control}). "
            f"Chance would do that about once in {round(1 / self.luck):,} tries."
        )


def name_cause(
    results: Mapping[Setting, Sequence[bool]], duels: Sequence[Duel], control: Setting
) -> tuple[Cause, list[str]]:
    """`results` says of each run that had a result whether it passed."""
    every = [passed for own in results.values() for passed in own]
    if len(every) < 2:
        return Cause.INCONCLUSIVE, ["Too few runs gave a result."]
    if len(set(every)) == 1:
        return Cause.NOT_REPRODUCED, [f"It {'passed' if every[0] else 'failed'} in all {len(every):,} runs."]
    # Where there is a separate control, runs as verified differ in their hash seeds.
    alike = {each: own for each, own in results.items() if each == control or each.condition is not Condition.VERIFIED}
    unsteady = [each for each, own in alike.items() if len(set(own)) > 1]
    confirmed = [duel for duel in duels if duel.confirmed]
    # What only makes an unsteady test worse is not why it is unsteady.
    causes = [duel for duel in confirmed if control not in unsteady or not duel.suspect_failed]
    if causes:
        first = min(causes, key=lambda duel: not _explains_verification(duel, results))
        return _CAUSES[first.suspect.condition], [str(first), *_others(confirmed, first)]
    if unsteady:
        shown = control if control in unsteady else unsteady[0]
        passes, runs = sum(results[shown]), len(results[shown])
        evidence = f"Of {runs:,} identical runs ({shown}), {passes:,} passed and {runs - passes:,} failed."
        return Cause.CHANCE, [evidence, *(_others(confirmed) or ["No condition was shown to make a difference."])]
    return Cause.INCONCLUSIVE, [
        f"It failed in {every.count(False):,} of {len(every):,} runs, but no setting was shown to be the cause. "
        "Investigate with more runs or more time."
    ]


def _explains_verification(duel: Duel, results: Mapping[Setting, Sequence[bool]]) -> bool:
    """Of the factors, only the hash seed changes between runs as verified."""
    flips = len(set(results.get(Setting(Condition.VERIFIED), ()))) > 1
    return flips and duel.suspect.condition is Condition.HASH_SEED


def _others(confirmed: Sequence[Duel], named: Duel | None = None) -> list[str]:
    return [f"This matters too. {duel}" for duel in confirmed if duel is not named]
