from django.utils import timezone

from curation.models import Lease, Unfinished
from tests.curation.views import seeds


def test_a_leased_task_goes_to_nobody_else_until_its_lease_ends(admin, first, second, repository):
    tasks = {str(seeds.task(repository)) for _ in range(2)}
    seeds.task(repository, verified=False)
    mine = first.next()
    assert first.next() == mine
    assert {mine, second.next()} == tasks
    assert admin.next() is None
    assert admin("post", f"tasks/{mine}/lease") == {"expires_at": None, "others": ["first"]}

    Lease.objects.update(expires_at=timezone.now())
    assert first("post", f"tasks/{mine}/lease")["expires_at"]
    assert {mine, admin.next()} == tasks


def test_a_double_review_has_two_places_and_is_finished_first(admin, first, second, repository):
    seeds.policy(share=1)
    only = str(seeds.task(repository))
    assert (first.next(), second.next(), admin.next()) == (only, only, None)
    for _ in range(5):
        seeds.task(repository)
    first.decide(only, "accept")
    assert first.next() != only
    second("post", f"tasks/{only}/skip", {"reason": "Not my language"})
    assert second.next() != only
    assert admin.next() == only


def test_a_skip_can_be_undone_and_a_draft_resumed(first, second, repository):
    task = seeds.task(repository)
    first("put", f"tasks/{task}/draft", {"ratings": {"leak": 1}, "reason": "Half a thought"})
    assert "Half a thought" in first.browser.get(f"/tasks/{task}/").text
    assert second("get", f"tasks/{task}")["draft"] is None
    first("post", f"tasks/{task}/skip", {"reason": "Later"})
    assert (first.next(), first("get", "review/queue")["waiting"]) == (None, 0)
    first("post", f"tasks/{task}/undo")
    assert first.next() == str(task)
    first.decide(task, "accept")
    first("put", f"tasks/{task}/draft", {"reason": "A late autosave"})
    assert first("get", f"tasks/{task}")["draft"] is None


def test_an_autosave_replaces_the_draft_and_keeps_a_skip(first, repository):
    task = seeds.task(repository)
    first("put", f"tasks/{task}/draft", {"ratings": {"leak": 1}, "reason": "Half a thought"})
    first("post", f"tasks/{task}/skip", {"reason": "Later"})
    earlier = Unfinished.objects.get().saved_at
    first("put", f"tasks/{task}/draft", {"ratings": {"clarity": 2}, "reason": "A whole one"})
    draft = Unfinished.objects.get()
    assert (draft.ratings, draft.reason, draft.skipped) == ({"clarity": 2}, "A whole one", True)
    assert draft.saved_at > earlier


def test_the_scope_follows_a_reviewer_from_task_to_task(first, repository):
    other = seeds.repository("other", "/other")
    seeds.task(repository)
    wanted = {str(seeds.task(other)), str(seeds.task(other))}
    place, seen = first.browser.post(f"/review/next/?repository={other.pk}").url, set()
    while place.startswith("/tasks/"):
        seen.add(place.split("/")[2])
        place = first.browser.post(place.replace("?", "decide/?"), {"verdict": "accept"}).url
    assert (seen, place) == (wanted, f"/review/?repository={other.pk}")


def test_known_answers_come_at_first_and_now_and_then_and_are_scored_once(admin, first, second, repository):
    seeds.policy(calibration_entry=1, calibration_every=3)
    for _ in range(4):
        seeds.task(repository)
    known = [str(seeds.task(repository)) for _ in range(2)]
    for task in known:
        admin("put", f"tasks/{task}/known-answer", {"verdict": "reject", "reason": "The test checks a private name"})
    assert "private name" not in first.browser.get(f"/tasks/{known[0]}/").text + str(first("get", "trail"))
    order = []
    while task := first.next():
        order.append(task in known)
        first.decide(task, "reject" if task == known[1] else "accept")
    assert order == [True, False, False, True, False, False]
    assert first("get", f"tasks/{known[0]}")["known_answer"]["verdict"] == "reject"
    assert first.decide(known[0], "reject") == "pending"
    assert admin("get", "review/agreement")["calibration"] == [{"reviewer": "first", "answered": 2, "right": 1}]
    assert second("get", "review/agreement")["calibration"] == []
