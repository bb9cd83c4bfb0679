import pytest

from curation.errors import ConflictError
from curation.models import PolicyVersion, Suspect, Task
from curation.services import accounts, selecting, trail
from curation.services.evaluations import runs, suspects
from curation.services.review import decisions
from harness.records import Grade, Status, TestResult, Verdict
from tests.curation.evaluations.graded import ELSEWHERE, graded_run
from tests.curation.views import seeds

YES, NO = "resolved", "unresolved"


@pytest.fixture
def task(repository):
    return seeds.task(repository)


def queue():
    return [each.kind for each in suspects.suspects(suspects.SuspectFilter())]


@pytest.mark.parametrize(
    ("outcomes", "kinds"),
    [
        ([[NO, NO]], []),
        ([[NO], ["timeout"]], ["unsolved"]),
        ([[NO], ["error"], ["missing"], ["empty_patch"], ["patch_failed"]], []),
        ([[NO], [NO], [NO, YES]], []),
        ([[YES], [YES, YES], ["missing"]], ["trivial"]),
        ([[YES], [YES], ["empty_patch"]], []),
    ],
)
def test_two_runs_that_tried_a_task_must_agree(task, outcomes, kinds):
    for number, verdicts in enumerate(outcomes):
        graded_run(f"run-{number}", {task: verdicts})
    assert queue() == kinds


def test_a_run_of_gold_patches_clears_nothing_and_the_evidence_names_the_test(task):
    failed = Grade(Verdict.UNRESOLVED, failures={seeds.FAILING: TestResult(Status.FAILED)})
    graded_run("gold", {task: [YES]}, seeds.GOLD)
    first, _ = (graded_run(name, {task: [failed]}) for name in ("first", "second"))
    evidence = f"None of 2 attempts in 2 runs resolved it. Every patch that was tested fails {seeds.FAILING}."
    assert Suspect.objects.get().evidence == evidence
    runs.delete(first, None)
    assert queue() == []


def test_a_kept_task_comes_back_only_with_a_new_patch_far_from_gold(task, admin):
    graded_run("first", {task: [YES, NO]}, ELSEWHERE)
    assert "It changes other.py, and the fix changes sum.py." in admin.get("/review/suspects/").text
    assert "Give a reason" in admin.post(f"/tasks/{task}/attempts/", {"ruling": "keep"}).text
    admin.post(f"/tasks/{task}/attempts/", {"ruling": "keep", "reason": "Both are right"})
    graded_run("same", {task: [YES]}, ELSEWHERE)
    assert queue() == []
    graded_run("new", {task: [YES]}, ELSEWHERE + b"\n")
    assert queue() == ["far"]


def test_a_rejection_stands_over_the_review_and_closes_every_doubt(task):
    decisions.decide(task, accounts.add_user("someone", "reviewer"), "accept")
    for name in ("first", "second"):
        graded_run(name, {task: [YES]}, ELSEWHERE)
    assert queue() == ["far", "trivial"]
    caller, body = seeds.caller_of("curator"), {"ruling": "reject", "reason": "Any edit passes"}
    assert caller.post(f"/api/v1/suspects/{task}/ruling", body, "application/json").status_code == 204
    assert (Task.objects.get().review, list(selecting.selection("verified")), queue()) == ("rejected", [], [])
    assert caller.get("/api/v1/suspects?state=rejected").json()["count"] == 2
    with pytest.raises(ConflictError, match="not in the queue"):
        suspects.rule(task, accounts.find_user("curator"), "keep", "Too late")


def test_a_blind_reviewer_sees_no_ruling_before_deciding(task, admin, reviewer):
    PolicyVersion.objects.create(data={"share": 1})
    graded_run("first", {task: [YES]}, ELSEWHERE)
    admin.post(f"/tasks/{task}/attempts/", {"ruling": "keep", "reason": "Both are right"})
    user = accounts.find_user("reviewer")

    def shown(client):
        return ["Both are right" in client.get(path).text for path in paths]

    paths = (f"/tasks/{task}/attempts/", "/review/suspects/?state=kept")
    assert (shown(admin), shown(reviewer)) == ([True, True], [False, False])
    assert not trail.events(user, trail.TrailFilter(action="suspect")).exists()
    decisions.decide(task, user, "accept")
    assert shown(reviewer) == [True, True]
