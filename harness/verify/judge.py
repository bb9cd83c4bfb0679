"""From runs to lists of tests, and from those to a verdict. Nothing here runs anything."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

from harness.records import Evidence, Reason, Run, Status
from harness.wording import count

_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]{6,}")
UNSTABLE = "Its id changes between runs."


def sort_tests(
    before: Sequence[Run],
    after: Sequence[Run],
    *,
    early: Run | None = None,
    sound_at_base: Collection[str] = (),
    excluded: Mapping[str, str] | None = None,
    quarantined: Collection[str] = (),
) -> Evidence:
    """`sound_at_base` are unchanged tests that pass on the untouched base. `excluded` says why of each."""
    lists: defaultdict[str, list[str]] = defaultdict(list)
    aside: dict[str, str] = {}
    for test in sorted({test for run in (*before, *after) for test in run.results} | set(sound_at_base)):
        old, new = _statuses(before, test), _statuses(after, test)
        dragged = test in sound_at_base and any(run.load_error(test) is not None for run in before)
        unsteady = [statuses for statuses in (old, new) if len(statuses) > 1]
        if _ADDRESS.search(test) or any(Status.MISSING in statuses for statuses in unsteady):
            aside[test] = UNSTABLE
        elif test in quarantined:
            aside[test] = "It is quarantined."
        elif unsteady:
            lists["flaky"].append(test)
        elif new == {Status.FAILED} and (old == {Status.PASSED} or dragged):
            lists["broken"].append(test)
        elif why := _in_neither_list(test, min(old), min(new), early) or (excluded or {}).get(test):
            aside[test] = why
        elif old == {Status.PASSED}:
            lists["pass_to_pass"].append(test)
        else:
            lists["fail_to_pass"].append(test)
            lists["dragged_down"] += [test] * dragged
    failing = [test for test in aside if any(run.status(test).failing for run in after)]
    return Evidence(
        fail_to_pass=tuple(lists["fail_to_pass"]),
        pass_to_pass=tuple(lists["pass_to_pass"]),
        dragged_down=tuple(lists["dragged_down"]),
        flaky=tuple(lists["flaky"]),
        broken=tuple(lists["broken"]),
        set_aside=aside,
        still_failing=(*after[0].load_errors, *failing),
    )


def _statuses(runs: Sequence[Run], test: str) -> set[Status]:
    return {Status.FAILED if (status := run.status(test)).failing else status for run in runs}


def _in_neither_list(test: str, old: Status, new: Status, early: Run | None) -> str | None:
    if old is new is Status.FAILED:
        return "It fails with and without the fix."
    if Status.MISSING in (old, new):
        return f"It exists only {'with' if old is Status.MISSING else 'without'} the fix."
    if Status.SKIPPED in (old, new):
        return "It is skipped."
    if Status.XFAIL in (old, new):
        return "It is marked as an expected failure."
    if early and test in early.results and _statuses([early], test) != {old}:
        return "Without the fix, its result differs when the changed test files run alone."
    return None


def rejection(evidence: Evidence) -> tuple[Reason, str] | None:
    if evidence.flaky:
        return Reason.FLAKY, f"{some(evidence.flaky)} changed result between like runs."
    if evidence.broken:
        return Reason.BREAKS_TESTS, f"{some(evidence.broken)} passed before the fix and failed after it."
    if not evidence.fail_to_pass:
        return Reason.NO_FAIL_TO_PASS, "No test fails before the fix and passes after it."
    return None


def some(tests: Sequence[str]) -> str:
    others = len(tests) - 1
    return tests[0][:200] + (f" and {count(others, 'other test')}" if others else "")
