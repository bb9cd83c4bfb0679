"""The figures of review: how far raters agree, and how many faults a sample can hide."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import combinations, permutations

CONFIDENCE = 0.95


def raw_agreement(units: Iterable[Sequence[int]]) -> float | None:
    """The share of pairs of answers on one unit that are the same. None without a pair."""
    same = [first == second for unit in units for first, second in combinations(unit, 2)]
    return sum(same) / len(same) if same else None


def krippendorff_alpha(units: Iterable[Sequence[int]]) -> float | None:
    """For ordinal answers, which with two values is the nominal alpha. None where all answers are the same."""
    pairable = [unit for unit in units if len(unit) > 1]
    totals = Counter(value for unit in pairable for value in unit)

    def distance(first: int, second: int) -> float:
        between = sum(n for value, n in totals.items() if min(first, second) <= value <= max(first, second))
        return (between - (totals[first] + totals[second]) / 2) ** 2

    distances = {(first, second): distance(first, second) for first in totals for second in totals}
    observed = sum(distances[pair] / (len(unit) - 1) for unit in pairable for pair in permutations(unit, 2))
    expected = sum(totals[first] * totals[second] * apart for (first, second), apart in distances.items())
    return 1 - observed * (totals.total() - 1) / expected if expected else None


def upper_bound(faults: int, sample: int) -> float:
    """Clopper and Pearson's exact one-sided bound on the fault rate, at CONFIDENCE."""
    low, high = faults / max(sample, 1), 1.0
    for _ in range(40 if faults < sample else 0):
        middle = (low + high) / 2
        low, high = (middle, high) if _at_most(faults, sample, middle) > 1 - CONFIDENCE else (low, middle)
    return high


def smallest_sample(limit: float) -> int:
    """The least whose bound is under `limit` when it shows no fault."""
    return math.floor(math.log(1 - CONFIDENCE) / math.log1p(-limit)) + 1


def _at_most(faults: int, sample: int, rate: float) -> float:
    def log_chance(count: int) -> float:
        ways = math.lgamma(sample + 1) - math.lgamma(count + 1) - math.lgamma(sample - count + 1)
        return ways + count * math.log(rate) + (sample - count) * math.log1p(-rate)

    return sum(math.exp(log_chance(count)) for count in range(faults + 1))
