"""How far raters agree, how many faults a sample can hide, and how sure a score is."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import combinations, permutations
from statistics import NormalDist

CONFIDENCE = 0.95
_Z = NormalDist().inv_cdf((1 + CONFIDENCE) / 2)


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


def wilson(rate: float, tasks: int) -> tuple[float, float]:
    """Wilson's interval, at CONFIDENCE. For a mean of shares, which vary less than outcomes, it errs wide."""
    widening = _Z**2 / tasks
    middle = (rate + widening / 2) / (1 + widening)
    reach = _Z * math.sqrt((rate * (1 - rate) + widening / 4) / tasks) / (1 + widening)
    return max(0.0, min(rate, middle - reach)), min(1.0, max(rate, middle + reach))


def pass_at(k: int, attempts: int, resolved: int) -> float:
    """The chance that `k` of the attempts, drawn at random, hold one that resolved."""
    return 1 - math.comb(attempts - resolved, k) / math.comb(attempts, k)


def paired_interval(differences: Sequence[float]) -> tuple[float, float]:
    """For their mean, at CONFIDENCE. Agresti and Min's half a pair of each kind keeps it from having no width."""
    pairs = len(differences) + 2
    mean = sum(differences) / pairs
    variance = (sum(each**2 for each in differences) + 1) / pairs - mean**2
    reach = _Z * math.sqrt(variance / pairs)
    return max(-1.0, mean - reach), min(1.0, mean + reach)


def sign_test(wins: int, losses: int) -> float:
    """The two-sided p-value. With one attempt a task, that is McNemar's exact test."""
    return min(1.0, 2 * _at_most(min(wins, losses), wins + losses, 0.5))


def _at_most(faults: int, sample: int, rate: float) -> float:
    def log_chance(count: int) -> float:
        ways = math.lgamma(sample + 1) - math.lgamma(count + 1) - math.lgamma(sample - count + 1)
        return ways + count * math.log(rate) + (sample - count) * math.log1p(-rate)

    return sum(math.exp(log_chance(count)) for count in range(faults + 1))
