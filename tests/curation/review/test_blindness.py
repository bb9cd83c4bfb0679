import re

import pytest

from curation.services import exports
from harness.errors import PatchmillError
from tests.curation.views import seeds


@pytest.fixture
def task(admin, first, second, repository):
    seeds.policy(share=1, extra_reviewer=False)
    row = seeds.task(repository, "add subtracts, so use a plus")
    seeds.finding(row, "add")
    return row


def everything(person, task):
    """All that a person can read of the task, by the API and in pages."""
    routes = [f"tasks/{task}", f"tasks/{task}/decisions", "tasks", "tasks?leaks=true", "tasks?reviewer=first", "leaks"]
    routes += ["leaks?by=first", "leaks/precision", "review/agreement", "review/queue", "trail"]
    pages = [
        f"tasks/{task}",
        f"tasks/{task}/files/gold/0",
        "tasks",
        "leaks",
        "review",
        "review/agreement",
        "team/trail",
    ]
    overview = person("get", "overview")
    del overview["decisions_by_day"]
    return (
        overview,
        [person("get", route) for route in routes],
        [re.sub(r'csrfmiddlewaretoken" value="\w+', "", person.browser.get(f"/{page}/").text) for page in pages],
        b"".join(person.api.get("/api/v1/leaks/export").streaming_content),
        person("post", f"tasks/{task}/proposals", {"origin": "redaction"}),
    )


@pytest.mark.parametrize("viewer", ["second", "admin"])
@pytest.mark.parametrize("marks", [True, False])
def test_nothing_that_a_colleague_does_shows_before_ones_own_decision(request, first, task, viewer, marks):
    person = request.getfixturevalue(viewer)
    before = everything(person, task)
    first("patch", f"tasks/{task}/findings/{task.current.findings.get().pk}", {"state": "dismissed"})
    if marks:
        mark = first.mark(task, "use a plus", comment="Gives it away")
        first.mark(task, "a + b", "note", target="gold", path="sum.py", line=2)
        person("delete", f"tasks/{task}/findings/{mark['id']}", status=404)
    first.decide(task, "reject", leak=3)
    assert everything(person, task) == before

    person.decide(task, "reject")
    seen = person("get", f"tasks/{task}")
    assert [each["reviewer"] for each in seen["decisions"]] == ["first", viewer]
    assert (seen["findings"][0]["rulings"], seen["leaks"]) == ({"first": "dismissed"}, marks)
    assert person("get", "tasks?leaks=true")["count"] == marks


def test_an_export_holds_back_a_task_whose_blind_review_has_begun(first, task, tmp_path):
    first.mark(task, "use a plus")
    with pytest.raises(PatchmillError, match="1: its blind review is under way"):
        exports.export(tmp_path / "out", exports.ExportOptions(status="verified", keep_leaks=True))


def verdict_agreement(person):
    return person("get", "review/agreement")["figures"][0]


def test_an_answer_changed_after_a_look_at_the_others_stays_out_of_the_figures(first, second, task):
    first.decide(task, "accept")
    second.decide(task, "reject")
    second("post", f"tasks/{task}/undo")
    assert second("get", f"tasks/{task}")["sealed"]
    assert second.decide(task, "accept") == "accepted"
    assert (verdict_agreement(first)["tasks"], verdict_agreement(first)["raw"]) == (1, 0)


def test_a_slip_undone_before_anyone_else_answers_does_not_count(first, second, task):
    first.decide(task, "reject")
    first("post", f"tasks/{task}/undo")
    first.decide(task, "accept")
    second.decide(task, "accept")
    assert verdict_agreement(first)["raw"] == 1


def test_agreement_is_given_by_question_pair_and_span(first, second, task, repository):
    first.mark(task, "use a plus")
    second.mark(task, " plus")
    tasks = [task, *(seeds.task(repository) for _ in range(3))]
    for each, one, other in zip(tasks, "aarr", "aara", strict=True):
        for person, verdict in ((first, one), (second, other)):
            person.decide(each, "accept" if verdict == "a" else "reject", clarity=1)
    seen = first("get", "review/agreement")
    assert seen["figures"][0] == {"question": "Verdict", "tasks": 4, "raw": 0.75, "alpha": pytest.approx(8 / 15)}
    assert seen["figures"][1] == {"question": "Clarity", "tasks": 4, "raw": 1, "alpha": None}
    assert seen["pairs"] == [{"first": "first", "second": "second", "tasks": 4, "raw": 0.75}]
    assert (seen["span_overlap"], seen["span_pairs"]) == (0.5, 1)


def test_a_split_counts_once_whether_or_not_its_extra_reviewer_has_answered(admin, first, second, task, repository):
    seeds.policy(extra_reviewer=True)
    for each, verdict in ((task, "reject"), (seeds.task(repository), "accept")):
        first.decide(each, "accept")
        second.decide(each, verdict)
    assert verdict_agreement(first)["raw"] == 0.5
    admin.decide(task, "reject")
    assert verdict_agreement(first)["raw"] == verdict_agreement(admin)["raw"] == 0.5
