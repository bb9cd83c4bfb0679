"""Who may make the server clone, from where, and how much. Every host is the test's own loopback server."""

import json
import random
import time

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from curation.errors import NotAllowedError
from curation.models import Job, Repository, Revision
from curation.services import cloning, repositories, sites
from curation.services.datasets.storing import Repositories
from harness.errors import PatchmillError
from harness.git.process import git, users_environment
from tests.curation.views import seeds
from tests.github_server import TOKEN, configured

pytestmark = pytest.mark.django_db
ALLOW = "PATCHMILL_ALLOW_CLONING"


@pytest.fixture(autouse=True)
def _own_home_and_names(settings, monkeypatch, tmp_path):
    settings.PATCHMILL_HOME = tmp_path / "home"
    settings.PATCHMILL_HOME.mkdir()
    monkeypatch.setattr(cloning, "resolve", lambda host: [])
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.delenv(ALLOW, raising=False)


@pytest.fixture
def in_team(settings):
    settings.TEAM_MODE = True


@pytest.fixture
def server(monkeypatch, repo):
    repo.commit("Start", {"sum.py": "def add(a, b):\n    return a - b\n"})
    with configured(monkeypatch) as server:
        server.add("acme/sum", repo.path)
        yield server


def add(location):
    caller = seeds.caller_of("curator", f"curator{time.monotonic_ns()}")
    return caller.post("/api/v1/repositories", {"location": location, "mine": False}, "application/json")


def added(location):
    response = add(location)
    assert response.status_code == 202, response.text
    return Repository.objects.get(pk=response.json()["repository"]["id"])


def test_a_path_is_refused_alike_whether_or_not_it_exists(in_team, repo, monkeypatch):
    page = seeds.browser_of("admin")
    for path in ("/", "/builds/"):
        assert ALLOW in page.post(path, {"location": repo.path}).text
    there, absent = add(str(repo.path)), add(f"{repo.path}-absent")
    assert (there.status_code, there.json()) == (400, absent.json())
    monkeypatch.chdir(repo.path.parent.parent)
    assert "from github.com" in add(f"{repo.path.parent.name}/{repo.path.name}").text
    assert not Repository.objects.exists()


def test_a_folder_works_while_an_admin_allows_it_or_once_an_operator_adds_it(in_team, repo, monkeypatch):
    first = repo.commit("Start")
    monkeypatch.setenv(ALLOW, str(repo.path.parent))
    repository = added(str(repo.path))
    assert sites.fetched(repository).has(first)
    monkeypatch.delenv(ALLOW)
    with pytest.raises(PatchmillError, match=ALLOW):
        sites.fetched(repository)
    repositories.add_repository(str(repo.path))
    second = repo.commit("More")
    assert sites.fetched(added(str(repo.path))).has(second)


def test_git_goes_to_the_number_that_was_checked(in_team, server, monkeypatch):
    """Without the pin git would look the name up, so the name is one that curl answers itself."""
    monkeypatch.setenv(ALLOW, "http://")
    address = f"http://git.localhost:{server.server_port}/acme/sum"
    assert "internal address" in add(address).text
    assert not server.authorizations
    monkeypatch.setenv(ALLOW, "http://,127.0.0.1")
    repository = added(address)
    assert sites.fetched(repository).has("refs/patchmill/head")
    with pytest.raises(PatchmillError, match=r"Added git\.localhost:\d+:127\.0\.0\.1 to DNS cache"):
        git(
            *(*cloning.check(address), "ls-remote", f"{address}-absent"),
            environment=users_environment() | {"GIT_TRACE_CURL": "1"},
        )


def test_a_redirect_is_followed_only_where_cloning_is_allowed(in_team, server, monkeypatch):
    monkeypatch.setenv(ALLOW, "http://,localhost")
    here = f"http://localhost:{server.server_port}"
    server.redirects |= {"acme/old": f"{here}/acme/sum", "acme/out": f"{server.web}/acme/sum"}
    server.redirects["acme/loop"] = f"{here}/acme/loop"
    renamed = added(f"{here}/acme/old")
    assert sites.fetched(renamed).has("refs/patchmill/head")
    assert renamed.open_to_all

    server.redirects["acme/old"] = f"{server.web}/acme/sum"
    assert not sites.mirror_of(renamed.location).is_open_to_all(renamed.location, cloning.check)
    with pytest.raises(PatchmillError, match=r"redirects elsewhere.*127\.0\.0\.1, which is an internal"):
        sites.fetched(added(f"{here}/acme/out"))
    with pytest.raises(PatchmillError, match="more than 5 times") as raised:
        sites.fetched(added(f"{here}/acme/loop"))
    assert TOKEN not in str(raised.value)


def test_a_dataset_row_cannot_name_an_internal_host(in_team, server):
    name = f"https://127.0.0.1:{server.server_port}/acme/sum"
    repository = Repository.objects.get(pk=Repositories({}, None).id_of(name))
    with pytest.raises(PatchmillError, match="internal address"):
        sites.mirror_holding(name, "b" * 40, {}, repository)


def test_a_reviewer_makes_the_server_fetch_nothing(server, repo):
    repository = seeds.repository(location=f"{server.web}/acme/sum")
    task = seeds.task(
        repository, review="accepted", checked=seeds.verification(environment=seeds.environment(repository))
    )
    task.revisions.update(base_commit=repo.git("rev-parse", "HEAD").decode().strip())
    page, caller = seeds.browser_of("reviewer"), seeds.caller_of("reviewer", "other")
    assert "only a curator" in page.get(f"/tasks/{task}/context/").text
    page.get("/export/download/")
    caller.get("/api/v1/export")
    assert not server.authorizations
    with cloning.on_behalf(lambda: False), pytest.raises(NotAllowedError):
        sites.fetched(repository)

    seeds.caller_of("curator").get("/api/v1/export")
    assert server.authorizations
    assert "only a curator" not in page.get(f"/tasks/{task}/context/").text


def test_a_reviewer_reruns_a_few_verified_tasks(server, repo):
    repository = seeds.repository(location=f"{server.web}/acme/sum")
    rejected, tasks = seeds.task(repository, verified=False), [seeds.task(repository) for _ in range(4)]
    Revision.objects.update(base_commit=repo.git("rev-parse", "HEAD").decode().strip())
    page, caller = seeds.browser_of("reviewer", "other"), seeds.caller_of("reviewer")

    def rerun(task):
        return caller.post(f"/api/v1/tasks/{task}/verify")

    assert "only a curator" in rerun(tasks[0]).text
    sites.fetched(repository)
    assert "not verified" in rerun(rejected).text
    assert not Job.objects.exists()
    assert [rerun(task).status_code for task in (*tasks, tasks[0])] == [202, 202, 202, 409, 202]
    assert ["/verify/" in page.get(f"/tasks/{task}/").text for task in (rejected, tasks[3])] == [False, True]
    assert page.post(f"/tasks/{tasks[3]}/verify/?language=python").url == f"/tasks/{tasks[3]}/?language=python"
    assert rerun("no-such-task").status_code == 404
    assert [(job.options["tasks"], job.urgent) for job in Job.objects.order_by("pk")] == [
        ([task.public_id], True) for task in tasks
    ]


def test_a_fetch_over_the_limit_leaves_the_mirror_as_it_was(repo, monkeypatch):
    monkeypatch.setenv("PATCHMILL_REPOSITORY_LIMIT", "100K")
    repo.commit("Start")
    repository = repositories.add_repository(str(repo.path))
    mirror = sites.fetched(repository)
    refs = mirror.refs()
    large = repo.commit("Large", {"data": random.Random(0).randbytes(200_000)})
    repo.git("tag", "v1")
    with pytest.raises(PatchmillError, match="over the limit of 100 KiB"):
        sites.fetched(repository)
    assert (mirror.refs(), mirror.has(large)) == (refs, False)
    mirror.git("fsck")
    monkeypatch.setenv("PATCHMILL_REPOSITORY_LIMIT", "0")
    assert sites.fetched(repository).has(large)
    monkeypatch.setenv("PATCHMILL_REPOSITORY_LIMIT", "100K")
    assert sites.fetched(repository).has(large)


def test_a_fetch_that_never_ends_is_stopped_at_the_limit(monkeypatch, tmp_path):
    mirror = sites.mirror_of("endless")
    pack = mirror.path / "objects/pack/tmp_pack"
    (slow := tmp_path / "ssh").write_text(f"#!/bin/sh\nhead -c 5000 /dev/zero >{pack}\nsleep 60\n")
    slow.chmod(0o755)
    monkeypatch.setenv("GIT_SSH_COMMAND", str(slow))
    started = time.monotonic()
    with pytest.raises(PatchmillError, match="over the limit"):
        mirror.fetch("git@git.test:a", largest=1000)
    assert time.monotonic() - started < 30
    assert not pack.exists()


def test_an_oversized_request_is_refused_with_the_limit(monkeypatch):
    page, text = seeds.browser_of("admin"), "x" * (3 << 20)
    answers = [
        seeds.caller_of("curator").post("/api/v1/repositories", json.dumps({"location": text}), "application/json"),
        page.post("/", {"location": text}),
        page.post("/", {"location": ["a"] * 1001}),
    ]
    assert [(each.status_code, "2.5 MiB" in each.text) for each in answers] == [(413, True)] * 3
    monkeypatch.setattr("curation.views.forms.LARGEST_STATEMENTS", 1 << 20)
    form = {"statements": SimpleUploadedFile("statements.jsonl", text.encode())}
    assert "at most 1 MiB" in page.post(f"/repositories/{seeds.repository().pk}/mine/", form).text
