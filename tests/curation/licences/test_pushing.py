import json

import pytest
from typer.testing import CliRunner

from curation import startup
from curation.cli import app
from curation.models import Event, Job, Release, Repository
from curation.services import sites
from curation.services.licences import settings
from curation.services.progress import Progress
from curation.services.releases import pushing
from harness.errors import PatchmillError
from harness.formats import patchbench
from harness.git.mirror import Mirror
from tests.curation.licences.test_gate import GITHUB, MIT
from tests.curation.releases.shop import Shop, cut
from tests.curation.views import seeds
from tests.hub_server import TOKEN, hub_server

NAMES = {"tasks": "acme/tasks", "gold": "acme/gold"}


@pytest.fixture(scope="module")
def licensed_shop(tmp_path_factory):
    return Shop(tmp_path_factory.mktemp("pushing") / "shop", {"LICENSE": MIT})


@pytest.fixture
def task(db, licensed_shop):
    return licensed_shop.task()


@pytest.fixture
def hub():
    with hub_server() as server:
        yield server


def push(**options):
    return list(pushing.push(pushing.PushOptions(**{"release": "v1"} | NAMES | options), Progress()))


def downloaded(stored, folder):
    for path, content in stored.files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(content)
    return folder


def test_tasks_and_answers_go_to_two_private_repositories_that_each_load(hub, task, tmp_path):
    from datasets import load_dataset

    cut(bundle=True)
    assert [(each.config, each.private, each.tasks) for each in push()] == [("gold", True, 1), ("tasks", True, 1)]
    tasks, gold = hub["acme/tasks"], hub["acme/gold"]
    assert (tasks.private, gold.private) == (True, True)
    assert set(tasks.files) == {".gitattributes", "README.md", "tasks.jsonl", "tasks.parquet"}
    assert {"gold.parquet", "manifest.json", "states/index.json"} < set(gold.files)
    for answer in (b"return sum(prices)  #", task.current.code_hash.encode()):
        assert not any(answer in content for content in tasks.files.values())
        assert any(answer in content for content in gold.files.values())
    for side, column in (("tasks", "issue_text"), ("gold", "gold_patch")):
        folder = downloaded(hub[NAMES[side]], tmp_path / side)
        [row] = load_dataset(str(folder), split="test", cache_dir=str(tmp_path / "cache"))
        assert (row["id"], bool(row[column])) == (task.public_id, True)
    assert [each.id for each in patchbench.read_gold(tmp_path / "gold")] == [task.public_id]

    push()
    cut("v2")
    push(release="v2")
    assert gold.messages == ["Release v1", "Release v2"]
    assert not any(path.startswith("states/") for path in gold.files)


@pytest.mark.parametrize(
    ("options", "there", "words"),
    [
        ({"gold": "ACME/Tasks"}, {}, "would both go to"),
        ({"gold": "gold"}, {}, "OWNER/NAME"),
        ({"release": "v9"}, {}, "no release"),
        ({"public": True}, {}, "did not go through the licence gate"),
        ({}, {"name": "acme/tasks"}, "acme/tasks is public, and this push is private"),
        ({}, {"name": "acme/gold"}, "acme/gold is public"),
        ({}, {"name": "acme/tasks", "files": {"gold.jsonl": b""}, "private": True}, "not swapped"),
        ({}, {"name": "acme/gold", "files": {"tasks.jsonl": b""}, "private": True}, "not swapped"),
        ({}, {"name": "acme/gold", "files": {"thesis.pdf": b""}, "private": True}, "holds thesis.pdf"),
    ],
)
def test_a_refused_push_writes_nothing(db, hub, options, there, words):
    Release.objects.create(name="v1")
    if there:
        hub.add(**there)
    with pytest.raises(PatchmillError, match=words):
        push(**options)
    assert {method for method, _ in hub.requests} <= {"GET"}


def test_an_old_name_of_the_tasks_repository_cannot_take_the_gold(db, hub):
    Release.objects.create(name="v1")
    hub.datasets["acme/gold"] = hub.add("acme/tasks", private=True)
    with pytest.raises(PatchmillError, match="would both go to"):
        push()


def test_nothing_is_uploaded_to_a_hub_that_made_a_public_repository_unasked(hub, task):
    cut()
    hub.ignores_visibility = True
    with pytest.raises(PatchmillError, match="is public"):
        push()
    assert not any(stored.messages for stored in hub.datasets.values())


def test_a_public_push_opens_no_private_repository_and_asks_the_gate_again(hub, task, monkeypatch):
    settings.declare(task.repository, True, None)
    cut(public=True)
    hub.add("acme/gold", private=True)
    gold, tasks = push(public=True)
    assert (hub["acme/gold"].private, hub["acme/tasks"].private) == (gold.private, tasks.private) == (True, False)
    assert "stays so" in gold.warnings[0]

    # It has been closed since it was last fetched.
    Repository.objects.update(location=GITHUB, open_to_all=True, declared_public=None)
    sites.mirror_of(GITHUB).path.mkdir(parents=True, exist_ok=True)
    monkeypatch.setattr(Mirror, "is_open_to_all", lambda *_: False)
    with pytest.raises(PatchmillError, match="1 task: its repository is private"):
        push(public=True)


def test_the_page_and_the_api_queue_one_job(task, hub, monkeypatch):
    cut()
    browser = seeds.browser_of("curator")
    assert "/releases/v1/push/" in browser.get("/releases/v1/").text
    assert browser.post("/releases/v1/push/", NAMES | {"public": "on"}).status_code == 400
    browser.post("/releases/v1/push/", NAMES)
    queued = seeds.caller_of("admin").post("/api/v1/releases/v1/push", NAMES, "application/json").json()
    job = Job.objects.get(kind="push")
    assert queued["id"] == job.pk
    with monkeypatch.context() as patch:
        patch.delenv("HF_TOKEN")
        with pytest.raises(PatchmillError, match="Set HF_TOKEN"):
            list(pushing.work(job, {}, Progress()))
    list(pushing.work(job, {}, Progress()))
    assert f"tasks: 1 task at {hub.url}/datasets/acme/tasks (private)" in browser.get("/jobs/").text
    assert Event.objects.filter(actor__name="curator", detail__startswith="pushed v1").count() == 2


def test_the_commands(transactional_db, licensed_shop, hub, monkeypatch):
    monkeypatch.setattr(startup, "start", lambda: None)

    def run(*arguments):
        return CliRunner().invoke(app, arguments, catch_exceptions=False).stdout

    name = licensed_shop.task().repository.name
    assert "LICENSE: MIT" in run("licences")
    [line] = map(json.loads, run("licences", "--public", name, "--json").splitlines())
    assert (line["visibility"], line["passing"], line["licences"][0]["spdx"]) == ("public", 1, "MIT")
    with pytest.raises(PatchmillError, match="no dataset"):
        run("licences", "--allow", "ISC", "--terms", "none=MIT")
    assert "MIT" in settings.allowed()

    cut(public=True)
    command = ("push", "v1", "--tasks", "acme/tasks", "--gold", "acme/gold", "--public", "--json")
    hub.failures["acme/tasks/commit"] = (403, f"{TOKEN} is read-only")
    with pytest.raises(PatchmillError, match="write access"):
        run(*command)
    hub.failures.clear()
    lines = [json.loads(line) for line in run(*command).splitlines()]
    assert [(each["repository"], each["commit"]) for each in lines] == [
        (n, hub[n].sha) for n in ("acme/gold", "acme/tasks")
    ]
    assert hub["acme/gold"].messages == ["Release v1"]
    assert TOKEN not in repr([*Job.objects.values(), *Event.objects.values()])
