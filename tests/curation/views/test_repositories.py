from itertools import pairwise

import pytest

from curation.models import Job, Repository
from curation.services import funnel
from harness.records import Evidence, Problem, Reason, Run, Status, TestResult
from tests.curation.views import seeds


def test_adding_a_repository_starts_mining_it_in_a_sandbox(admin):
    response = admin.post("/", {"location": "acme/sum", "last": "7", "sandbox": "none"})
    job = Job.objects.get()
    assert response.url == f"/repositories/{job.repository_id}/"
    assert (job.options["last"], job.options["sandbox"], job.created_by.name) == (7, "auto", "admin")


@pytest.mark.parametrize("form", [{"location": "/no/such/folder"}, {"location": "acme/sum", "last": "0"}])
def test_a_refused_repository_keeps_what_was_typed(admin, form):
    response = admin.post("/", form)
    assert response.status_code == 400
    assert f'value="{form["location"]}"' in response.text
    assert not Repository.objects.exists()


def test_the_funnel_accounts_for_every_commit(repository):
    for reason in Reason:
        seeds.commit(repository, reason)
    for state in ({}, {"verified": False}, {"leaks": True}, {"review": "accepted"}, {"review": "rejected"}):
        seeds.task(repository, **state)
    seeds.task(seeds.repository("other", "/other"))

    stages = funnel.stages(repository)
    assert [stage.count for stage in stages] == [len(Reason) + 5, len(Reason) + 2, 8, 4, 3, 1]
    for before, stage in pairwise(stages):
        assert before.count - stage.count == sum(loss.count for loss in stage.losses)


def test_a_reason_filters_the_commits(admin, repository):
    seeds.commit(repository, Reason.FLAKY, "Shuffle the words")
    seeds.commit(repository, Reason.NO_TEST_CHANGE, "Tidy the docs")
    page = admin.get(f"/repositories/{repository.pk}/?show=flaky").text
    assert "Shuffle the words" in page
    assert "Tidy the docs" not in page
    assert admin.get(f"/repositories/{repository.pk}/?show=nonsense").status_code == 400


def test_failed_tests_and_tests_that_could_not_run_look_different(admin, repository):
    failed = [Run("after", {"t::x": TestResult(Status.FAILED, "assert 1 == 2")})]
    broke = seeds.verification(Evidence(broken=("t::x",)), failed, reason=Reason.BREAKS_TESTS)
    stopped = [Run("after", problem=Problem(Reason.TIMEOUT, "Ended after 600 s"))]
    hung = seeds.verification(Evidence(), stopped, reason=Reason.TIMEOUT)
    commits = [seeds.commit(repository, Reason(each.reason), verification=each) for each in (broke, hung)]

    first, second = (admin.get(f"/repositories/{repository.pk}/commits/{each.sha}/").text for each in commits)
    assert "assert 1 == 2" in first
    assert "could not" not in first.lower()
    assert "could not be run" in second
    assert "Ended after 600 s" in second


@pytest.mark.parametrize("path", ["/", "/repositories/{}/", "/jobs/"])
def test_polling_stops_when_the_job_ends(admin, repository, path):
    seeds.job(repository, "running", done=3, total=9, activity="Running the tests")
    during = admin.get(path.format(repository.pk)).text
    assert all(words in during for words in ('hx-trigger="every', "3 of 9", "Running the tests"))
    Job.objects.update(state="done")
    assert "hx-trigger" not in admin.get(path.format(repository.pk)).text


def test_a_job_can_be_cancelled_and_then_retried(admin, repository):
    job = seeds.job(repository, "queued", options={"last": 5})
    assert "is still queued" in admin.post(f"/jobs/{job.pk}/retry/").text
    admin.post(f"/jobs/{job.pk}/cancel/")
    admin.post(f"/jobs/{job.pk}/retry/")
    assert [job.state for job in Job.objects.order_by("pk")] == ["cancelled", "queued"]


def test_saving_a_recipe_tries_the_unverified_commits_again(admin, repository):
    failed = seeds.commit(repository, Reason.ENVIRONMENT, verification=seeds.verification(runs=[]))
    seeds.commit(repository, Reason.NO_TEST_CHANGE)
    seeds.task(repository)
    response = admin.post(f"/repositories/{repository.pk}/recipe/", {"override": 'extra_build = ["make"]'}, follow=True)
    assert "Trying 1 unverified commit again" in response.text
    assert Job.objects.get().options["commits"] == [failed.sha]
    assert "make" in Repository.objects.get().override


def test_a_recipe_with_nothing_to_retry_starts_no_job(admin, repository):
    admin.post(f"/repositories/{repository.pk}/recipe/", {"override": 'extra_build = ["make"]'})
    assert not Job.objects.exists()


def test_a_wrong_recipe_is_returned_for_another_try(admin, repository):
    response = admin.post(f"/repositories/{repository.pk}/recipe/", {"override": "extra_build = [oops"})
    assert response.status_code == 400
    assert "extra_build = [oops" in response.text
    assert Repository.objects.get().override == ""
