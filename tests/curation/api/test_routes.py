import pytest

from curation.models import Job, Task
from harness.records import Reason
from tests.curation.views import seeds


@pytest.fixture
def call(db):
    client = seeds.caller_of("admin")

    def call(method, path, body=None, status=200):
        response = getattr(client, method)(f"/api/v1/{path}", body, content_type="application/json")
        assert response.status_code == status, response.text
        return response.json()

    return call


@pytest.fixture
def world(db):
    return seeds.world()


def test_adding_a_repository_queues_its_mining(call):
    added = call("post", "repositories", {"location": "acme/sum", "last": 7}, 202)
    job = call("get", f"jobs/{added['job']['id']}")
    assert (job["state"], job["options"]["last"]) == ("queued", 7)
    assert job["repository_id"] == added["repository"]["id"]
    assert call("post", f"jobs/{job['id']}/cancel")["state"] == "cancelled"
    assert call("post", f"jobs/{job['id']}/retry", status=202)["state"] == "queued"
    assert call("get", "jobs?state=queued")["count"] == 1


def test_jobs_can_mine_chosen_commits_and_verify_chosen_tasks(call, world):
    mining = call("post", "jobs", {"kind": "mine", "repository": world.repository.pk, "commits": ["abc123"]}, 202)
    assert mining["options"]["commits"] == ["abc123"]
    verifying = call("post", "jobs", {"kind": "verify", "tasks": [world.task.public_id]}, 202)
    assert verifying["options"]["tasks"] == [world.task.public_id]
    assert "nonsense" in call("post", "jobs", {"kind": "verify", "tasks": ["nonsense"]}, 400)["detail"]


def test_the_sandbox_cannot_be_switched_off(call, world):
    for path, body in [
        ("repositories", {"location": "acme/other"}),
        ("jobs", {"kind": "mine", "repository": world.repository.pk}),
        ("jobs", {"kind": "verify"}),
    ]:
        assert call("post", path, body | {"sandbox": "none"}, 422)["detail"][0]["loc"][-1] == "sandbox"
    assert Job.objects.count() == 1


def test_the_funnel_names_the_commits_behind_each_count(call, world):
    flaky = seeds.commit(world.repository, Reason.FLAKY)
    path = f"repositories/{world.repository.pk}"
    assert {"key": "verified", "count": 1, "losses": [{"key": "flaky", "count": 1}]} in call("get", path)["funnel"]
    assert [each["sha"] for each in call("get", f"{path}/commits?show=flaky")["items"]] == [flaky.sha]
    assert call("get", f"{path}/commits?show=leaks")["items"][0]["task"] == world.task.public_id


def test_an_override_is_checked_and_then_retries_unverified_commits(call, world):
    failed = seeds.commit(world.repository, Reason.ENVIRONMENT, verification=seeds.verification(runs=[]))
    path = f"repositories/{world.repository.pk}"
    assert call("put", f"{path}/override", {"override": "= ="}, 400)["detail"]
    call("put", f"{path}/override", {"override": "# \ud800"}, 422)
    saved = call("put", f"{path}/override", {"override": 'extra_build = ["make"]'})
    assert saved["job"]["options"]["commits"] == [failed.sha]
    assert "make" in call("get", path)["override"]


def test_a_task_comes_with_its_patches_findings_and_runs(call, world):
    task = call("get", f"tasks/{world.task}")
    assert (task["id"], task["gold_patch"]) == (world.task.public_id, seeds.GOLD.decode())
    assert [(each["text"], each["state"]) for each in task["findings"]] == [("add", "open")]
    assert task["verification"]["evidence"]["fail_to_pass"] == [seeds.FAILING]
    run = call("get", f"runs/{task['verification']['runs'][0]['id']}")
    assert run["results"][seeds.FAILING] == {"status": "failed", "message": "assert 0 == 2"}


def test_reviewing_moves_a_task_between_the_lists(call, world):
    path = f"tasks/{world.task}"
    assert "Give a reason" in call("post", f"{path}/decisions", {"verdict": "reject"}, 400)["detail"]
    assert call("get", "tasks?review=accepted&leaks=false")["count"] == 0

    dismissed = call("patch", f"{path}/findings/{world.finding.pk}", {"state": "dismissed"})
    assert dismissed["rulings"] == {"admin": "dismissed"}
    decision = call("post", f"{path}/decisions", {"verdict": "accept", "revision": 1})
    assert call("get", f"{path}/decisions")["items"] == call("get", path)["decisions"] == [decision]
    assert call("get", "tasks?review=accepted&leaks=false")["items"][0]["id"] == world.task.public_id


def test_a_finding_is_only_found_under_its_own_task(call, world):
    call("patch", f"tasks/{seeds.task(world.repository)}/findings/{world.finding.pk}", {"state": "dismissed"}, 404)
    assert Task.objects.get(pk=world.task.pk).leaks


def test_pages_are_capped(call, world):
    second = seeds.task(world.repository)
    page = call("get", "tasks?limit=1&offset=1")
    assert (page["count"], [task["id"] for task in page["items"]]) == (2, [second.public_id])
    call("get", "tasks?limit=501", status=422)
    call("get", f"tasks?offset={10**30}", status=422)


def test_an_unknown_route_answers_in_json(call):
    assert call("get", "nowhere", status=404) == {"detail": "There is nothing at this address."}
