import json

import pytest

from curation.models import Task
from tests.curation.views import seeds


def findings(person, task):
    return person("get", f"tasks/{task}")["findings"]


def test_a_mark_counts_code_points_and_is_checked_against_the_text(first, repository):
    task = seeds.task(repository, "🐛 first\r\nuse a plus")
    assert "counting code points" in first.mark(task, "first", start=3, end=8, status=400)["detail"]
    first.mark(task, "minus", status=400)
    first.mark(task, "first", revision=2, status=409)
    assert not Task.objects.get().leaks
    assert first.mark(task, "first\nuse", start=2, end=12)["text"] == "first\r\nuse"
    assert (first.mark(task, "use a plus")["start"], Task.objects.get().leaks) == (9, True)


@pytest.mark.parametrize(
    ("place", "text", "kind", "leaks"),
    [
        ({}, "wrong", "note", False),
        ({}, "wrong", "file", False),
        (
            {"target": "gold", "path": "sum.py", "side": "old", "line": 1, "start": 8},
            "a, b):\n    return a -",
            "line",
            False,
        ),
        ({"target": "test", "path": "tests/test_sum.py", "line": 2}, "add(1, 1)", "solution", True),
    ],
)
def test_only_a_leak_in_what_a_solver_sees_makes_the_task_leak(first, repository, place, text, kind, leaks):
    task = seeds.task(repository)
    first.mark(task, text, kind, comment="Look here", **place)
    assert Task.objects.get().leaks == leaks
    assert first.browser.get(f"/tasks/{task}/").text.count('<tr class="note">') == bool(place)
    first.mark(task, text, kind, target="gold", path="sum.py", line=99, status=400)


def test_one_confirmation_outweighs_a_dismissal_until_a_curator_overrules(admin, first, second, repository):
    task = seeds.task(repository, "add is wrong")
    path = f"tasks/{task}/findings/{seeds.finding(task, 'add', 'hint').pk}"
    assert first("patch", path, {"state": "confirmed"})["severity"] == "leak"
    assert second("patch", path, {"state": "dismissed"})["rulings"] == {"first": "confirmed", "second": "dismissed"}
    assert Task.objects.get().leaks
    second("patch", path, {"state": "dismissed", "overrule": True}, 403)
    assert admin("patch", path, {"state": "dismissed", "overrule": True})["state"] == "dismissed"
    assert not Task.objects.get().leaks


def test_spans_follow_an_edit_and_are_orphaned_when_their_text_goes(first, repository):
    task = seeds.task(repository, "Sums are wrong. Use a plus. Look at the second line.")
    first.mark(task, "Use a plus")
    first.mark(task, "second line", "line")

    def places(statement):
        first.edit(task, statement)
        found = findings(first, task)
        assert all(statement[each["start"] : each["end"]] == each["text"] for each in found if not each["orphaned"])
        return {each["text"]: each["orphaned"] for each in found}, Task.objects.get().leaks

    assert places("🐛 Look at the second line. Sums are wrong.") == ({"Use a plus": True, "second line": False}, True)
    assert places("Sums are wrong.") == ({"Use a plus": True, "second line": True}, False)
    assert places("Sums are wrong. Use a plus.") == ({"Use a plus": False, "second line": True}, True)


def test_an_edit_is_screened_at_once_and_a_ruling_outlives_the_next(first, repository):
    task = seeds.task(repository)
    first.edit(task, "It should be `return a + b`.")
    (found,) = findings(first, task)
    assert (found["kind"], found["path"], found["line"], Task.objects.get().leaks) == ("solution", "sum.py", 2, True)
    first("patch", f"tasks/{task}/findings/{found['id']}", {"state": "dismissed"})
    first.edit(task, "Sums are off. It should be `return a + b`.")
    assert [(each["id"], each["state"], each["start"]) for each in findings(first, task)] == [
        (found["id"], "dismissed", found["start"] + 14)
    ]
    assert not Task.objects.get().leaks


def test_redaction_takes_out_what_the_screen_and_people_found(first, repository):
    task = seeds.task(repository)
    first.edit(task, "Sums are wrong. Use a plus: `return a + b`")
    first.mark(task, "Use a plus")
    first.browser.post(f"/tasks/{task}/redact/", {"revision": 2})
    seen = first("get", f"tasks/{task}")
    assert (seen["statement"], seen["statement_origin"]) == ("Sums are wrong. […]: `[…]`", "redaction")
    assert not seen["leaks"]
    assert "<del>Use" in first.browser.get(f"/tasks/{task}/revisions/").text


def test_the_second_of_two_edits_is_refused_and_its_text_is_kept(first, second, repository):
    task = seeds.task(repository)
    first.edit(task, "The first wording")
    form = {"statement": "The second\r\nwording", "revision": 1}
    previewed = second.browser.post(f"/tasks/{task}/statement/", form | {"action": "screen"})
    assert previewed.context["number"] == 1
    refused = second.browser.post(f"/tasks/{task}/statement/", form | {"action": "save"})
    assert (refused.status_code, refused.context["text"]) == (409, "The second\nwording")
    assert Task.objects.get().current.statement == "The first wording"
    first.edit(task, " ", status=400)


def test_the_board_filters_measures_and_exports(first, second, repository):
    tasks = [seeds.task(repository, "add is wrong") for _ in range(4)]
    found = [seeds.finding(task, "add") for task in tasks]
    for task, finding, state in zip(tasks, found, ("confirmed", "confirmed", "dismissed"), strict=False):
        first("patch", f"tasks/{task}/findings/{finding.pk}", {"state": state})
    second.mark(tasks[3], "wrong", "pointer", comment="Points at it")
    queries = ("", "state=confirmed", "state=open", "by=first", "origin=person", "kind=pointer", "q=POINTS")
    assert [first("get", f"leaks?{query}")["count"] for query in queries] == [5, 3, 1, 3, 1, 1, 1]
    total = {"origin": "screen", "kind": "all", "confirmed": 2, "dismissed": 1, "precision": pytest.approx(2 / 3)}
    assert first("get", "leaks/precision")[0] == total
    download = first.browser.get("/leaks/annotations.jsonl?origin=person")
    (row,) = map(json.loads, download.streaming_content)
    assert (row["task"], row["author"], row["start"], row["evidence"]) == (str(tasks[3]), "second", 7, "Points at it")
    assert "/tasks/?q=wrong" in first.browser.get("/leaks/").text


def test_a_mark_outlives_the_redaction_of_a_part_of_it(first, repository):
    task = seeds.task(repository, "In add swap\r\nthe minus for a plus")
    first.mark(task, "In add swap\r\nthe minus for a plus", start=0, end=33)
    first.edit(task, "In […] swap\nthe minus for a plus")
    (mark,) = (each for each in findings(first, task) if each["author"])
    assert (mark["text"], Task.objects.get().leaks) == ("In […] swap\nthe minus for a plus", True)


@pytest.mark.parametrize("between", [[], ["Sums are wrong."]])
def test_a_dismissal_does_not_excuse_the_same_text_in_another_sentence(first, repository, between):
    task = seeds.task(repository)
    first.edit(task, "I do not mean `return a + b` here.")
    first("patch", f"tasks/{task}/findings/{findings(first, task)[0]['id']}", {"state": "dismissed"})
    for statement in (*between, "The cure is `return a + b` there."):
        first.edit(task, statement)
    assert Task.objects.get().leaks


def test_a_task_rated_as_leaking_is_accepted_only_with_the_leak_marked(first, repository):
    task = seeds.task(repository)
    first("post", f"tasks/{task}/decisions", {"verdict": "accept", "reason": "Hm", "ratings": {"leak": 2}}, 400)
    first.mark(task, "wrong")
    assert first.decide(task, "accept", leak=2) == "accepted"


def test_an_edit_that_names_the_fixing_pull_request_leaks(first, repository):
    task = seeds.task(repository, "Sums come out wrong (#4321)")
    first.edit(task, "Sums come out wrong. See PR #4321.")
    assert [(each["kind"], each["severity"]) for each in findings(first, task)] == [("pointer", "leak")]
