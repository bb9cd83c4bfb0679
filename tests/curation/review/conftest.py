import pytest

from tests.curation.views import seeds


class Person:
    """One user, through the API and the pages."""

    def __init__(self, role, name):
        self.api, self.browser = seeds.caller_of(role, name), seeds.browser_of(role, name)

    def __call__(self, method, path, body=None, status=None):
        response = getattr(self.api, method)(f"/api/v1/{path}", body, content_type="application/json")
        assert response.status_code in ((status,) if status else (200, 204)), response.text
        return response.json() if response.content else None

    def decide(self, task, verdict, **ratings):
        """Returns the task's review."""
        self("post", f"tasks/{task}/decisions", {"verdict": verdict, "reason": "For my reasons", "ratings": ratings})
        return self("get", f"tasks/{task}")["review"]

    def mark(self, task, text, kind="solution", status=None, **more):
        return self("post", f"tasks/{task}/findings", {"kind": kind, "text": text, **more}, status)

    def edit(self, task, statement, status=None, revision=None):
        revision = revision or self("get", f"tasks/{task}")["revision"]
        return self("post", f"tasks/{task}/revisions", {"statement": statement, "revision": revision}, status)

    def next(self, query=""):
        task = self("post", f"review/next{query}")["task"]
        return task and task["id"]


@pytest.fixture
def repository(db):
    return seeds.repository()


@pytest.fixture
def admin(db):
    return Person("admin", "admin")


@pytest.fixture
def first(admin):
    return Person("reviewer", "first")


@pytest.fixture
def second(admin):
    return Person("reviewer", "second")
