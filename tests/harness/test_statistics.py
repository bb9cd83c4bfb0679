from itertools import combinations

import pytest

from harness import statistics
from harness.statistics import krippendorff_alpha, raw_agreement, smallest_sample, upper_bound

# Krippendorff's own example, from "Computing Krippendorff's Alpha-Reliability": four coders, twelve units.
UNITS = [
    [1] * 3,
    [2, 2, 3, 2],
    [3] * 4,
    [3] * 4,
    [2] * 4,
    [1, 2, 3, 4],
    [4] * 4,
    [1, 1, 2, 1],
    [2] * 4,
    [5] * 3,
    [1, 1],
    [3],
]


def test_alpha_is_the_published_ordinal_one():
    assert krippendorff_alpha(UNITS) == pytest.approx(0.815, abs=0.0005)


def test_agreement_has_no_value_without_variety_or_pairs():
    assert (krippendorff_alpha([[1, 1], [1, 1]]), krippendorff_alpha([]), raw_agreement([[1]])) == (None, None, None)
    assert raw_agreement([[0, 0, 1], [1, 1]]) == 0.5


@pytest.mark.parametrize(
    ("faults", "sample", "bound"), [(0, 59, 0.0495), (1, 100, 0.0466), (5, 100, 0.1023), (3, 3, 1), (0, 0, 1)]
)
def test_the_bound_is_clopper_and_pearsons(faults, sample, bound):
    assert upper_bound(faults, sample) == pytest.approx(bound, abs=0.0001)


@pytest.mark.parametrize("limit", [0.001, 0.05, 0.1, 0.5])
def test_the_smallest_sample_just_passes(limit):
    size = smallest_sample(limit)
    assert upper_bound(0, size) < limit <= upper_bound(0, size - 1)


def test_wilsons_interval_is_that_of_newcombes_examples():
    assert statistics.wilson(81 / 263, 263) == pytest.approx((0.2553, 0.3662), abs=1e-4)
    assert statistics.wilson(0, 20) == pytest.approx((0, 0.1611), abs=1e-4)


def test_pass_at_k_is_the_share_of_draws_that_hold_a_success():
    draws = list(combinations([1, 1, 0, 0, 0, 0, 0], 3))
    assert statistics.pass_at(3, 7, 2) == pytest.approx(sum(map(any, draws)) / len(draws))


def test_a_paired_difference_has_agresti_and_mins_interval_and_an_exact_p_value():
    reach = 1.959964 * ((12.5 + 2.5) - (12 - 2) ** 2 / 52) ** 0.5 / 52
    differences = [1] * 12 + [-1] * 2 + [0] * 36
    assert statistics.paired_interval(differences) == pytest.approx((10 / 52 - reach, 10 / 52 + reach))
    assert statistics.sign_test(12, 2) == pytest.approx(2 * (1 + 14 + 91) / 2**14)
    assert statistics.sign_test(0, 0) == statistics.sign_test(3, 3) == 1
