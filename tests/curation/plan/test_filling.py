from collections import Counter
from itertools import count
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from curation.services.plan.filling import fill
from curation.services.plan.targets import DEFAULT, JOINT, changed, planned
from harness.errors import PatchmillError


def stock(**numbers):
    """`go_real=3` gives three."""
    pks = count(1)
    return [task(next(pks), *name.split("_")) for name, number in numbers.items() for _ in range(number)]


def task(pk, language="go", source="real", repository=1, alike=None):
    return SimpleNamespace(pk=pk, language=language, source=source, repository_id=repository, first_alike_id=alike)


@pytest.mark.parametrize(
    ("targets", "have", "chosen", "missing"),
    [
        ({"go": 5}, {"go_synthetic": 9, "go_real": 9}, {"go_real": 5}, {}),
        ({"go": 5}, {"go_synthetic": 9, "go_real": 2, "rust_real": 3}, {"go_real": 2, "go_synthetic": 3}, {}),
        ({"go": 5, "rust": 1}, {"go_real": 1, "go_synthetic": 1}, None, {"go": 3, "rust": 1}),
        ({JOINT: 3}, {"typescript_real": 2, "javascript_real": 4}, {"typescript_real": 2, "javascript_real": 1}, {}),
        ({"go": 5, "synthetic": 2}, {"go_real": 9, "go_synthetic": 9}, {"go_real": 3, "go_synthetic": 2}, {}),
        ({"go": 5, "synthetic": 2}, {"go_real": 9}, {"go_real": 5}, {"synthetic": 2}),
        ({"go": 5, "synthetic": 2}, {"go_synthetic": 9}, {"go_synthetic": 2}, {"go": 3}),
        ({"go": 5, "real": 4}, {"go_synthetic": 9}, {"go_synthetic": 1}, {"go": 4, "real": 4}),
        ({"go": 5, "go.real": 3}, {"go_synthetic": 9}, {"go_synthetic": 2}, {"go": 3, "go.real": 3}),
        ({"go.real": 1, "go.synthetic": 2}, {"go_real": 9, "go_synthetic": 9}, {"go_real": 1, "go_synthetic": 2}, {}),
        ({"real": 2, "synthetic": 1}, {"go_real": 1, "c_real": 1, "rust_synthetic": 1}, None, {}),
        (
            {"go": 2, "rust": 2, "synthetic": 2},
            {"go_real": 2, "go_synthetic": 2, "rust_synthetic": 2},
            {"go_real": 2, "rust_synthetic": 2},
            {},
        ),
        (
            {"go": 2, "rust": 4, "synthetic": 3},
            {"go_synthetic": 9, "rust_synthetic": 9},
            {"go_synthetic": 1, "rust_synthetic": 2},
            {"go": 1, "rust": 2},
        ),
    ],
)
def test_real_tasks_come_first_within_the_targets(targets, have, chosen, missing):
    filled = fill(stock(**have), targets)
    assert Counter(f"{each.language}_{each.source}" for each in filled.tasks) == (chosen or have)
    assert {each.key: each.missing for each in filled.shortfall} == missing


def test_the_choice_is_spread_over_repositories_and_takes_near_duplicates_last():
    tasks = [task(1, alike=1), task(2, alike=1), task(3), task(4), task(5, repository=2), task(6, repository=3)]
    assert [[each.pk for each in fill(tasks, {"go": n}).tasks] for n in (3, 5)] == [[1, 5, 6], [1, 3, 4, 5, 6]]


@given(
    st.dictionaries(st.sampled_from(["real", "synthetic"]), st.integers(0, 12)),
    st.lists(
        st.tuples(st.sampled_from(["go", "rust", "c"]), st.sampled_from(["real", "synthetic"]), st.integers(1, 3))
    ),
    st.randoms(),
)
def test_no_target_is_overshot_and_the_order_does_not_matter(by_source, rows, random):
    targets = {"go": 4, "rust": 3} | by_source
    tasks = [task(pk, *row) for pk, row in enumerate(rows, 1)]
    chosen = fill(tasks, targets).tasks
    counts = Counter(key for each in chosen for key in (each.language, each.source))
    assert all(counts[key] <= targets.get(key, 0) for key in ("go", "rust", "c"))
    assert counts["synthetic"] <= min(targets.get("synthetic") or 7, max(0, 7 - targets.get("real", 0)))
    left = [each for each in tasks if each not in chosen and each.source == "real"]
    assert all(counts[each.language] == targets.get(each.language, 0) for each in left)
    random.shuffle(tasks)
    assert fill(tasks, targets).tasks == chosen


def test_a_plan_without_targets_fills_nothing():
    with pytest.raises(PatchmillError, match="no targets"):
        fill(stock(go_real=1), {"go": 0})


def test_javascript_and_typescript_are_split_and_joined_by_naming_them():
    uneven = DEFAULT | {"javascript": 50}
    assert changed(DEFAULT, {"javascript": 50}) == {"targets": uneven, "js_with_ts": False}
    assert changed(uneven, {JOINT: 400}) == {"targets": DEFAULT, "js_with_ts": True}
    assert changed(uneven, {JOINT: 250})["targets"] == uneven
    assert changed(DEFAULT, {"go": 250}) == {"targets": DEFAULT}
    odd = {JOINT: 3, f"{JOINT}.real": 1, f"{JOINT}.synthetic": 1}
    assert planned(changed({}, odd)["targets"], together=True) == odd
    assert planned({"javascript": 5, "typescript.real": 9}, together=True) == {JOINT: 14, f"{JOINT}.real": 9}
