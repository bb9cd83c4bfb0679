import csv
import io

import pytest
from django.utils.html import escape

from curation.models import Revision, Task
from curation.services import statements
from curation.services.evaluations import figures, reports
from harness.records import Grade, Status, TestResult, Verdict
from tests.curation.evaluations.graded import graded_run
from tests.curation.views import seeds
from tests.curation.views.test_untrusted_text import MARKUP

YES, NO = "resolved", "unresolved"
BROKE = Grade(Verdict.UNRESOLVED, introduced_bug=True)


@pytest.fixture
def tasks(repository):
    return [seeds.task(repository) for _ in range(5)]


def test_errors_leave_the_denominator_and_missing_predictions_stay_in_it(tasks):
    outcomes = [[YES, YES], [YES, BROKE], ["missing", "patch_failed"], [YES, "error"], [YES, "waiting"]]
    Task.objects.filter(pk=tasks[0].pk).update(language="go", source="synthetic")
    result = figures.Result.of(graded_run("one", dict(zip(tasks, outcomes, strict=True)), dollars=0.25))
    found = result.overall
    assert (found.tasks, found.valid, found.errors, found.waiting, found.missing) == (5, 3, 1, 1, 1)
    assert (found.resolved, found.attempts, found.rate.value, found.pass_at[2].value) == (3, 6, 0.5, 2 / 3)
    assert (round(found.rate.low, 3), round(found.rate.high, 3)) == (0.125, 0.875)
    assert (found.introduced_bugs, found.tested, found.bug_rate.value) == (1, 4, 0.25)
    assert (found.dollars, found.priced) == (2.25, 9)
    rates = {each.group: (each.rate.value, each.valid) for each in result.groups[1:]}
    assert rates == {"go": (1, 1), "python": (0.25, 2), "real": (0.25, 2), "synthetic": (1, 1)}


def test_a_run_with_no_valid_task_has_no_rate_and_an_unknown_cost_is_not_zero(tasks, admin):
    found = figures.of_run(graded_run("broken", {tasks[0]: ["error"]}))
    assert (found.rate, found.bug_rate, found.dollars, found.pass_at) == (None, None, None, {})
    assert "Not in the rate: 1 task with an error" in admin.get("/results/runs/broken/").text


def test_a_difference_is_over_the_tasks_that_are_valid_and_the_same_in_both(tasks, admin):
    a, b, c, d, edited = tasks
    first = graded_run("first", {a: [NO], b: [YES], c: ["error"], d: [YES], edited: [YES]})
    statements.save(edited, None, statements.propose(edited, "Sums come out too small for any two"), revision=1)
    edited.refresh_from_db()
    second = graded_run("second", {a: [YES], b: [YES], c: [YES], edited: [NO]}, method="row")
    [pair] = reports.compare([first, second]).pairs
    assert (pair.tasks, pair.first_rate, pair.second_rate, pair.difference.value) == (2, 0.5, 1, 0.5)
    assert (pair.second_better, pair.first_better, pair.p_value, pair.same_method) == (1, 0, 1, False)
    page = admin.get("/results/compare/?run=first&run=second").text
    assert ("+50.0 points" in page, "Methods differ" in page, f">{a}<" in page, f">{b}<" in page) == (1, 1, 1, 0)
    answer = seeds.caller_of("reviewer").get("/api/v1/results/comparison?run=first&run=second").json()
    assert answer["pairs"][0]["difference"]["value"] == 0.5
    assert [each["figures"]["valid"] for each in answer["runs"]] == [4, 4]


def test_a_solve_rate_is_of_one_method(tasks):
    def rate(name, verdict, method):
        graded_run(name, {tasks[0]: [verdict]}, method=method)
        return Task.objects.get(pk=tasks[0].pk).solve_rate

    Revision.objects.update(code_hash=tasks[0].current.candidate.code_hash)
    rates = [rate("a", YES, "row"), rate("b", NO, "agent"), rate("c", YES, "row"), rate("d", YES, "agent")]
    assert rates == [1, 0, 0, 0.5]


def test_an_attempt_shows_its_patch_beside_gold_with_each_tests_result(tasks, reviewer):
    failures = {seeds.FAILING: TestResult(Status.SKIPPED, "not today")}
    grade = Grade(Verdict.UNRESOLVED, tampering=("conftest.py",), log=b"the log", failures=failures)
    pk = graded_run("one", {tasks[0]: [grade]}).samples.get().pk
    page = reviewer.get(f"/results/attempts/{pk}/").text
    assert all(text in page for text in ("1 of 2 pass with the candidate", "not today", "conftest.py", "Gold"))
    assert reviewer.get(f"/results/attempts/{pk}/log/?raw").content == b"the log"
    assert reviewer.get(f"/results/attempts/{pk}/gold/").content == seeds.GOLD
    tests = seeds.caller_of("reviewer").get(f"/api/v1/results/attempts/{pk}").json()["tests"]
    assert [(each["id"], each["list"], each["status"]) for each in tests] == [
        (seeds.FAILING, "fail_to_pass", "skipped"),
        (seeds.PASSING, "pass_to_pass", "passed"),
    ]


def test_text_stays_text_on_pages_and_in_csv(tasks, admin):
    failures = {seeds.FAILING: TestResult(Status.FAILED, MARKUP)}
    grade = Grade(Verdict.RESOLVED, f"=1+1\n{MARKUP}", tampering=(MARKUP,), log=MARKUP.encode(), failures=failures)
    patch = f"--- a/{MARKUP}.py\n+++ b/{MARKUP}.py\n@@ -1 +1 @@\n-a\n+{MARKUP}\n".encode()
    run = graded_run("one", {tasks[0]: [grade]}, patch, model=f"@{MARKUP}", agent=MARKUP)
    attempt = f"results/attempts/{run.samples.get().pk}/"
    for path in ("results/", "results/runs/one/", "results/compare/?run=one", attempt, f"{attempt}log/"):
        page = admin.get(f"/{path}").text
        assert ("<script>x" in page, escape("<script>x") in page) == (False, True), path
    for path in ("/review/suspects/", f"/tasks/{tasks[0]}/attempts/"):
        assert escape("<b hx-get=x>") in admin.get(path).text

    def table(name):
        return list(csv.DictReader(io.StringIO(admin.get(f"/results/{name}.csv?run=one").text, newline="")))

    [row] = table("attempts")
    assert (row["model"], row["detail"], row["verdict"]) == (f"'@{MARKUP}", f"'=1+1\n{MARKUP}", YES)
    assert admin.get("/results/attempts.csv?run=one&flag=introduced_bug").text == ",".join(row) + "\r\n"
    assert [(each["group"], each["valid"], each["rate"], each["dollars"]) for each in table("figures")] == [
        (group, "1", "1.0", "") for group in ("all", "python", "real")
    ]
