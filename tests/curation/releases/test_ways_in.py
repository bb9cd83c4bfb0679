"""Releases by command, page and API."""

import io
import json
import re

import pytest
from typer.testing import CliRunner

from curation import startup
from curation.cli import app
from curation.models import Job, Release
from curation.services import exports, sites
from curation.services.progress import Progress
from curation.services.releases import cutting
from harness.errors import PatchmillError
from harness.formats.writers import WRITERS
from harness.records import Reason
from tests.curation.releases.shop import cut, ids
from tests.curation.views import seeds

ROTTEN = "test_total <b>no longer</b> passes"


def decayed(shop, task, detail=ROTTEN):
    flag = shop.verification(task.current.candidate, reason=Reason.BREAKS_TESTS, detail=detail)
    task.memberships.update(decay=flag)


def run_the_job():
    list(cutting.work(Job.objects.get(), {}, Progress()))


def test_the_commands(shared_shop, transactional_db, monkeypatch, tmp_path):
    monkeypatch.setattr(startup, "start", lambda: None)

    def run(*arguments):
        return CliRunner().invoke(app, ["release", *map(str, arguments)], catch_exceptions=False)

    def lines(*arguments):
        return [json.loads(line) for line in run(*arguments, "--json").stdout.splitlines()]

    first, second = shared_shop.task(), shared_shop.task(review="pending", basis="")
    preview = run("create", "v1", "--dry-run")
    assert "would hold 1 task" in preview.stdout
    assert "left out 1: it is not reviewed yet" in preview.stderr
    assert lines("list") == []
    assert "'NAME'" in run("create", "v/1").stderr
    assert "Cut v1, with 1 task" in run("create", "v1", "--language", "python", "--source", "real").stdout
    assert lines("create", "v2", "--status", "verified")[0]["tasks"] == 2
    assert lines("diff", "v1", "v2") == [{"id": second.public_id, "change": "added", "parts": []}]

    decayed(shared_shop, first)
    assert [(each["name"], each["decayed"]) for each in lines("list")] == [("v2", 1), ("v1", 1)]
    assert "1 decayed" in run("list").stdout
    assert f"decayed: {ROTTEN}" in run("show", "v1").stdout
    assert lines("show", "v1")[0]["decayed_tasks"] == [first.public_id]
    assert [bool(each["decay"]) for each in lines("show", "v2", "--tasks")] == [True, False]

    exports.export(out := tmp_path / "out", exports.ExportOptions(release="v1"))
    assert lines("check", out)[0]["intact"]
    (out / "README.md").unlink()
    with pytest.raises(PatchmillError, match="1 fault"):
        run("check", out)


def test_a_curator_previews_and_cuts_on_the_pages(shop):
    wanted, _ = shop.task(), shop.task(language="go")
    browser = seeds.browser_of("curator")
    assert "Left out: it is in another language" in browser.get("/new-release/?languages=python&after=").text
    assert "like 2025-01-31" in browser.get("/new-release/?after=soon").text
    refused = browser.post("/new-release/", {"name": "v 1", "languages": ["go"]})
    assert (refused.status_code, 'value="go" checked' in refused.text) == (400, True)

    queued = browser.post("/new-release/", {"name": "v1", "languages": ["python"], "bundle": "on"}, follow=True)
    assert "Waiting for a worker" in queued.text
    assert 'name="from" value="releases"' in queued.text
    run_the_job()
    assert (ids(Release.objects.get()), Release.objects.get().bundled) == ([wanted.public_id], True)
    assert browser.post("/new-release/", {"name": "V1"}).status_code == 409


def test_the_pages_flag_decay_and_show_differences(shop):
    first = shop.task()
    cut("v1")
    second = shop.task()
    cut("v2")
    decayed(shop, first)
    browser = seeds.browser_of("reviewer")
    assert browser.get("/releases/").text.count("1 decayed") == 2
    page = browser.get("/releases/v2/").text
    assert "test_total &lt;b&gt;no longer" in page
    assert second.public_id in page
    assert second.public_id not in browser.get("/releases/v2/?decayed=true").text
    difference = browser.get("/releases/v2/diff/").text
    assert (first.public_id in difference, second.public_id in difference) == (False, True)
    assert browser.get("/releases/v3/").status_code == 404


def test_a_page_offers_only_the_zips_that_its_reader_can_have(shop):
    shop.task()
    cut()
    reviewer, curator = seeds.browser_of("reviewer"), seeds.browser_of("curator")

    def offered(browser):
        return set(re.findall(r"release=v1&amp;format=([\w-]+)", browser.get("/releases/v1/").text))

    # The shop has no URL, so every other format holds the whole of it.
    assert (offered(reviewer), offered(curator)) == ({"patchbench"}, set(WRITERS))
    Release.objects.update(public=True)
    assert offered(curator) == {"patchbench"}
    Release.objects.update(bundled=True)
    assert (offered(reviewer), offered(curator)) == (set(), set(WRITERS))


def test_a_flag_shows_the_servers_paths_only_to_curators(shop):
    task = shop.task()
    cut()
    decayed(shop, task, detail := f"No {shop.repository.location} in {sites.home()}")
    hidden = "No shop in PATCHMILL_HOME"
    assert hidden in seeds.browser_of("reviewer").get("/releases/v1/").text
    for role, shown in (("reviewer", hidden), ("curator", detail)):
        assert seeds.caller_of(role).get("/api/v1/releases/v1/tasks").json()["items"][0]["decay"]["detail"] == shown


def test_a_release_as_the_first_version_stored_it_still_opens(db):
    """Never edit this row: homes hold it for ever."""
    counted = [{"name": "python", "tasks": 1, "about": "real"}]
    summary = {
        **dict.fromkeys(["languages", "origins", "repositories", "datasets"], counted),
        "coverage": {"person": 1, "spot": 0, "bulk": 0, "none": 0},
        "audit": {"strong": 1},
        "undated": 0,
        "leaking": 0,
        "exit_code_only": 0,
        "earliest": "2025-06-01",
        "latest": "2025-06-02",
        "rules": ["Verified and accepted."],
        "shortfall": ["Go lacks 250"],
    }
    Release.objects.create(name="v1", summary=summary)
    assert "Dated 2025-06-01 to 2025-06-02" in seeds.browser_of("reviewer").get("/releases/v1/").text
    assert seeds.caller_of("curator").get("/api/v1/releases/v1").json()["summary"].items() >= summary.items()


def test_the_api(shop):
    first = shop.task()
    old = cut("v1")
    second = shop.task()
    client = seeds.caller_of("curator")

    def post(path, **body):
        return client.post(f"/api/v1/{path}", body, "application/json")

    def get(path):
        return client.get(f"/api/v1/releases{path}").json()

    assert post("release-previews", after="2030-01-01").json()["left_out"] == {"it is dated 2030-01-01 or earlier": 2}
    assert [post("releases", **body).status_code for body in ({"name": "v1"}, {"name": "v2", "plna": 1})] == [409, 422]
    assert post("releases", name="v2").json()["kind"] == "release"
    run_the_job()
    decayed(shop, first)

    assert [(each["name"], each["tasks"], each["decayed"]) for each in get("")["items"]] == [("v2", 2, 1), ("v1", 1, 1)]
    assert get("/v2")["summary"]["coverage"]["person"] == 2
    (flagged,) = get("/v2/tasks?decayed=true")["items"]
    assert (flagged["id"], flagged["decay"]["detail"]) == (first.public_id, ROTTEN)
    assert get("/v2/diff?since=v1")["changes"] == [{"id": second.public_id, "change": "added", "parts": []}]
    manifest = get("/v1/manifest")
    assert (manifest["hash"], manifest["tasks"][0]["code"]) == (old.digest, first.current.code_hash)
    assert old.digest in client.get("/api/v1/releases/v1/card").text

    archive = client.get("/api/v1/export?release=v1").getvalue()
    assert client.post("/api/v1/release-checks", {"file": io.BytesIO(archive)}).json()["intact"]
    assert "It is intact" in seeds.browser_of("admin").post("/release-check/", {"file": io.BytesIO(archive)}).text
