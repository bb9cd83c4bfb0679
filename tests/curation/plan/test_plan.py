import pytest

from curation.models import Dataset, PolicyVersion, Task
from curation.services import selecting
from curation.services.plan.filling import fill
from harness.records import Reason
from tests.curation.views import seeds


def lines(person):
    return {line["key"]: line for line in person("get", "plan")["lines"]}


def imported(repository, **fields):
    task = seeds.task(repository, **{"verified": False} | fields)
    task.commit.delete()
    dataset, _ = Dataset.objects.get_or_create(name="theirs", format="swebench")
    dataset.entries.create(place="line 1", outcome="imported", task=task)
    return task


def test_the_policy_and_the_overview_keep_a_target_for_each_language(admin):
    wanted = {"python": 550, "javascript+typescript": 400, "rust": 300, "java": 300, "go": 250}
    stored = {"python": 550, "javascript": 200, "typescript": 200, "go": 250, "rust": 300, "java": 300}
    seen = admin("get", "review/policy")
    assert (admin("get", "plan")["targets"], seen["policy"]["targets"]) == (wanted, stored)
    assert [(goal["key"], goal["target"]) for goal in admin("get", "overview")["languages"]] == list(stored.items())
    seen["policy"]["targets"]["javascript"] += 1
    admin("put", "review/policy", seen)
    assert admin("get", "plan")["targets"]["javascript+typescript"] == 401


def test_a_policy_from_before_the_plan_is_one(admin):
    PolicyVersion.objects.create(data={"targets": {"javascript": 200, "typescript": 0, "real": 900}})
    wanted = {"javascript+typescript": 200, "real": 900, "go": 5}
    assert admin("patch", "plan", {"targets": {"go": 5}})["targets"] == wanted
    assert [goal["key"] for goal in admin("get", "overview")["languages"]] == ["javascript", "go"]
    assert lines(admin)["real"]["step"] == "mine"


@pytest.mark.parametrize(
    ("targets", "why"),
    [
        ({"cobol": 1}, "no target 'cobol'"),
        ({"go": -1}, "greater than or equal to 0"),
        ({"go.real": 200, "go.synthetic": 51}, "come to 251"),
        ({"javascript": 1, "javascript+typescript": 1}, "together or apart"),
    ],
)
def test_a_wrong_target_is_refused_and_changes_nothing(admin, targets, why):
    assert why in admin("patch", "plan", {"targets": targets}, 400)["detail"]
    assert not PolicyVersion.objects.exists()


def test_a_stale_form_does_not_overwrite_the_plan(admin):
    form = {"target_javascript": "4", "target_typescript": "5", "js_with_ts": "on", "target_go.real": "2"}
    assert [admin.browser.post("/plan/", form | {"version": "0"}).status_code for _ in range(2)] == [302, 409]
    assert admin("get", "plan")["targets"] == {"javascript+typescript": 9, "go.real": 2}


def test_ready_is_what_an_export_takes_and_each_step_leads_to_the_next(admin, repository):
    admin("patch", "plan", {"targets": {"python": 7}})
    for fields in (
        {},
        {"source": "synthetic"},
        {"statement": ""},
        {"checked": seeds.verification(exit_code_only=True)},
    ):
        seeds.task(repository, review="accepted", **fields)
    seeds.task(repository, review="accepted", verified=False)
    waiting, untried = seeds.task(repository), imported(repository, untried=True, review="accepted")
    leaking = seeds.task(repository, review="accepted", leaks=True)
    line = lines(admin)["python"]
    assert [line[key] for key in ("real", "synthetic", "in_review", "unverified", "missing")] == [1, 1, 1, 1, 5]
    eligible = [task for task, why in selecting.sift(selecting.selection("accepted"), selecting.Choice()) if not why]
    assert fill(eligible).shortfall[0].missing == 5
    page, held_back = admin.browser.get("/plan/").text, admin("get", "plan")["held_back"]
    assert ("Review 1" in page, f"not ready (1): {selecting.NO_STATEMENT}" in page) == (True, True)
    assert held_back == dict.fromkeys((selecting.LEAKS, selecting.NO_STATEMENT, selecting.EXIT_CODE_ONLY), 1)

    for task, step in ((waiting, "review"), (untried, "verify"), (leaking, "repair")):
        assert lines(admin)["python"]["step"] == step
        Task.objects.filter(pk=task.pk).update(review="accepted", verified=True, untried=False, leaks=False)
    assert (lines(admin)["python"]["step"], lines(admin)["python"]["missing"]) == ("mine", 2)


def test_a_step_is_not_advised_if_the_plan_would_not_take_what_it_gives(admin, repository):
    admin("patch", "plan", {"targets": {"python": 2, "python.real": 2, "go.synthetic": 1}})
    seeds.task(repository, source="synthetic")
    found = lines(admin)
    assert (found["python"]["step"], found["go.synthetic"]["step"]) == ("mine", "inject")
    assert "inject" not in found["python"]["advice"]


def test_an_untried_import_is_neither_verified_nor_lost(admin, repository):
    imported(repository, untried=True)
    imported(repository, checked=seeds.verification(reason=Reason.BREAKS_TESTS))
    Task.objects.filter(pk=imported(repository, verified=True).pk).update(language="typescript")
    seen = admin("get", "overview")
    assert [bar["count"] for bar in seen["funnel"]] == [0, 3, 2, 1, 1, 0]
    assert (seen["untried"], seen["mining_losses"]) == (1, [{"key": "breaks_tests", "count": 1}])
    assert seen["languages"][2] == {"key": "typescript", "accepted": 0, "in_review": 1, "target": 200}
    assert "Imported, not yet run" in admin.browser.get("/overview/").text
