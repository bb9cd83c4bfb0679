import re

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from curation.models import Decision, Job, Task
from curation.services.selecting import EXIT_CODE_ONLY
from harness.records import LABELS, Evidence
from tests.curation.views import seeds


def review_after(client, task, verdict, reason=""):
    client.post(f"/tasks/{task}/decide/", {"verdict": verdict, "reason": reason, "revision": 1})
    return Task.objects.get(pk=task.pk).review


def test_a_later_disagreement_makes_a_dispute_until_it_is_taken_back(admin, reviewer, repository):
    task = seeds.task(repository)
    assert review_after(admin, task, "accept") == "accepted"
    assert review_after(reviewer, task, "reject", "Too vague") == "disputed"
    assert "Too vague" in admin.get(f"/tasks/{task}/").text
    assert review_after(reviewer, task, "accept") == "accepted"
    assert Decision.objects.filter(stands=True).count() == 2


@pytest.mark.parametrize(
    ("form", "verified", "words"),
    [
        ({"verdict": "reject", "reason": " "}, True, "Give a reason"),
        ({"verdict": "reject", "reason": "x" * 4001}, True, "The reason is too long"),
        ({"verdict": "maybe"}, True, "The verdict must be"),
        ({"verdict": "accept", "revision": 2}, True, "The task has changed"),
        ({"verdict": "accept", "leak": 2}, True, "Give a reason for a rating"),
        ({"verdict": "accept", "leak": 4}, True, "Rate leak from 0"),
        ({"verdict": "accept", "leak": "x"}, True, "The rating leak is wrong"),
        ({"verdict": "skip"}, True, "Give a reason for skipping"),
        ({"verdict": "accept"}, False, "The task failed its last verification"),
    ],
)
def test_a_refused_decision_is_explained_in_plain_words(reviewer, repository, form, verified, words):
    task = seeds.task(repository, verified=verified)
    response = reviewer.post(f"/tasks/{task}/decide/", form, headers={"HX-Request": "true"})
    assert response.status_code == (409 if "revision" in form else 400)
    assert response.text.startswith(words)
    assert not Decision.objects.exists()


def test_a_task_leaks_while_any_leak_is_not_dismissed(reviewer, repository):
    task = seeds.task(repository, "add and carry are wrong in sum.py")
    first, second = seeds.finding(task, "add"), seeds.finding(task, "carry")
    seeds.finding(task, "sum.py", "hint")

    def leaks_after(finding, dismissed):
        reviewer.post(
            f"/tasks/{task}/findings/{finding.pk}/", {"state": "dismissed" if dismissed == "true" else "open"}
        )
        return Task.objects.get().leaks

    assert leaks_after(first, "true")
    assert not leaks_after(second, "true")
    assert leaks_after(first, "false")


def test_a_repeated_finding_is_listed_and_dismissed_once(reviewer, repository):
    task = seeds.task(repository, "add is wrong, so fix add")
    first = seeds.finding(task, "add")
    seeds.finding(task, "add", after=1)
    page = reviewer.get(f"/tasks/{task}/").text
    assert (page.count("<mark"), page.count('value="dismissed"')) == (2, 1)
    reviewer.post(f"/tasks/{task}/findings/{first.pk}/", {"state": "dismissed"})
    assert not Task.objects.get().leaks


def test_a_failure_is_summed_up_by_its_error_and_not_its_first_frame(reviewer, repository):
    checked = seeds.verification(message="test_sum.py:2: in test_adds\n    add(1, 1)\nE   KeyError: 1")
    assert ">KeyError: 1</p>" in reviewer.get(f"/tasks/{seeds.task(repository, checked=checked)}/").text


def test_marks_stay_in_place_after_an_emoji_and_may_overlap(reviewer, repository):
    task = seeds.task(repository, "🐛 in sum.add today")
    seeds.finding(task, "sum.add", "hint")
    seeds.finding(task, "add")
    marks = re.findall(r'<mark class="(\w+)"[^>]*>(.*?)</mark>', reviewer.get(f"/tasks/{task}/").text)
    assert marks == [("hint", "sum."), ("leak", "add")]


def test_the_grid_puts_the_real_failures_first_and_gives_every_reason(reviewer, repository):
    evidence = Evidence(
        fail_to_pass=("a::old", "a::real"),
        dragged_down=("a::old",),
        set_aside={"a::skips": "Skipped on both sides"},
        labels=("load_error_before_fix",),
    )
    task = seeds.task(repository, checked=seeds.verification(evidence, message="ImportError: no carry"))
    page = reviewer.get(f"/tasks/{task}/").text
    order = ["a::real", "ImportError: no carry", "a::old", "dragged down", "Skipped on both sides"]
    assert sorted(order, key=page.index) == order
    assert re.findall(r'class="result (\w+)"', page)[:4] == ["failed", "failed", "passed", "passed"]
    assert LABELS["load_error_before_fix"] in page


def test_many_passing_tests_come_a_page_at_a_time(reviewer, repository):
    passing = tuple(f"many::test_{number:05}" for number in range(10_000))
    checked = seeds.verification(Evidence(fail_to_pass=(seeds.FAILING,), pass_to_pass=passing))
    assert "many::" not in reviewer.get(f"/tasks/{seeds.task(repository, checked=checked)}/").text

    rows = f"/verifications/{checked.pk}/tests/pass_to_pass/"
    second, last = reviewer.get(rows, {"page": 2}).text, reviewer.get(rows, {"page": 200}).text
    assert tuple(re.findall("<code>(.*?)</code>", second)) == passing[50:100]
    assert "?page=3" in second
    assert passing[-1] in last
    assert "Show more" not in last


def test_a_long_log_is_shortened_only_for_display(reviewer):
    log = b"\x1b[31mfirst\x1b[0m line\n" + b"noise\n" * 200_000 + b"\xff last line"
    run = seeds.verification(log=log).runs.first()
    page = reviewer.get(f"/runs/{run.pk}/", {"test": seeds.FAILING}).text
    assert all(words in page for words in ("first line", "bytes are left out", "last line", "assert 0 == 2"))
    assert len(page) < len(log) / 4
    assert reviewer.get(f"/runs/{run.pk}/?raw").content == log


def test_the_list_is_filtered_by_its_url(reviewer, repository):
    clean = seeds.task(repository, "Totals overflow")
    leaking = seeds.task(repository, leaks=True, review="accepted")
    elsewhere = seeds.task(seeds.repository("other", "/other"), verified=False)

    def listed(query):
        return list(reviewer.get(f"/tasks/?{query}").context["page"])

    assert listed("q=&review=&page=nonsense") == [clean, leaking, elsewhere]
    assert listed("q=OVERFLOW") == [clean]
    assert listed("leaks=true") == listed("review=accepted") == [leaking]
    assert listed("verified=false") == listed(f"repository={elsewhere.repository_id}") == [elsewhere]
    assert listed("sort=newest") == [elsewhere, leaking, clean]
    Task.objects.filter(pk=leaking.pk).update(size=9, thin=True)
    assert listed("sort=largest")[:1] == listed("sort=smallest")[2:] == listed("thin=true") == [leaking]
    review_after(reviewer, clean, "accept")
    assert listed("reviewer=reviewer") == listed("basis=review") == [clean]
    assert reviewer.get("/tasks/?review=maybe").status_code == 400


def test_the_list_offers_each_language_that_has_a_task(reviewer, repository):
    for language in ("rust", "go", "rust", "java"):
        Task.objects.filter(pk=seeds.task(repository).pk).update(language=language)
    page = reviewer.get("/tasks/").text
    assert re.findall(r'value="(python|rust|go|java)"', page) == ["go", "java", "rust"]


def test_lists_are_paged_and_take_no_more_queries_as_they_grow(reviewer, repository):
    checked = seeds.verification()

    def queries_with(more):
        for _ in range(more):
            task = seeds.task(repository, "add is wrong", checked=checked)
            reviewer.post(f"/tasks/{task}/findings/{seeds.finding(task, 'add').pk}/", {"state": "confirmed"})
            review_after(reviewer, task, "accept")
        seeds.task(repository, checked=checked)
        with CaptureQueriesContext(connection) as queries:
            for path in ("tasks", f"repositories/{repository.pk}", f"tasks/{task}", "overview", "review", "leaks"):
                assert reviewer.get(f"/{path}/").status_code == 200
            reviewer.get("/team/trail/")
        return len(queries)

    assert queries_with(1) == queries_with(55)
    assert "?leaks=true&amp;page=2" in reviewer.get("/tasks/?leaks=true").text


def test_verifying_again_queues_that_task_alone(admin, repository):
    task = seeds.task(repository)
    assert f"/tasks/{task}/" in admin.post(f"/tasks/{task}/verify/", follow=True).text
    assert Job.objects.get().options["tasks"] == [task.public_id]


def test_the_export_page_counts_what_it_leaves_out(reviewer, repository):
    for state in ({}, {"review": "accepted"}, {"leaks": True}, {"review": "rejected"}, {"verified": False}):
        seeds.task(repository, **state)

    def counts(query):
        return vars(reviewer.get(f"/export/?{query}").context["preview"])

    coarse = seeds.task(repository).verification
    coarse.exit_code_only = True
    coarse.save()
    always = {"others": (), "warnings": (), "rejected": 1, "unverified": 1, "untried": 0, "leaking": 0, "pending": 0}
    assert counts("") == always | {"included": 1, "pending": 3}
    assert counts("status=verified") == always | {"included": 2, "leaking": 1, "others": ((EXIT_CODE_ONLY, 1),)}
    assert counts("status=verified&keep_leaks=on&keep_exit_code=on") == always | {"included": 4}


def test_a_long_file_is_loaded_only_when_it_is_opened_and_then_whole(reviewer, repository):
    lines = "".join(f"+value_{number} = {number}\n" for number in range(5000))
    task = seeds.task(
        repository, gold=seeds.GOLD + f"--- /dev/null\n+++ b/big.py\n@@ -0,0 +1,5000 @@\n{lines}".encode()
    )
    assert "value_0" not in reviewer.get(f"/tasks/{task}/").text
    assert reviewer.get(f"/tasks/{task}/files/gold/1/").text.count("value_") == 5000
    assert reviewer.get(f"/tasks/{task}/files/gold/2/").status_code == 404


def test_the_split_layout_puts_a_changed_line_beside_its_old_self_and_is_remembered(reviewer, repository):
    first, second = seeds.task(repository), seeds.task(repository)
    beside = re.compile(r'<tr>(?:(?!</tr>).)*data-old="2"(?:(?!</tr>).)*data-new="2"')
    assert not beside.search(reviewer.get(f"/tasks/{first}/").text)
    reviewer.post(f"/tasks/{first}/layout/")
    assert beside.search(reviewer.get(f"/tasks/{second}/").text)
