import json

import pytest

from curation.models import Job
from curation.models.builds import Build
from curation.models.packing import pack
from curation.services import building, sites
from curation.services.progress import Progress
from harness.records import Component
from harness.stages.scripts import scripts_for
from harness.stages.shapes import environment_record, runtime_record
from tests import featurebench
from tests.curation.views import seeds

pytestmark = pytest.mark.django_db

MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture
def curator():
    return seeds.browser_of("curator")


@pytest.fixture
def api():
    return seeds.caller_of("curator", "caller")


@pytest.fixture
def build():
    runtime = runtime_record(scripts_for(Component("python", "3.12", "pytest"), ""), 300)
    record = environment_record("/srv/sum", "a" * 40, "python", "sum:1", f"FROM {MARKUP}", runtime, {MARKUP: "t.py"})
    fields = {"packed_record": pack(record), "packed_log": pack(MARKUP), "repository": seeds.repository()}
    return Build.objects.create(run_id="r", url="/srv/sum", outcome="built", points=1, sandbox="native", **fields)


def test_a_record_is_shown_as_text_and_downloads_whole(curator, api, build):
    assert "acme/sum" in curator.get("/builds/").text
    assert "No build matches" in curator.get("/builds/?outcome=failed").text
    page = curator.get(f"/builds/{build.pk}/").text
    assert MARKUP not in page
    assert all(words in page for words in ("&lt;img", "Validated natively", "Packed code is left out"))
    assert json.loads(curator.get(f"/builds/{build.pk}/record").content) == build.record
    assert api.get(f"/api/v1/builds/{build.pk}/runner").text == build.record["runtime"]["runner"]
    assert api.get(f"/api/v1/builds/{build.pk}").json()["record"] == build.record
    assert [each["points"] for each in api.get("/api/v1/builds").json()["items"]] == [1]


@pytest.mark.usefixtures("native_sandbox")
def test_a_build_from_the_page_ends_in_a_row_and_a_run_folder(curator, repo):
    repo.commit("Only words", {"README.md": "Words."})
    assert curator.post("/builds/", {"location": repo.path, "ref": "main"}).status_code == 302
    job = Job.objects.get()
    (row,) = building.work(job, {}, Progress())
    assert "no code in a supported language" in curator.get(f"/builds/{row.pk}/").text
    assert curator.get(f"/builds/{row.pk}/dockerfile").status_code == 404
    assert featurebench.check(sites.home() / f"builds/job-{job.pk}")["failures.jsonl"] == [row.record]


def test_bad_requests_start_nothing(curator, api, repo):
    def post(**body):
        return api.post("/api/v1/builds", {"location": str(repo.path), **body}, "application/json").status_code

    assert "There is no folder" in curator.post("/builds/", {"location": "/no/such/clone"}).text
    assert curator.post("/builds/", {"location": repo.path, "ref": "two words"}).status_code == 400
    assert (post(out="/elsewhere"), post(sandbox="none"), post(timeout=0)) == (422, 422, 422)
    assert not Job.objects.exists()
    assert post(ref="v1") == 202
    assert Job.objects.get().options["ref"] == "v1"


def test_reviewers_do_not_see_where_a_repository_is_cloned_from(build):
    browser, caller = seeds.browser_of("reviewer"), seeds.caller_of("reviewer", "caller")
    pages = [browser.get(f"/builds/{rest}") for rest in ("", f"{build.pk}/", f"{build.pk}/record")]
    routes = [caller.get(f"/api/v1/builds{rest}") for rest in ("", f"/{build.pk}", f"/{build.pk}/log")]
    assert {response.status_code for response in pages + routes} == {403}
