"""One plan through all the gates: its draft, the contract, and the replay of its record."""

import json
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from harness import diffs
from harness.features.drafting import Draft, ScreenFor, draft
from harness.features.ground import Ground
from harness.features.kinds import Unfit
from harness.features.planning import Plan
from harness.features.survey import MOST_FAILING
from harness.git.store import Store, open_store
from harness.records import Candidate, Evidence, Finding, Recipe, Verification
from harness.runners.base import file_of
from harness.sources.history import change_hash
from harness.stages import tasks
from harness.stages.bench import Bench
from harness.stages.scripts import Scripts
from harness.states import States
from harness.verify.contract import verify
from harness.verify.trial import Terms
from harness.wording import count

_MOST_PASSING = 3000
_MOST_FILES = 64


@dataclass(frozen=True)
class Feature:
    """A candidate that went through the contract. It is a task only if it has a record."""

    plan: Plan
    """As it was repaired."""
    candidate: Candidate
    change_hash: str
    verification: Verification
    findings: Sequence[Finding] = ()
    record: Mapping[str, Any] | None = None
    unfit: Unfit | None = None
    """A gate after the contract that it failed."""


def make(ground: Ground, plan: Plan, screen_for: ScreenFor, terms_for: Callable[[Candidate], Terms]) -> Feature:
    """Raises Unfit if the plan does not come as far as the contract."""
    with open_store(ground.site.mirror, ground.site.scratch) as store:
        drafted = draft(ground, store, plan.tops, screen_for)
        candidate = drafted.candidate
        states = States(store, candidate)
        found = verify(ground.site, states, [Recipe((ground.component,))], terms_for(candidate))
        known = (Plan(plan.seed, drafted.tops), candidate, change_hash(states), found)
        if found.reason:
            return Feature(*known)
        try:
            record = _replayed(ground, store, plan.seed, _payload(ground, drafted, found.evidence))
        except Unfit as unfit:
            return Feature(*known, unfit=unfit)
        findings = screen_for(candidate, store.files(states.start), found.evidence.fail_to_pass)(candidate.statement)
        return Feature(*known, findings, record)


def reissue(ground: Ground, seed: str, record: Mapping[str, Any]) -> dict[str, Any]:
    """An earlier task's record, for another environment of the same commit. Raises Unfit."""
    with open_store(ground.site.mirror, ground.site.scratch) as store:
        return _replayed(ground, store, seed, record["adapter"])


def _payload(ground: Ground, drafted: Draft, evidence: Evidence) -> dict[str, Any]:
    """Visible tests that fail only because their file imports the feature are in neither of the record's lists."""
    points, candidate = ground.survey.points, drafted.candidate
    failing = [points[test] for test in evidence.fail_to_pass if test in points and test in drafted.hidden]
    steady = [test for test in evidence.pass_to_pass if test in points and test not in drafted.hidden]
    passing = [points[test] for test in _trimmed(steady)]
    if not failing:
        raise Unfit("untested", "None of the hidden tests fails without it.")
    total = len(failing) + len(passing)
    if len(passing) < ground.survey.limits.fewest_passing or len(failing) > MOST_FAILING * total:
        raise Unfit("too_central", f"{count(len(failing), 'hidden test')} fail without it, and {len(passing):,} pass.")
    inside = {(unit.path, line) for unit in drafted.tops for line in unit.lines}
    top_lines = sum(
        line.kind == "added" and (file.path, line.new_number) in inside and not line.text.startswith("++")
        for file in diffs.parse(candidate.gold_patch)
        for hunk in file.hunks
        for line in hunk.lines
    )
    patches = (candidate.gold_patch.decode(), candidate.test_patch.decode())
    tops = (len(drafted.tops), top_lines)
    return tasks.payload(candidate.statement, *patches, failing, passing, *tops, ground.order.timeout)


def _trimmed(tests: Sequence[str]) -> list[str]:
    """To FeatureBench's limits, spread over the files with the most tests."""
    files = dict(Counter(map(file_of, tests)).most_common(_MOST_FILES))
    kept = [test for test in tests if file_of(test) in files]
    number = min(len(kept), _MOST_PASSING)
    return [kept[at * len(kept) // number] for at in range(number)]


def _replayed(ground: Ground, store: Store, seed: str, payload: Mapping[str, Any]) -> dict[str, Any]:
    site, order = ground.site, ground.order
    record: dict[str, Any] = json.loads(json.dumps(tasks.task_record(ground.environment, seed, payload)))

    def bench_at(state: str, scripts: Scripts) -> Bench:
        commit, log = order.commit.sha, bytearray()
        return Bench(site, store, commit, ground.component, order.timeout, log, state=state, scripts=scripts)

    if fault := tasks.replay(record, store, order.commit.sha, bench_at):
        raise Unfit("replay", f"Its record does not replay: {fault}")
    return record
