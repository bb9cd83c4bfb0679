"""The flaky-test rows of the tables in tests/curation/views/test_access.py and api/test_api_access.py."""

from tests.curation.flaky import seeding
from tests.curation.views import seeds

REPOSITORY = "repositories/{flaky.repository_id}"
PAGES = [
    ("get", "/" + REPOSITORY + "/flaky/", {}, 200, 200),
    ("get", "/" + REPOSITORY + "/commits/{flaky_commit.sha}/flaky/", {}, 200, 200),
    ("get", "/tasks/{task.public_id}/flaky/", {}, 200, 200),
    ("get", "/verifications/{flaky_commit.verification_id}/flaky/", {}, 200, 200),
    ("get", "/flaky/{flaky.pk}/", {}, 200, 200),
    ("get", "/investigations/{investigation.pk}/", {}, 200, 200),
    ("post", "/" + REPOSITORY + "/investigate/", {"test": seeding.FLAKY}, 302, 403),
    ("post", "/flaky/{flaky.pk}/quarantine/", {"reason": "Random"}, (302, 409), 403),
    ("post", "/flaky/{quarantined.pk}/lift/", {}, (302, 409), 403),
    ("post", "/flaky/{flaky.pk}/jobs/{investigation.job_id}/", {}, 302, 403),
]
ROUTES = [
    ("GET", REPOSITORY + "/flaky-tests", None, 200, 200),
    ("GET", "tasks/{task.public_id}/flaky-tests", None, 200, 200),
    ("GET", "flaky-tests/{flaky.pk}", None, 200, 200),
    ("POST", "flaky-tests/{flaky.pk}/quarantine", {"reason": "Random"}, (200, 409), 403),
    ("DELETE", "flaky-tests/{quarantined.pk}/quarantine", None, (200, 409), 403),
    ("POST", REPOSITORY + "/investigations", {"test": seeding.FLAKY}, 202, 403),
    ("GET", "investigations/{investigation.pk}", None, 200, 200),
    ("GET", "jobs/{investigation.job_id}/investigation", None, 200, 200),
]


def rows():
    """What the paths need beside a `task`. It is in a repository of its own, and changes no other row."""
    repository = seeds.repository("acme/dice", "/srv/private/dice")
    commit = seeding.flaky_commit(repository)
    repository.quarantines.create(test=seeds.PASSING)
    flaky = seeding.followed(repository)
    return {
        "flaky": flaky,
        "flaky_commit": commit,
        "quarantined": seeding.followed(repository, seeds.PASSING),
        "investigation": seeding.investigation(flaky, commit),
    }
