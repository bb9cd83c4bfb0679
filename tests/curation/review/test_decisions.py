import threading

import pytest
from django.db import connection

from curation.models import Decision, Task
from curation.services import accounts
from curation.services.review import decisions
from tests.curation.views import seeds


@pytest.mark.parametrize(
    ("policy", "verdicts", "reviews"),
    [
        ({"share": 0}, "a", "accepted"),
        ({}, "aa", "pending accepted"),
        ({}, "rr", "pending rejected"),
        ({}, "ara", "pending pending disputed"),
        ({"extra_reviewer": False}, "ar", "pending disputed"),
        ({"on_split": "worst"}, "ar", "pending rejected"),
        ({"on_split": "majority"}, "ara", "pending pending accepted"),
        ({"on_split": "majority", "extra_reviewer": False}, "arr", "pending disputed rejected"),
        ({"reviewers": 3, "on_split": "majority"}, "raa", "pending pending accepted"),
        ({"reviewers": 9}, "aaa", "pending pending accepted"),
    ],
)
def test_the_policy_settles_a_task(admin, first, second, repository, policy, verdicts, reviews):
    seeds.policy(**{"share": 1} | policy)
    task, words = seeds.task(repository), {"a": "accept", "r": "reject"}
    seen = [person.decide(task, words[each]) for person, each in zip((first, second, admin), verdicts, strict=False)]
    assert seen == reviews.split()


def test_one_person_alone_settles_a_task_whatever_the_policy(admin, repository):
    seeds.policy(share=1)
    assert admin.decide(seeds.task(repository), "accept") == "accepted"


def test_only_the_chosen_share_waits_and_a_new_policy_frees_it(first, repository):
    seeds.policy(share=0.3)
    inside, outside = seeds.task(repository, draw=0.29), seeds.task(repository, draw=0.3)
    assert (first.decide(inside, "accept"), first.decide(outside, "accept")) == ("pending", "accepted")
    seeds.policy(share=0)
    seeds.policy(share=1)
    assert set(Task.objects.values_list("review", flat=True)) == {"accepted"}


def test_an_adjudication_stands_and_is_not_overwritten_unseen(admin, first, second, repository):
    seeds.policy(share=1, extra_reviewer=False)
    task = seeds.task(repository)
    path, ruling = f"tasks/{task}/adjudication", {"verdict": "accept", "reason": "The tests are fair"}
    first.decide(task, "accept")
    assert "no decision to adjudicate" in admin("post", path, ruling, 400)["detail"]
    second.decide(task, "reject", fairness=3)
    admin("post", path, ruling | {"reason": " "}, 400)
    made = admin("post", path, ruling)
    assert first.decide(task, "reject") == "accepted"
    admin("post", path, ruling | {"verdict": "reject"}, 409)
    admin("post", path, ruling | {"verdict": "reject", "replaces": made["id"]})
    assert Task.objects.values_list("review", "basis", "fault").get() == ("rejected", "adjudication", "fairness")


def test_undo_reopens_the_task_and_keeps_what_was_typed(first, repository):
    task = seeds.task(repository)
    first.decide(task, "reject", clarity=2)
    first("post", f"tasks/{task}/undo")
    seen = first("get", f"tasks/{task}")
    assert (seen["review"], seen["decisions"], seen["draft"]["ratings"]) == ("pending", [], {"clarity": 2})
    assert [each["action"] for each in first("get", f"trail?task={task}")["items"]] == ["withdrew", "decided"]


def test_an_edit_keeps_the_verification_and_makes_decisions_stale(first, second, repository):
    task = seeds.task(repository)
    first.decide(task, "accept")
    second.edit(task, "Adding two numbers gives their difference")
    seen = first("get", f"tasks/{task}")
    assert (seen["review"], seen["verified"], seen["decisions"]) == ("pending", True, [])
    assert [each["revision"] for each in seen["stale_decisions"]] == [1]
    first("post", f"tasks/{task}/decisions", {"verdict": "accept", "revision": 1}, 409)
    assert first.next() == task.public_id


@pytest.mark.django_db(transaction=True)
def test_people_who_decide_at_once_are_all_counted():
    task, people = seeds.task(seeds.repository()), [accounts.add_user(f"r{n}", "reviewer") for n in range(6)]
    together = threading.Barrier(len(people))

    def decide(person):
        own = Task.objects.get(pk=task.pk)
        together.wait()
        decisions.decide(own, person, "reject" if person == people[3] else "accept", "Why not")
        connection.close()

    threads = [threading.Thread(target=decide, args=[person]) for person in people]
    for step in (threading.Thread.start, threading.Thread.join):
        list(map(step, threads))
    assert Decision.objects.filter(stands=True).count() == 6
    assert Task.objects.values_list("review", "opinions").get() == ("disputed", 6)


def test_a_policy_is_checked_and_not_overwritten_unseen(admin):
    version = admin("put", "review/policy", {"policy": {"share": 0.5}, "version": 0})["version"]
    admin("put", "review/policy", {"policy": {"share": 0.1}, "version": 0}, 409)
    admin("put", "review/policy", {"policy": {"share": 2}}, 422)
    assert admin("put", "review/policy", {"policy": {"reviewers": 3}, "version": version})["policy"]["share"] == 0.5
    admin.browser.post("/team/policy/", {"share": "20", "target_go": "7"})
    policy = admin("get", "review/policy")["policy"]
    assert (policy["share"], policy["targets"]) == (0.2, {"go": 7})


def test_a_bulk_verdict_passes_over_reviewed_tasks_and_yields_to_a_later_review(admin, first, repository):
    reviewed, unseen, unverified = (
        seeds.task(repository),
        seeds.task(repository),
        seeds.task(repository, verified=False),
    )
    first.decide(reviewed, "reject")
    admin("post", "bulk", {"action": "accept", "filter": {}}, 400)
    admin("post", "bulk", {"action": "accept", "tasks": [str(unseen), "nonsense"], "reason": "Trusted"}, 400)
    assert admin("post", "bulk", {"action": "accept", "filter": {}, "reason": "Trusted"})["settled"] == 1
    assert [each["id"] for each in admin("get", "tasks?basis=bulk")["items"]] == [str(unseen)]
    assert admin("get", f"tasks/{unverified}")["review"] == "pending"
    assert admin("get", f"trail?task={unseen}")["items"][0]["detail"] == "accept, unseen; Trusted"
    assert first.decide(unseen, "reject") == "rejected"


def test_the_overview_counts_each_task_once(admin, repository):
    tasks = [seeds.task(repository, size=size) for size in (2, 3, 500, 500)]
    seeds.task(repository, leaks=True, thin=True)
    seeds.task(repository, verified=False)
    admin.decide(tasks[0], "accept")
    admin.decide(tasks[1], "reject", clarity=2, leak=3)
    admin("post", "bulk", {"action": "accept", "tasks": [str(tasks[2])], "reason": "Trusted"})
    seen = admin("get", "overview")

    def bars(name):
        return {bar["key"]: bar["count"] for bar in seen[name] if bar["count"]}

    assert bars("funnel") == {"commits": 6, "candidates": 6, "ran": 6, "verified": 5, "clean": 4, "accepted": 2}
    assert bars("progress") == {"accepted": 1, "unseen": 1, "rejected": 1, "pending": 2}
    assert (bars("mining_losses"), bars("review_faults")) == ({"flaky": 1}, {"leak": 1})
    assert bars("sizes") == {"1–2": 3, "3–10": 1, "over 300": 2}
    assert seen["languages"][0] == {"key": "python", "accepted": 2, "in_review": 2, "target": 550}
    assert (seen["leaking"], seen["thin"], seen["decisions_by_day"][-1]["count"]) == (1, 1, 2)


def test_an_edit_is_no_way_around_a_rejection_a_ruling_or_a_calibration(admin, first, second, repository):
    rejected, ruled, known = (seeds.task(repository) for _ in range(3))
    first.decide(rejected, "reject")
    second.decide(ruled, "accept")
    admin("post", f"tasks/{ruled}/adjudication", {"verdict": "reject", "reason": "Unfair tests"})
    admin("put", f"tasks/{known}/known-answer", {"verdict": "reject", "reason": "Unfair tests"})
    for task in (rejected, ruled, known):
        second.edit(task, "Sums come out wrong.", status=403)
    first.edit(rejected, "Sums come out wrong.")
    admin("put", f"tasks/{ruled}/known-answer", {"verdict": "reject", "reason": "Unfair tests"})
    assert "Unfair" not in first.browser.get(f"/tasks/{ruled}/").text
    admin.edit(known, "Sums come out wrong.")
    assert admin("get", f"tasks/{known}")["known_answer"] is None


def test_a_bulk_action_refuses_a_filter_that_it_does_not_know_and_can_be_taken_back(admin, repository):
    seeds.task(repository)
    for wrong in ({"filter": {"repository_id": 9}}, {"tasks": ["\ud800"]}, {"filter": {"language": "\ud800"}}):
        admin("post", "bulk", {"action": "accept", "reason": "Trusted"} | wrong, 422)
    for action, review in (("reject", "rejected"), ("reopen", "pending")):
        admin.browser.post(f"/bulk/?repository={repository.pk}", {"action": action, "all": "on", "reason": "Old"})
        assert Task.objects.get().review == review


def test_a_page_left_open_does_not_replace_a_later_decision_of_ones_own(first, repository):
    task = seeds.task(repository)
    first.decide(task, "reject")
    assert first.browser.post(f"/tasks/{task}/decide/", {"verdict": "accept", "replaces": 0}).status_code == 409
    first("post", f"tasks/{task}/decisions", {"verdict": "accept", "rating": {"clarity": 3}}, 422)
    assert Task.objects.get().review == "rejected"
