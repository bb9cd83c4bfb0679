"""Every route as each role, and as a stranger."""

import json

import pytest
from django.test import Client
from django.urls import resolve

from curation.api.root import api
from curation.models import Job
from tests.curation.views import seeds

pytestmark = pytest.mark.django_db

REPOSITORY = "repositories/{repository.pk}"
TASK = "tasks/{task.public_id}"
# Method, path, body, and the status for a curator or an admin and for a reviewer.
ROUTES = [
    ("GET", "openapi.json", None, 200, 200),
    ("GET", "repositories", None, 200, 200),
    ("POST", "repositories", {"location": "acme/other"}, 202, 403),
    ("GET", REPOSITORY, None, 200, 200),
    ("GET", REPOSITORY + "/commits", None, 200, 200),
    ("PUT", REPOSITORY + "/override", {"override": ""}, 200, 403),
    ("GET", "jobs", None, 200, 200),
    ("POST", "jobs", {"kind": "verify"}, 202, 403),
    ("GET", "jobs/{job.pk}", None, 200, 200),
    ("POST", "jobs/{job.pk}/cancel", None, 200, 403),
    ("POST", "jobs/{job.pk}/retry", None, 202, 403),
    ("GET", "tasks", None, 200, 200),
    ("GET", TASK, None, 200, 200),
    ("GET", TASK + "/patches/gold", None, 200, 200),
    ("GET", TASK + "/decisions", None, 200, 200),
    ("POST", TASK + "/decisions", {"verdict": "accept"}, 200, 200),
    ("PATCH", TASK + "/findings/{finding.pk}", {"dismissed": True}, 200, 200),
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
]


@pytest.mark.parametrize(("method", "path", "body", "for_curators", "for_reviewers"), ROUTES)
def test_each_role_gets_what_it_may(method, path, body, for_curators, for_reviewers):
    path = f"/api/v1/{path.format(**vars(seeds.world()))}"

    def status(client):
        return client.generic(method, path, json.dumps(body) if body else "", "application/json").status_code

    assert status(Client(enforce_csrf_checks=True)) == 401
    assert status(Client(headers={"Authorization": "Bearer wrong"})) == 401
    assert status(seeds.caller_of("reviewer")) == for_reviewers
    assert Job.objects.count() == 1
    assert status(seeds.caller_of("curator")) == status(seeds.caller_of("admin")) == for_curators


def test_the_table_above_covers_every_route():
    rows = vars(seeds.world())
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
