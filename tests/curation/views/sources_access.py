"""The rows for GitHub, the builder, builds and synthetic tasks in the access tables of the pages and the API."""

from django.utils import timezone

from curation.models import Build, BuilderSession
from curation.models.packing import pack
from curation.services import discovering
from harness.builder.records import Round, Session, Spent, Turn
from harness.github.search import Search
from harness.serialise import dump

REPOSITORY = "repositories/{repository.pk}"
PAGES = [
    ("get", f"/{REPOSITORY}/builder/", {}, 200, 200),
    ("post", f"/{REPOSITORY}/builder/", {"rounds": 2}, 302, 403),
    ("post", f"/{REPOSITORY}/commits/{{task.commit.sha}}/builder/", {}, 400, 403),  # No model is set.
    ("get", "/builder/{session.pk}/", {}, 200, 200),
    ("get", "/discover/", {}, 200, 403),
    ("post", "/discover/", {"keywords": "parser"}, 302, 403),
    ("get", "/discover/{discovery.pk}/", {}, 200, 403),
    ("get", "/discover/{discovery.pk}/repositories.jsonl", {}, 200, 403),
    ("get", "/builds/", {}, 200, 403),
    ("post", "/builds/", {"location": "acme/other"}, 302, 403),
    ("get", "/builds/{build.pk}/", {}, 200, 403),
    ("get", "/builds/{build.pk}/log", {}, 200, 403),
    ("get", f"/{REPOSITORY}/synthetic/", {}, 200, 200),
    *(("post", f"/{REPOSITORY}/synthetic/", {"start": kind}, 302, 403) for kind in ("inject", "generate", "audit")),
    ("get", f"/{REPOSITORY}/tasks.jsonl", {}, 200, 403),
    ("get", f"/{REPOSITORY}/failures.jsonl", {}, 200, 403),
    ("get", "/attempts/{attempt.pk}/", {}, 200, 200),
]
ROUTES = [
    ("GET", f"{REPOSITORY}/builder", None, 200, 200),
    ("PATCH", f"{REPOSITORY}/builder", {"model_allowed": False}, 200, 403),
    ("GET", f"{REPOSITORY}/builder-sessions", None, 200, 200),
    ("GET", "builder-sessions/{session.pk}", None, 200, 200),
    ("GET", "discoveries", None, 200, 403),
    ("POST", "discoveries", {"keywords": "parser"}, 202, 403),
    ("GET", "discoveries/{discovery.pk}", None, 200, 403),
    ("GET", "discoveries/{discovery.pk}/results", None, 200, 403),
    ("POST", "discoveries/{discovery.pk}/mine", {"results": []}, 422, 403),
    ("GET", "builds", None, 200, 403),
    ("POST", "builds", {"location": "acme/other"}, 202, 403),
    ("GET", "builds/{build.pk}", None, 200, 403),
    ("GET", "builds/{build.pk}/log", None, 200, 403),
    ("POST", f"{REPOSITORY}/inject", {"count": 5}, 202, 403),
    ("POST", f"{REPOSITORY}/generate", {"count": 5}, 202, 403),
    ("GET", f"{REPOSITORY}/yields", None, 200, 200),
    ("GET", f"{REPOSITORY}/attempts", None, 200, 200),
    ("GET", f"{REPOSITORY}/features/tasks.jsonl", None, 200, 403),
]


def rows(repository):
    record = Session("scripted", [Round(1, [Turn("explorer", "Look", ["{}"])])])
    session = BuilderSession.objects.create(
        repository=repository,
        committed_at=timezone.now(),
        ending="limit",
        figures=dump(Spent()),
        packed_record=pack(dump(record)),
    )
    build = Build.objects.create(
        repository=repository, outcome="failed", packed_record=pack({"error": "No tests"}), packed_log=pack("log")
    )
    attempt = repository.attempts.create(method="injection", outcome="rejected", reason="unsupported", cause="hangs")
    return {"session": session, "build": build, "attempt": attempt, "discovery": discovering.begin(Search(), "run")}
