import json
from datetime import timedelta
from functools import partial

import pytest
import yaml
from django.utils import timezone

from curation.jobs.claims import claim
from curation.jobs.execution import execute
from curation.jobs.kinds import work
from curation.models import Job, Repository
from curation.services.discovery_folder import Run
from curation.services.progress import Progress
from harness.errors import RateLimitError
from harness.github.filters import Search
from tests.curation.views import seeds
from tests.program import Program, eventually

REQUIRED = """discovery_run_id github_id full_name name owner clone_url html_url api_url default_branch language stars
forks open_issues size_kb created_at updated_at"""
OPTIONAL = "node_id description license topics visibility archived fork private pushed_at discovered_at"


@pytest.fixture
def search(transactional_db, github):
    def run(progress=None, **filters):
        started = Run(Search(**filters), None)
        return [each["name"] for each in started.records(progress or Progress())], started.discovery.warnings

    return run


def crowd(github, number):
    for index in range(number):
        github.add(f"crowd/r{index}", created_at=f"{2010 + index % 12}-03-01T00:00:{index % 60:02}Z")


def work_on(job_id):
    job = claim(job_id)
    return list(execute(job, partial(work, job, {}), Progress()))


def test_every_filter_narrows_the_search(github, search):
    wanted = {"license": {"key": "mit"}, "topics": ["cli", "x"], "description": "A parser", "language": "C++"}
    spoilers = {
        "language": "Go",
        "license": None,
        "topics": ["cli"],
        "description": None,
        "stargazers_count": 501,
        "created_at": "2015-01-02T00:00:00Z",
        "pushed_at": "2014-12-31T23:59:59Z",
        **dict.fromkeys(("fork", "archived", "private"), True),
    }
    github.add("acme/wanted", **wanted)
    for key, value in spoilers.items():
        github.add(f"acme/{key}", **wanted | {key: value})
    filters = {"languages": ["C++", "Rust"], "licenses": ["mit"], "topics": ["cli", "x"], "keywords": "parser"}
    filters |= {"max_stars": 500, "created_before": "2015-01-01", "pushed_after": "2015-01-01"}
    assert search(**filters) == (["wanted"], [])
    assert search(**filters, forks=True, archived=True, private=True, limit=0)[0] == [
        "wanted",
        "fork",
        "archived",
        "private",
    ]
    assert search(keywords="is:private")[0] == []


def test_an_empty_or_incomplete_page_does_not_end_the_search(github, search):
    crowd(github, 120)
    github.fail_next("incomplete")
    assert (len(search(limit=110)[0]), len(github.calls)) == (110, 3)
    github.fail_next("empty")
    assert len(search()[0]) == 20
    github.fail_next(*["incomplete"] * 3)
    names, (warning,) = search(limit=10)
    assert (len(names), "may be missing" in warning) == (10, True)
    github.fail_next(*["incomplete"] * 3)
    names, warnings = search(limit=0)
    assert (len(set(names)), len(names), warnings) == (120, 120, [])


def test_names_are_looked_up_and_a_missing_one_is_told(github, search):
    github.add("acme/new", stargazers_count=0, language=None)
    github.renamed["acme/old"] = "acme/new"
    names, (warning,) = search(names=["acme/gone", "acme/old", f"{github.web}/acme/new.git"])
    assert (names, warning.startswith("acme/gone: GitHub answered 404")) == (["new"], True)


def test_a_command_says_how_long_a_rate_limit_lasts_and_waits(github, search):
    crowd(github, 101)
    github.fail_next(None, "secondary")
    said = []
    names, _ = search(Progress(report=lambda done, total, activity: said.append(activity)), limit=200)
    assert (len(names), Job.objects.get().state) == (101, "done")
    assert any(each.startswith("Waiting 1 s for GitHub's rate limit") for each in said)


def test_a_killed_search_goes_on_in_its_folder_and_past_the_cap(github, tmp_path):
    crowd(github, 1100)
    program, out = Program(tmp_path / "home"), tmp_path / "out"
    github.faults[6] = "hang"
    with program.started("discover", "--limit", 0, "--out", out) as process:
        eventually(lambda: len(github.calls) == 6 or process.poll() is not None)
    file = out / "repositories.jsonl"
    file.write_bytes(file.read_bytes()[:-20])
    printed = program.json("discover", "--limit", 0, "--out", out)
    records = [json.loads(line) for line in file.read_text().splitlines()]
    assert (records, sorted(each["github_id"] for each in records)) == (printed, list(range(1, 1101)))
    assert set(REQUIRED.split()) <= set(records[0]) <= {*REQUIRED.split(), *OPTIONAL.split()}
    assert {each["discovery_run_id"] for each in records} == {yaml.safe_load((out / "run.yaml").read_text())["run_id"]}
    assert len(github.calls) - len(set(map(str, github.calls))) == 1
    assert "other settings" in program.run("discover", "--out", out, status=1).stderr
    assert "Nothing can match" in program.run("discover", "--max-stars", 5, status=2).stderr


def test_a_rate_limit_frees_the_worker_and_costs_no_attempt(transactional_db, github):
    crowd(github, 101)
    github.limit_seconds = 600
    github.fail_next(None, "primary")
    api = seeds.caller_of("curator")
    made = api.post("/api/v1/discoveries", {"limit": 0}, "application/json").json()
    with pytest.raises(RateLimitError):
        work_on(made["job"]["id"])
    job = Job.objects.get()
    assert (job.state, job.attempts, claim(job.pk)) == ("queued", 0, None)
    assert f"Rate limited until {job.not_before:%H:%M:%S}" in seeds.browser_of("reviewer").get("/jobs/").text
    Job.objects.update(not_before=timezone.now() - timedelta(seconds=1))
    assert len(work_on(job.pk)) == 1
    done = api.get(f"/api/v1/discoveries/{made['id']}").json()
    assert (done["found"], done["finished"], done["job"]["not_before"]) == (101, True, None)


def test_results_are_picked_and_mined_from_the_page_and_the_api(transactional_db, github):
    github.add("acme/shop", private=True, description="<script>x</script>")
    github.add("acme/other")
    browser, api = seeds.browser_of("admin"), seeds.caller_of("curator")
    assert browser.post("/discover/", {"names": "no name"}).status_code == 400
    page = browser.post("/discover/", {"private": "on", "languages": "Python, Go", "min_stars": "0"}).url
    work_on(Job.objects.get().pk)
    assert "&lt;script&gt;" in browser.get(page).text
    assert len(browser.get(f"{page}repositories.jsonl").text.splitlines()) == 2
    assert [browser.post(page, {"names": names}).status_code for names in ([], ["a/b"])] == [400, 400]
    browser.post(page, {"names": ["acme/shop"], "pulls": "on", "last": 5})
    repository = Repository.objects.get()
    assert (repository.location, repository.private) == (f"{github.web}/acme/shop", True)
    assert "the last 5 pull requests" in browser.get("/jobs/").text
    route = f"/api/v1/discoveries/{page.split('/')[2]}"
    started = api.post(f"{route}/mine", {"names": ["acme/shop", "acme/other"]}, "application/json").json()
    results = api.get(f"{route}/results").json()["items"]
    assert [each["repository"]["id"] for each in started] == [each["repository_id"] for each in results]
    assert (Repository.objects.count(), seeds.browser_of("reviewer").get(page).status_code) == (2, 403)
