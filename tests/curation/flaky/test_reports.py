import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from curation.models import Event, Job, Reading
from curation.services.flaky import history
from curation.services.flaky.comparison import MOST_ROWS, compare
from tests.curation.flaky import seeding
from tests.curation.flaky.seeding import FLAKY
from tests.curation.views import seeds

pytestmark = pytest.mark.django_db


@pytest.fixture
def repository():
    return seeds.repository()


@pytest.fixture
def curator():
    return seeds.browser_of("curator")


@pytest.fixture
def api():
    return seeds.caller_of("curator", "caller")


def task(repository, results, **fields):
    checked = seeding.verification(repository, results)
    return seeds.task(repository, checked=checked, verified=checked.outcome == "verified", **fields)


def test_the_history_covers_what_was_mined_before_and_what_was_tried_again(repository, api):
    steady, lost = task(repository, "pppp"), task(repository, "pfpf")
    seeding.verification(repository, code_hash="same")
    commit = seeding.flaky_commit(repository, code_hash="same")
    seeding.flaky_commit(seeds.repository("acme/other", "/other"))
    (row,) = api.get(f"/api/v1/repositories/{repository.pk}/flaky-tests").json()["items"]
    figures = [row[name] for name in ("verifications", "pairs", "flips", "flip_rate", "lost_commits", "lost_tasks")]
    assert figures == [4, 8, 4, 0.5, 1, 1]
    detail = api.get(f"/api/v1/flaky-tests/{row['id']}").json()
    assert [each["place"]["task"] or each["place"]["commit"] for each in detail["history"]] == [
        *[commit.sha] * 2,
        lost.public_id,
        steady.public_id,
    ]
    assert {each["commit"] for each in detail["costs"]} == {commit.sha, lost.commit.sha}
    assert api.get(f"/api/v1/tasks/{steady}/flaky-tests").json()["count"] == 1
    assert api.get(f"/api/v1/tasks/{seeds.task(repository)}/flaky-tests").json()["count"] == 0


def test_a_second_flaky_test_gets_its_past_and_its_own_costs(repository, api):
    seeding.flaky_commit(repository)
    seeding.followed(repository)
    seeding.flaky_commit(repository, "ffpf", seeds.FAILING)
    rows = api.get(f"/api/v1/repositories/{repository.pk}/flaky-tests").json()["items"]
    assert {row["test"]: (row["verifications"], row["lost_commits"]) for row in rows} == {
        FLAKY: (1, 1),
        seeds.FAILING: (2, 1),
    }


def test_a_page_reads_a_bounded_number_and_each_only_once(repository, curator):
    seeding.flaky_commit(repository)
    for _ in range(history.FOR_A_PAGE + 4):
        seeding.verification(repository, "pppp")
    page = curator.get(f"/repositories/{repository.pk}/flaky/").text
    assert (FLAKY in page, "not cover 5 older" in page, Reading.objects.count()) == (True, True, history.FOR_A_PAGE)
    assert "not cover" not in curator.get(f"/repositories/{repository.pk}/flaky/").text
    with CaptureQueriesContext(connection) as queries:
        curator.get(f"/repositories/{repository.pk}/flaky/")
    assert not any("packed_record" in query["sql"] for query in queries)


def test_the_grid_leads_to_the_logs_with_their_differences_marked(repository, curator):
    commit = seeding.flaky_commit(repository)
    link = f"/verifications/{commit.verification_id}/flaky/?test=tests%2Ftest_dice.py%3A%3Atest_rolls"
    assert link in curator.get(f"/repositories/{repository.pk}/commits/{commit.sha}/").text
    page = curator.get(link, follow=True).text
    assert "rolled <mark>6</mark> today" in page
    assert "rolled <mark>1</mark> today" in page
    assert page.count('class="only-failing"') == 1


def test_long_logs_are_folded_and_bounded():
    same = "".join(f"line {number}\n" for number in range(100))
    assert [row.note for row in compare(same + "a", same + "b") if row.note] == ["92 lines are the same."]
    assert len(compare("a\n" * 50_000, "b\n" * 50_000)) == MOST_ROWS + 1


def test_markup_in_names_logs_and_reasons_stays_text(repository, curator):
    markup = '"><script>alert(1)</script><b hx-get="/sign-out/">'
    commit = seeding.flaky_commit(repository, test=f"t.py::a[{markup}]", said=markup)
    test = seeding.followed(repository, f"t.py::a[{markup}]")
    found = seeding.investigation(test, commit, markup)
    curator.post(f"/flaky/{test.pk}/quarantine/", {"reason": markup})
    base = f"/repositories/{repository.pk}"
    pages = [f"{base}/flaky/", f"{base}/commits/{commit.sha}/flaky/", f"/flaky/{test.pk}/", "/jobs/"]
    for path in (*pages, f"/investigations/{found.pk}/"):
        page = curator.get(path).text
        assert "&lt;script&gt;" in page, path
        assert "<script>alert" not in page, path
        assert "<b hx-get" not in page, path


def test_quarantine_queues_what_it_affects_and_names_where_it_cannot_apply(repository, api):
    commit, steady, lost = seeding.flaky_commit(repository), task(repository, "pppp"), task(repository, "pfpp")
    repaired = task(repository, "ffpp")
    seeds.task(repository)
    seeds.job(repository, options={"timeout": 900})
    path = f"/api/v1/flaky-tests/{seeding.followed(repository).pk}/quarantine"
    answer = api.post(path, {"reason": "Random"}, content_type="application/json").json()
    assert (answer["commits"], answer["tasks"]) == ([commit.sha], [steady.public_id, lost.public_id])
    assert answer["fail_to_pass_in"] == [repaired.public_id]
    assert "never quarantined" in answer["detail"]
    queued = Job.objects.filter(pk__in=answer["jobs"])
    assert [(job.kind, job.options["timeout"]) for job in queued] == [("mine", 900), ("verify", 900)]
    recorded = Event.objects.get(action="quarantine").detail
    assert all(words in recorded for words in (FLAKY, "Random", commit.sha[:10], lost.public_id))

    queued.update(state="running")
    assert not set(api.delete(path).json()["jobs"]) & set(answer["jobs"])
    assert not repository.quarantines.exists()


def test_quarantine_reaches_tasks_that_the_history_has_not(repository, curator):
    tasks = [task(repository, "pppp").public_id for _ in range(history.FOR_A_PAGE * 2 + 2)]
    seeding.flaky_commit(repository)
    history.catch_up(repository)
    curator.post(f"/flaky/{history.find(repository, FLAKY).pk}/quarantine/")
    assert Job.objects.get(kind="verify").options["tasks"] == tasks


def test_the_override_s_quarantine_is_shown_and_cannot_be_lifted_here(repository, curator):
    repository.override = f'quarantine = ["{FLAKY}"]'
    repository.save()
    test = seeding.followed(repository)
    assert "Quarantined" in curator.get(f"/flaky/{test.pk}/").text
    refusal = curator.post(f"/flaky/{test.pk}/lift/")
    assert (refusal.status_code, "override" in refusal.text) == (409, True)


@pytest.mark.parametrize(
    "form", [{"test": "absent"}, {"test": FLAKY, "commit": "ffff"}, {"test": FLAKY, "runs": 0}, {"test": "\0"}, {}]
)
def test_a_wrong_investigation_is_refused_before_it_is_a_job(repository, curator, form):
    seeding.flaky_commit(repository)
    assert curator.post(f"/repositories/{repository.pk}/investigate/", form).status_code == 400
    assert not Job.objects.exists()


def test_an_investigation_goes_where_the_test_flipped_and_stays_in_the_sandbox(repository, curator, api):
    commit = seeding.flaky_commit(repository, "pfpp")
    task(repository, "pppp")
    form = {"test": FLAKY, "sandbox": "none"}
    page = curator.post(f"/repositories/{repository.pk}/investigate/", form, follow=True)
    options = Job.objects.get().options
    assert (options["commit"], options["side"], options["sandbox"]) == (commit.sha, "before", "auto")
    assert "Waiting for a worker" in page.text
    refusal = api.post(f"/api/v1/repositories/{repository.pk}/investigations", form, content_type="application/json")
    assert refusal.status_code == 422
