import pytest

from curation.models import Job
from curation.models.packing import pack
from tests.curation.views import seeds

pytestmark = pytest.mark.django_db


@pytest.fixture
def source():
    return seeds.repository()


def start(source, **form):
    return seeds.browser_of("curator").post(f"/repositories/{source.pk}/synthetic/", form, follow=True)


def test_the_form_becomes_the_jobs_options_and_cannot_choose_the_sandbox(source):
    page = start(source, start="inject", count=7, seed=3, kinds=["logic", "boundary"], paths="b, a/", sandbox="none")
    options = Job.objects.get(kind="inject", repository=source).options
    assert (options["count"], options["seed"], options["sandbox"]) == (7, 3, "auto")
    assert (options["kinds"], options["paths"]) == (["boundary", "logic"], ["a", "b"])
    assert "for 7 tasks, with seed 3" in page.text


@pytest.mark.parametrize(
    ("form", "words"),
    [
        ({"start": "inject", "count": 0}, "count is wrong"),
        ({"start": "inject", "paths": "../x"}, "leaves the repository"),
        ({"start": "inject", "kinds": "rewrite"}, "PATCHMILL_MODEL"),
        ({"start": "generate", "count": "many"}, "count is wrong"),
        ({}, "Choose what to start"),
    ],
)
def test_a_bad_form_is_explained_and_starts_nothing(source, form, words):
    page = start(source, **form)
    assert (page.status_code, words in page.text, Job.objects.count()) == (400, True, 0)


def test_yields_count_each_kind_and_lead_to_its_attempts(source):
    endings = [
        ("boundary", "verified", "", ""),
        ("boundary", "rejected", "no_fail_to_pass", "not_caught"),
        ("boundary", "rejected", "no_fail_to_pass", "not_caught"),
        ("boundary", "error", "timeout", ""),
        ("logic", "rejected", "no_fail_to_pass", "not_caught"),
    ]
    for key, ending in enumerate(endings):
        fields = dict(zip(("kind", "outcome", "reason", "cause"), ending, strict=True))
        source.attempts.create(method="injection", key=key, subject="<b>a.py</b>", seconds=2, **fields)
    api, route = seeds.caller_of("reviewer"), f"/api/v1/repositories/{source.pk}"
    boundary, logic = api.get(f"{route}/yields").json()
    assert (boundary["tried"], boundary["verified"], boundary["seconds"], logic["verified"]) == (4, 1, 8, 0)
    drops = [(drop["key"], drop["count"], drop["error"]) for drop in boundary["drops"]]
    assert drops == [("not_caught", 2, False), ("timeout", 1, True)]
    for key, count, _ in drops:
        assert api.get(f"{route}/attempts", {"kind": "boundary", "drop": key}).json()["count"] == count
    page = seeds.browser_of("curator").get(f"/repositories/{source.pk}/synthetic/").text
    assert ("25%" in page, page.count("&lt;b&gt;a.py"), "<b>" in page) == (True, 5, False)


def test_the_flaky_report_opens_for_a_task_that_has_no_commit(source):
    task = seeds.task(source, source="synthetic")
    task.commit.delete()
    assert seeds.browser_of("reviewer").get(f"/tasks/{task.public_id}/flaky/").status_code == 200


def test_reviewers_do_not_see_the_servers_paths_in_an_attempt(source):
    row = source.attempts.create(method="feature_removal", outcome="error", detail=f"Cannot fetch {source.location}")
    for path in (f"/attempts/{row.pk}/", f"/repositories/{source.pk}/synthetic/"):
        assert "Cannot fetch acme/sum" in seeds.browser_of("reviewer", f"r{len(path)}").get(path).text
    listed = seeds.caller_of("reviewer").get(f"/api/v1/repositories/{source.pk}/attempts").json()
    assert listed["items"][0]["detail"] == "Cannot fetch acme/sum"


def test_a_repository_can_be_added_without_mining():
    page = seeds.browser_of("curator").post("/", {"location": "acme/one", "only_add": ""}, follow=True)
    assert "Inject bugs" in page.text
    body = {"location": "acme/two", "mine": False}
    added = seeds.caller_of("admin").post("/api/v1/repositories", body, "application/json").json()
    assert (added["repository"]["name"], added["job"], Job.objects.count()) == ("acme/two", None, 0)


def test_a_dropped_bug_shows_its_edit(source):
    row = source.attempts.create(method="injection", packed_record=pack({"bug_patch": seeds.GOLD.decode()}))
    assert 'class="code added"' in seeds.browser_of("reviewer").get(f"/attempts/{row.pk}/").text
