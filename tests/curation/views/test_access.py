"""Every page as each role, and as a stranger."""

import pytest
from django.test import Client
from django.urls import URLPattern, resolve

from curation import urls
from curation.models import Job
from tests.curation.flaky import access as flaky
from tests.curation.views import datasets_access, results_access, seeds, sources_access

pytestmark = pytest.mark.django_db

REPOSITORY = "/repositories/{repository.pk}"
TASK = "/tasks/{task.public_id}"
# Method, path, form, the status for a curator and then an admin (one if it is the same), and for a reviewer.
PAGES = [
    ("get", "/", {}, 200, 200),
    ("post", "/", {"location": "acme/other"}, 302, 403),
    ("get", REPOSITORY + "/", {}, 200, 200),
    ("post", REPOSITORY + "/mine/", {"last": 5}, 302, 403),
    ("get", REPOSITORY + "/recipe/", {}, 200, 200),
    ("post", REPOSITORY + "/recipe/", {"override": ""}, 302, 403),
    ("get", REPOSITORY + "/commits/{task.commit.sha}/", {}, 200, 200),
    ("get", "/jobs/", {}, 200, 200),
    ("get", "/jobs/workers/", {}, 200, 200),
    ("post", "/jobs/{job.pk}/cancel/", {}, 302, 403),
    ("post", "/jobs/{job.pk}/retry/", {}, 302, 403),
    ("get", "/tasks/", {}, 200, 200),
    ("get", TASK + "/", {}, 200, 200),
    ("get", TASK + "/gold.patch", {}, 200, 200),
    ("post", TASK + "/decide/", {"verdict": "accept"}, 302, 302),
    ("post", TASK + "/findings/{finding.pk}/", {"state": "dismissed"}, 302, 302),
    ("post", TASK + "/findings/", {"kind": "line", "text": "subtracts"}, 302, 302),
    ("post", TASK + "/judge/", {}, 400, 400),  # No model is set.
    ("get", TASK + "/files/gold/0/", {}, 200, 200),
    ("post", TASK + "/layout/", {}, 302, 302),
    ("get", TASK + "/context/", {}, 200, 200),
    ("post", TASK + "/undo/", {}, 400, 400),  # Nothing has been decided.
    ("post", TASK + "/draft/", {"leak": 1}, 204, 204),
    ("post", TASK + "/lease/", {}, 200, 200),
    ("post", TASK + "/adjudicate/", {"verdict": "accept", "reason": "Fine"}, 400, 403),
    ("post", TASK + "/known-answer/", {"verdict": "accept", "reason": "Fine"}, 302, 403),
    ("get", TASK + "/statement/", {}, 200, 200),
    ("post", TASK + "/statement/", {"statement": "Wrong sums", "action": "save"}, 302, 302),
    ("post", TASK + "/redact/", {"finding": 10**6}, 400, 400),
    ("get", TASK + "/revisions/", {}, 200, 200),
    ("post", "/bulk/", {"action": "reject", "all": "on", "reason": "Old"}, 302, 403),
    ("get", "/overview/", {}, 200, 200),
    ("get", "/review/", {}, 200, 200),
    ("post", "/review/next/", {}, 302, 302),
    ("get", "/review/agreement/", {}, 200, 200),
    ("get", "/review/spot/", {}, 200, 200),
    ("post", "/review/spot/", {}, 400, 403),  # Its batch is too small.
    ("get", "/review/spot/{spot.pk}/", {}, 200, 200),
    ("post", "/review/spot/{spot.pk}/accept/", {}, 400, 403),
    ("post", "/review/spot/{spot.pk}/abandon/", {}, (302, 409), 403),
    ("get", "/leaks/", {}, 200, 200),
    ("get", "/leaks/annotations.jsonl", {}, 200, 200),
    ("get", "/team/", {}, 200, 200),
    ("get", "/team/trail/", {}, 200, 200),
    ("get", "/team/policy/", {}, 200, 200),
    ("post", "/team/policy/", {"share": 10}, (403, 302), 403),
    ("post", "/team/invitations/", {"role": "admin"}, (403, 200), 403),
    ("post", "/team/invitations/{invitation.pk}/revoke/", {}, (403, 302), 403),
    ("post", "/team/users/{person.pk}/", {"role": "admin"}, (403, 302), 403),
    ("post", "/team/users/{person.pk}/link/", {}, (403, 200), 403),
    ("post", "/team/tokens/", {}, 200, 200),
    ("post", "/team/tokens/{token.pk}/revoke/", {}, (404, 302), 404),
    ("get", TASK + "/audit/", {}, 200, 200),
    ("post", TASK + "/audit/", {}, 302, 403),
    ("get", TASK + "/survivors/1.patch", {}, 404, 404),  # It has not been audited.
    ("post", TASK + "/interface/", {}, 400, 400),
    ("post", TASK + "/verify/", {}, 302, 403),  # Its repository would have to be fetched.
    ("get", "/verifications/{verification.pk}/log/", {}, 200, 200),
    ("get", "/verifications/{verification.pk}/tests/pass_to_pass/", {}, 200, 200),
    ("get", "/runs/{run.pk}/", {}, 200, 200),
    ("get", "/environments/", {}, 200, 200),
    ("post", "/environments/free/", {}, 302, 403),
    ("get", "/environments/{environment.pk}/", {}, 200, 200),
    ("get", "/environments/{environment.pk}/lock/", {}, 200, 200),
    ("get", "/environments/{environment.pk}/log/", {}, 200, 200),
    ("post", "/environments/{environment.pk}/evict/", {}, 302, 403),
    ("get", "/export/", {}, 200, 200),
    ("get", "/export/download/", {}, 400, 400),  # Nothing has been accepted.
    ("post", "/sign-out/", {}, 302, 302),
    *flaky.PAGES,
    *sources_access.PAGES,
    *datasets_access.PAGES,
    *results_access.PAGES,
]


def every_row():
    rows = seeds.every_kind()
    rows |= results_access.rows(rows["task"])
    return rows | flaky.rows() | sources_access.rows(rows["repository"]) | datasets_access.rows(rows["task"])


@pytest.mark.parametrize(("method", "path", "form", "for_curators", "for_reviewers"), PAGES)
def test_each_role_gets_what_it_may(method, path, form, for_curators, for_reviewers):
    path = path.format(**every_row())
    jobs = Job.objects.count()
    stranger = getattr(Client(), method)(path, form)
    assert (stranger.status_code, stranger.url) == (302, "/sign-in/")

    assert getattr(seeds.browser_of("reviewer"), method)(path, form).status_code == for_reviewers
    assert Job.objects.count() == jobs
    statuses = tuple(getattr(seeds.browser_of(role), method)(path, form).status_code for role in ("curator", "admin"))
    assert statuses == (for_curators if isinstance(for_curators, tuple) else (for_curators,) * 2)


def test_the_table_above_covers_every_page():
    rows = every_row()
    covered = {resolve(path.format(**rows)).url_name for _, path, *_ in PAGES}
    every = {pattern.name for pattern in urls.urlpatterns if isinstance(pattern, URLPattern)}
    assert every - covered == {"health", "metrics", "sign-in", "sign-in-link", "join"}


@pytest.mark.parametrize("path", ["/healthz", "/sign-in/", "/static/base.css"])
@pytest.mark.filterwarnings("ignore::ResourceWarning")
def test_strangers_reach_only_what_they_need(client, path):
    assert client.get(path).status_code == 200


def test_a_fragment_sends_a_stranger_to_the_whole_sign_in_page(client):
    assert client.get("/jobs/", headers={"HX-Request": "true"})["HX-Redirect"] == "/sign-in/"


def test_a_form_from_another_site_is_refused(repository):
    response = seeds.browser_of("admin", enforce_csrf_checks=True).post(f"/repositories/{repository.pk}/mine/")
    assert response.status_code == 403
    assert "The form has expired" in response.text
    assert not Job.objects.exists()


def test_an_unknown_host_name_is_refused_with_the_cure(client):
    response = client.get("/healthz", headers={"Host": "other.invalid"})
    assert response.status_code == 400
    assert "PATCHMILL_ALLOWED_HOSTS" in response.text


@pytest.mark.parametrize("path", ["/", "/repositories/{}/", "/jobs/"])
def test_only_curators_see_where_a_repository_is(admin, reviewer, repository, path):
    seeds.job(repository, error=f"Cannot read {repository.location}")
    assert repository.location in admin.get(path.format(repository.pk)).text
    assert repository.location not in reviewer.get(path.format(repository.pk)).text


@pytest.mark.parametrize("path", ["/nowhere", "/tasks/none/", f"/runs/{10**30}/"])
def test_a_missing_page_says_so(admin, path):
    response = admin.get(path)
    assert response.status_code == 404
    assert "There is nothing at this address" in response.text


def test_a_crash_shows_a_page_and_no_traceback(repository):
    task = seeds.task(repository)
    task.verification.runs.update(packed_record=b"damaged")
    response = seeds.browser_of("admin", raise_request_exception=False).get(f"/tasks/{task}/")
    assert response.status_code == 500
    assert "Something went wrong" in response.text
    assert "Traceback" not in response.text


@pytest.mark.parametrize("path", ["/tasks/?q=%00", "/tasks/?language=%00", "/tasks/%00/", "/releases/%00/"])
def test_text_that_postgresql_refuses_is_no_crash(admin, path):
    assert admin.get(path).status_code in (200, 400, 404)
