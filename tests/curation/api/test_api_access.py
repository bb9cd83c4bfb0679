"""Every route as each role, and as a stranger."""

import json

import pytest
from django.test import Client
from django.urls import resolve

from curation.api.root import api
from curation.models import Job
from tests.curation.flaky import access as flaky
from tests.curation.views import datasets_access, results_access, seeds, sources_access

pytestmark = pytest.mark.django_db

REPOSITORY = "repositories/{repository.pk}"
TASK = "tasks/{task.public_id}"
# Method, path, body, the status for a curator and then an admin (one if it is the same), and for a reviewer.
ROUTES = [
    ("GET", "openapi.json", None, 200, 200),
    ("GET", "repositories", None, 200, 200),
    ("POST", "repositories", {"location": "acme/other"}, 202, 403),
    ("GET", REPOSITORY, None, 200, 200),
    ("GET", REPOSITORY + "/commits", None, 200, 200),
    ("PUT", REPOSITORY + "/override", {"override": ""}, 200, 403),
    ("GET", "jobs", None, 200, 200),
    ("GET", "workers", None, 200, 200),
    ("POST", "jobs", {"kind": "verify"}, 202, 403),
    ("GET", "jobs/{job.pk}", None, 200, 200),
    ("POST", "jobs/{job.pk}/cancel", None, 200, 403),
    ("POST", "jobs/{job.pk}/retry", None, 202, 403),
    ("POST", TASK + "/verify", None, 202, 403),  # Its repository would have to be fetched.
    ("GET", "tasks", None, 200, 200),
    ("GET", TASK, None, 200, 200),
    ("GET", TASK + "/patches/gold", None, 200, 200),
    ("GET", TASK + "/decisions", None, 200, 200),
    ("POST", TASK + "/decisions", {"verdict": "accept"}, 200, 200),
    ("PATCH", TASK + "/findings/{finding.pk}", {"state": "dismissed"}, 200, 200),
    ("DELETE", TASK + "/findings/{mark.pk}", None, (204, 404), 403),
    ("POST", TASK + "/findings", {"kind": "line", "text": "subtracts"}, 200, 200),
    ("POST", TASK + "/judge", None, 400, 400),  # No model is set.
    ("GET", TASK + "/context", None, 400, 400),  # Its repository is nowhere.
    ("POST", TASK + "/lease", None, 200, 200),
    ("PUT", TASK + "/draft", {"reason": "Hm"}, 204, 204),
    ("POST", TASK + "/skip", {"reason": "Not my field"}, 204, 204),
    ("POST", TASK + "/undo", None, 400, 400),
    ("POST", TASK + "/adjudication", {"verdict": "accept", "reason": "Fine"}, 400, 403),
    ("PUT", TASK + "/known-answer", {"verdict": "accept", "reason": "Fine"}, 204, 403),
    ("GET", TASK + "/revisions", None, 200, 200),
    ("POST", TASK + "/revisions", {"statement": "Wrong sums", "revision": 1}, 409, 200),
    ("POST", TASK + "/proposals", {"origin": "redaction"}, 200, 200),
    ("POST", "audits", {"fairness_only": True}, 202, 403),
    ("GET", TASK + "/audit", None, 200, 200),
    ("POST", TASK + "/interface", {"revision": 1}, 400, 400),  # It has not been audited.
    ("POST", "bulk", {"action": "verify", "filter": {}}, 200, 403),
    ("GET", "overview", None, 200, 200),
    ("GET", "review/queue", None, 200, 200),
    ("POST", "review/next", None, 200, 200),
    ("GET", "review/rubric", None, 200, 200),
    ("GET", "review/agreement", None, 200, 200),
    ("GET", "review/policy", None, 200, 200),
    ("PUT", "review/policy", {"policy": {"share": 1}}, (403, 200), 403),
    ("GET", "spot-reviews", None, 200, 200),
    ("POST", "spot-reviews", {"seed": 1}, 400, 403),  # Its batch is too small.
    ("GET", "spot-reviews/{spot.pk}", None, 200, 200),
    ("POST", "spot-reviews/{spot.pk}/accept", None, 400, 403),
    ("POST", "spot-reviews/{spot.pk}/abandon", None, (200, 409), 403),
    ("GET", "leaks", None, 200, 200),
    ("GET", "leaks/precision", None, 200, 200),
    ("GET", "leaks/export", None, 200, 200),
    ("GET", "me", None, 200, 200),
    ("GET", "users", None, 200, 200),
    ("PATCH", "users/{person.pk}", {"role": "admin"}, (403, 200), 403),
    ("POST", "users/{person.pk}/link", None, (403, 200), 403),
    ("GET", "invitations", None, (403, 200), 403),
    ("POST", "invitations", {"role": "admin"}, (403, 200), 403),
    ("DELETE", "invitations/{invitation.pk}", None, (403, 204), 403),
    ("GET", "tokens", None, 200, 200),
    ("POST", "tokens", {"label": "ci"}, 200, 200),
    ("DELETE", "tokens/{token.pk}", None, (404, 204), 404),
    ("GET", "trail", None, 200, 200),
    ("GET", "verifications/{verification.pk}", None, 200, 200),
    ("GET", "verifications/{verification.pk}/log", None, 200, 200),
    ("GET", "runs/{run.pk}", None, 200, 200),
    ("GET", "runs/{run.pk}/log", None, 200, 200),
    ("GET", "environments", None, 200, 200),
    ("GET", "environments/{environment.pk}", None, 200, 200),
    ("GET", "environments/{environment.pk}/lock", None, 200, 200),
    ("GET", "environments/{environment.pk}/log", None, 200, 200),
    ("POST", "environments/{environment.pk}/evict", None, 200, 403),
    ("GET", "disk", None, 200, 200),
    ("POST", "disk/gc", {"dry_run": True}, 200, 403),
    ("GET", "export", None, 400, 400),  # Nothing has been accepted.
    *flaky.ROUTES,
    *sources_access.ROUTES,
    *datasets_access.ROUTES,
    *results_access.ROUTES,
]


def every_row():
    rows = seeds.every_kind()
    rows |= results_access.rows(rows["task"])
    return rows | flaky.rows() | sources_access.rows(rows["repository"]) | datasets_access.rows(rows["task"])


@pytest.mark.parametrize(("method", "path", "body", "for_curators", "for_reviewers"), ROUTES)
def test_each_role_gets_what_it_may(method, path, body, for_curators, for_reviewers):
    path = f"/api/v1/{path.format(**every_row())}"
    jobs = Job.objects.count()

    def status(client):
        return client.generic(method, path, json.dumps(body) if body else "", "application/json").status_code

    assert status(Client(enforce_csrf_checks=True)) == 401
    assert status(Client(headers={"Authorization": "Bearer wrong"})) == 401
    assert status(seeds.caller_of("reviewer")) == for_reviewers
    assert Job.objects.count() == jobs
    statuses = tuple(status(seeds.caller_of(role)) for role in ("curator", "admin"))
    assert statuses == (for_curators if isinstance(for_curators, tuple) else (for_curators,) * 2)


def test_the_table_above_covers_every_route():
    rows = every_row()
    covered = {(method, resolve(f"/api/v1/{path.format(**rows)}").route) for method, path, *_ in ROUTES}
    operations = sum(len(methods) for methods in api.get_openapi_schema()["paths"].values())
    assert len(covered - {("GET", "api/v1/openapi.json")}) == operations


def test_a_browser_session_opens_the_schema_and_nothing_else():
    browser = seeds.browser_of("admin")
    assert "/api/v1/tasks" in browser.get("/api/v1/openapi.json").json()["paths"]
    assert "patchmill token" in browser.get("/api/v1/tasks").json()["detail"]


def test_only_curators_see_where_a_repository_is():
    repository = seeds.repository()
    seeds.job(repository, error=f"Cannot read {repository.location}")
    for path in ("/api/v1/repositories", f"/api/v1/repositories/{repository.pk}", "/api/v1/jobs"):
        assert repository.location in seeds.caller_of("curator").get(path).text
        assert repository.location not in seeds.caller_of("reviewer").get(path).text
