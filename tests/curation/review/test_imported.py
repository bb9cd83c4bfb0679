"""A task that was imported can be reviewed before any run has verified it."""

import pytest

from curation.models import Dataset, Release, Task
from curation.services import accounts
from curation.services.review import bulk, queue
from tests.curation.views import seeds

pytestmark = pytest.mark.django_db


@pytest.fixture
def repository():
    return seeds.repository()


@pytest.fixture
def imported(repository):
    task = seeds.task(repository, "Their statement", verified=False, untried=True)
    task.commit.delete()
    task.verification = None
    task.save()
    dataset = Dataset.objects.create(name="<b>theirs</b>", format="swebench")
    dataset.entries.create(place="line 1", source_id="acme__sum-7", outcome="imported", task=task, lacks=["a patch"])
    return task


def test_the_queue_gives_it_after_the_verified_tasks_and_never_one_that_failed(repository, imported):
    seeds.task(repository, verified=False)
    verified, reviewer = seeds.task(repository), accounts.add_user("reviewer", "reviewer")
    assert queue.waiting_count(reviewer, queue.Scope()) == 2

    taken = []
    while task := queue.take_next(reviewer, queue.Scope()):
        taken.append(task)
        queue.skip(task, reviewer, "Not my language")

    assert taken == [verified, imported]


def test_it_is_accepted_by_its_own_id_and_stays_unverified(imported):
    caller, body = seeds.caller_of("curator"), {"verdict": "accept", "revision": 1}

    answer = caller.post("/api/v1/tasks/acme__sum-7/decisions", body, content_type="application/json")

    assert answer.status_code < 300, answer.content
    shown = caller.get("/api/v1/tasks/acme__sum-7").json()
    assert [shown[key] for key in ("review", "verified", "untried")] == ["accepted", False, True]
    assert caller.get("/api/v1/export").status_code == 400


def test_accepting_in_bulk_takes_it_and_passes_over_one_that_failed(repository, imported):
    seeds.task(repository, verified=False)
    assert bulk.settle_unseen(Task.objects.all(), accounts.owner(), "accept", "Reviewed by its makers") == 1
    assert Task.objects.get(review="accepted") == imported


def test_its_page_says_that_it_is_unverified_and_what_its_row_lacks(imported):
    page = seeds.browser_of("curator").get(f"/tasks/{imported}/").text
    assert "Unverified" in page
    assert "Its row lacks a patch." in page
    assert "&lt;b&gt;theirs" in page
    assert "Failed verification" not in page


def test_the_list_is_filtered_by_dataset_release_and_own_id(repository, imported):
    released, caller = seeds.task(repository), seeds.caller_of("reviewer")
    Release.objects.create(name="first").members.create(
        task=released, revision=released.revision, verification=released.verification
    )

    def listed(**wanted):
        return [task["id"] for task in caller.get("/api/v1/tasks", wanted).json()["items"]]

    assert listed(dataset=Dataset.objects.get().pk) == listed(untried=True) == listed(q="__sum-7") == [str(imported)]
    assert listed(release="first") == listed(untried=False) == [str(released)]


def test_its_repository_counts_it(repository, imported):
    assert "1 imported" in seeds.browser_of("reviewer").get(f"/repositories/{repository.pk}/").text
