"""Choosing the tasks that fill the plan."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from curation.models import Task
from curation.services.plan.targets import SOURCES, Quota, aims, key_of, quotas
from curation.services.review.policy import Rules
from harness.errors import PatchmillError

_ANY = "any"


@dataclass(frozen=True)
class Shortfall:
    key: str
    """As in the targets: `python`, `synthetic` or `python.real`."""
    target: int
    chosen: int

    @property
    def missing(self) -> int:
        return self.target - self.chosen

    def __str__(self) -> str:
        return f"{self.key}: {self.chosen:,} of {self.target:,}, {self.missing:,} missing"


@dataclass(frozen=True)
class Filled:
    tasks: list[Task]
    """Oldest first."""
    targets: dict[str, int]
    shortfall: list[Shortfall]
    """A source's shortfall overlaps those of the languages, so they do not add up."""


def fill(eligible: Iterable[Task], targets: Mapping[str, int] | None = None) -> Filled:
    """The same tasks and targets give the same choice, in whatever order they come. Default: the team's plan.

    Raises PatchmillError if there is no target.
    """
    wanted = {key: n for key, n in (Rules.now().policy.plan if targets is None else targets).items() if n}
    if not wanted:
        raise PatchmillError("The plan has no targets. Set one, as in `patchmill plan set python=550`.")
    by_language = bool(quotas(wanted))
    pools: defaultdict[tuple[str, str], list[Task]] = defaultdict(list)
    for task in eligible:
        pools[key_of(task.language, wanted) if by_language else _ANY, task.source].append(task)
    taken = allot(wanted, Counter({place: len(pool) for place, pool in pools.items()}))
    chosen = [task for place, count in taken.items() for task in _spread(pools[place])[:count]]
    counts = tally(taken)
    short = [Shortfall(key, target, counts[key]) for key, target in aims(wanted).items() if counts[key] < target]
    return Filled(sorted(chosen, key=lambda task: task.pk), wanted, short)


def allot(targets: Mapping[str, int], ready: Counter[tuple[str, str]]) -> Counter[tuple[str, str]]:
    """How many to take of those that are ready, both by the key of a quota and the source."""
    real, synthetic = (targets.get(source, 0) for source in SOURCES)
    places = quotas(targets)
    if not places:
        have = tally(ready)
        ready = Counter({(_ANY, source): have[source] for source in SOURCES})
        places = [Quota(_ANY, real + synthetic, real, synthetic)]
    most = {each: min(ready[each.key, "synthetic"], each.synthetic or each.total - each.real) for each in places}
    asked = {each: most[each] * bool(each.synthetic) for each in places}
    top_up = {each: max(asked[each], min(most[each], each.total - ready[each.key, "real"])) for each in places}
    room = min(synthetic or sum(top_up.values()), max(0, sum(each.total for each in places) - real))
    # A synthetic task displaces a real one only for a target that asks for it.
    given = dict.fromkeys(places, 0)
    for limits in (asked, top_up, most):
        _deal(room - sum(given.values()), given, limits)
    taken = Counter[tuple[str, str]]()
    for each, count in given.items():
        taken[each.key, "real"] = min(ready[each.key, "real"], each.total - count)
        taken[each.key, "synthetic"] = count
    return taken


def tally(counts: Counter[tuple[str, str]]) -> Counter[str]:
    """By each key of a target that they count towards."""
    found = Counter[str]()
    for (group, source), count in counts.items():
        found.update(dict.fromkeys((group, source, f"{group}.{source}"), count))
    return found


def _deal(count: int, given: dict[Quota, int], limits: Mapping[Quota, int]) -> None:
    """Each place goes to the quota that has the smallest share of its total so far."""
    turns = (((n / each.total, each.key, each) for n in range(given[each], limits[each])) for each in given)
    for *_, each in heapq.nsmallest(count, (turn for hand in turns for turn in hand)):
        given[each] += 1


def _spread(tasks: list[Task]) -> list[Task]:
    """One from each repository in turn, oldest first. Near-duplicates of an earlier one come last."""
    seen: set[int] = set()
    turns = Counter[tuple[bool, int]]()
    rank = {}
    for task in sorted(tasks, key=lambda task: task.pk):
        group = task.first_alike_id or task.pk
        queue = (group in seen, task.repository_id)
        rank[task.pk] = (group in seen, turns[queue], task.pk)
        turns[queue] += 1
        seen.add(group)
    return sorted(tasks, key=lambda task: rank[task.pk])
