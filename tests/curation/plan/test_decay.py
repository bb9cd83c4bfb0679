"""What a verification means for the releases that hold its task."""

from dataclasses import replace

import pytest

from curation.models import Job, Member, Release, Verification
from curation.services import verdicts
from curation.services.releases import decay, watching
from curation.services.verifications import Unsaved
from harness import records
from harness.records import Evidence, Reason, Run, Status, TestResult
from tests.curation.views import seeds
from tests.curation.views.seeds import FAILING, PASSING

OTHER = "tests/test_other.py::test_it"
PASSED, FAILED, SKIPPED = Status.PASSED, Status.FAILED, Status.SKIPPED


@pytest.fixture
def task(repository):
    task = seeds.task(repository, checked=seeds.verification(environment=seeds.environment(repository)))
    for name in ("v1", "v2"):
        Release.objects.create(name=name).members.create(
            task=task, revision=task.revision, verification=task.verification
        )
    return task


def found(task, evidence=None, runs=None, **fields):
    return seeds.verification(evidence, runs, **{"environment": task.verification.environment} | fields)


def by_round(task, verification):
    return decay.store(Job.objects.create(kind="watch", state="done"), task, task.verification, verification)


def states():
    return [row.state for row in decay.members(decay.MemberFilter())]


@pytest.mark.parametrize(
    ("test", "before", "after", "state", "words"),
    [
        (FAILING, PASSED, PASSED, "decayed", "no longer failed without the fix"),
        (FAILING, FAILED, FAILED, "decayed", "stopped passing with the fix"),
        (PASSING, FAILED, PASSED, "decayed", "stopped passing without the fix"),
        (PASSING, SKIPPED, SKIPPED, "decayed", "stopped passing with the fix"),
        (PASSING, None, None, "decayed", "stopped passing with the fix"),
        (PASSING, PASSED, PASSED, "holds", ""),  # Only set aside since, as by a quarantine.
    ],
)
def test_the_released_lists_must_hold_even_if_the_contract_does(task, test, before, after, state, words):
    results = {OTHER: (FAILED, PASSED), FAILING: (FAILED, PASSED), PASSING: (PASSED, PASSED), test: (before, after)}
    runs = [
        Run(side, {name: TestResult(pair[index]) for name, pair in results.items() if pair[index]})
        for index, side in enumerate(("before", "after"))
    ]
    evidence = Evidence(tuple({OTHER, FAILING} - {test}), tuple({PASSING} - {test}))
    check = by_round(task, found(task, evidence, runs * 2))
    assert (check.state, words in check.detail, states()) == (state, True, [state] * 2)
    assert {member.decay and member.decay.outcome for member in Member.objects.all()} == {"rejected" if words else None}


def test_being_unable_to_tell_neither_raises_a_flag_nor_clears_one(task, first, repository):
    seen = [states()]
    for reason in (None, Reason.ENVIRONMENT, Reason.FLAKY, Reason.ENVIRONMENT, None):
        by_round(task, found(task, reason=reason, detail=f"<b>{reason} in {repository.location}"))
        seen.append(states())
        page = first.browser.get("/watch/").text + str(first("get", "watch/tasks"))
        assert repository.location not in page
    assert seen == [[state] * 2 for state in ("unchecked", "holds", "unknown", "decayed", "decayed", "holds")]


def test_the_page_and_the_api_count_and_filter_by_state(task, first):
    by_round(task, found(task, reason=Reason.ENVIRONMENT, detail="<b>gone"))
    assert first("get", "watch")["releases"][0] == {
        "name": "v2",
        "decayed": 0,
        "unknown": 1,
        "holds": 0,
        "unchecked": 0,
    }
    assert [first("get", f"watch/tasks?{query}")["count"] for query in ("", "release=v1", "state=holds")] == [2, 1, 0]
    assert "&lt;b&gt;gone" in first.browser.get("/watch/?release=v1&state=unknown").text


def test_a_plain_verify_flags_and_unflags_but_does_not_overrule_a_round(task, repository):
    def after(**fields):
        decay.note(task, found(task, **fields))
        return states()[0]

    other = seeds.environment(repository, "pytest==9\n")
    assert after(reason=Reason.TIMEOUT) == "unchecked"
    assert [after(reason=Reason.FLAKY), after(environment=other), after()] == ["decayed", "decayed", "unchecked"]
    assert [after(reason=Reason.FLAKY, environment=other), after(environment=other)] == ["decayed", "unchecked"]
    by_round(task, found(task, reason=Reason.BREAKS_TESTS))
    assert after() == "decayed"


def test_a_verify_that_ran_fewer_files_says_nothing_of_the_others(task):
    evidence = replace(Evidence((OTHER,)), targets=("tests/test_other.py",))
    decay.note(task, found(task, evidence))
    assert states() == ["unchecked"] * 2


@pytest.mark.parametrize(
    ("reason", "then", "now", "restored"),
    [
        (Reason.BREAKS_TESTS, (), ("tests/test_near.py",), False),
        (Reason.FLAKY, ("tests/test_far.py",), ("tests/test_near.py",), False),
        (Reason.BREAKS_TESTS, ("tests/test_near.py",), ("tests/test_near.py",), True),
        (Reason.BREAKS_TESTS, ("tests/test_near.py",), (), True),
        (Reason.NO_FAIL_TO_PASS, (), ("tests/test_near.py",), True),
    ],
)
def test_a_round_restores_a_task_only_if_it_ran_what_the_task_was_rejected_for(task, reason, then, now, restored):
    own = found(task, Evidence((FAILING,), targets=then), reason=reason)
    assert watching._supersedes(found(task, Evidence((FAILING,), targets=now)), own, decayed=False) is restored


def test_a_round_is_cancelled_without_leaving_the_page(task, admin):
    admin.browser.post("/watch/rounds/")
    assert 'name="from" value="watch"' in admin.browser.get("/watch/").text
    assert admin.browser.post(f"/jobs/{Job.objects.get().pk}/cancel/", {"from": "watch"}).url == "/watch/"


def test_verify_flags_the_task_that_it_rejects(task):
    Verification.objects.update(code_hash=task.current.candidate.code_hash)
    rejected = records.Verification(Reason.BREAKS_TESTS, "It broke.")
    verdicts.record(task, Unsaved.of(task.current.candidate, rejected))
    assert [member.decay.detail for member in Member.objects.all()] == ["It broke."] * 2
