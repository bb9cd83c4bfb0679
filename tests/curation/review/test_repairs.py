import pytest

from curation.models import Job, Task
from curation.services.options import RepairOptions
from curation.services.progress import Progress
from curation.services.repairing import repair
from harness.llm.errors import ModelError
from tests.curation.views import seeds
from tests.model_server import model_server

LEAKING = "Adding two numbers gives their difference, where their sum is expected. It should be `return a + b`."
ISSUE = {"title": "Sums are wrong", "body": "Adding 1 and 1 gives 0, but it should give 2 for every caller."}


@pytest.fixture
def model(monkeypatch):
    with model_server([]) as server:
        for name, value in server.variables.items():
            monkeypatch.setenv(name, value)
        yield server


def leaking(repository):
    task = seeds.task(repository, LEAKING)
    seeds.finding(task, "return a + b")
    return task


def repaired(how):
    return [each.changed for each in repair(RepairOptions(how=how), Progress())]


def test_bulk_repair_spares_what_people_have_worked_on_and_what_is_fine(first, repository):
    untouched, decided, edited = (leaking(repository) for _ in range(3))
    seeds.task(repository)
    first.decide(decided, "accept")
    first.edit(edited, f"{LEAKING} Really.")
    assert repaired("tests") == [True, False, False, False]
    seen = first("get", f"tasks/{untouched}")
    assert (seen["statement_origin"], seen["leaks"], "add(1, 1)" in seen["statement"]) == ("tests", False, True)
    assert repaired("tests") == [False] * 4


def test_a_models_draft_is_screened_and_saved_only_if_it_is_clean(model, repository):
    leaking(repository), leaking(repository)
    model.replies.extend([ISSUE, *[ISSUE | {"body": LEAKING}] * 2])
    assert repaired("model") == [True, False]
    assert [task.current.origin for task in Task.objects.order_by("pk")] == ["model", "commit"]


def test_a_model_that_keeps_failing_ends_the_repair(model, repository):
    for _ in range(9):
        leaking(repository)
    model.replies.extend([401] * 9)
    with pytest.raises(ModelError):
        repaired("model")
    assert len(model.requests) == 3


def test_the_judge_adds_only_true_quotes_and_each_once(model, first, repository):
    task = seeds.task(repository, "🐛 Flip the sign of the second number")
    claim = {"kind": "solution", "severity": "leak", "reason": "It is the fix"}
    model.replies.extend([{"findings": [claim | {"quote": "Flip the sign"}, claim | {"quote": "made up"}]}] * 2)
    assert [first("post", f"tasks/{task}/judge")["added"] for _ in range(2)] == [1, 0]
    (found,) = first("get", "leaks?origin=model")["items"]
    assert (found["start"], found["text"], Task.objects.get().leaks) == (2, "Flip the sign", True)


def test_a_bulk_action_from_the_list_takes_its_filter(admin, repository):
    task = leaking(repository)
    seeds.task(repository)
    assert "PATCHMILL_MODEL" in admin.browser.post("/bulk/", {"action": "model", "all": "on"}, follow=True).text
    assert "No task is chosen" in admin.browser.post("/bulk/", {"action": "redact"}, follow=True).text
    assert "Redact" in admin.browser.post("/bulk/?leaks=true", {"action": "redact", "all": "on"}, follow=True).text
    assert Job.objects.get().options == {"how": "redact", "tasks": [str(task)]}
