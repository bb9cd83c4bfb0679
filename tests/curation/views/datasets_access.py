"""The rows for imports, releases, licences and the plan in the access tables of the pages and the API."""

from curation.models import Dataset, Release

DATASET = "datasets/{dataset.pk}"
RELEASE = "releases/{release.name}"
PUSH = {"tasks": "acme/tasks", "gold": "acme/gold"}
PAGES = [
    ("get", "/datasets/", {}, 200, 200),
    ("post", "/datasets/", {"hub": "acme/bugs"}, 302, 403),
    ("get", f"/{DATASET}/", {}, 200, 200),
    ("get", f"/{DATASET}/rows/{{entry.pk}}/", {}, 200, 200),
    ("post", f"/{DATASET}/verify/", {}, 302, 403),
    ("get", "/tasks/{task.public_id}/comparison/", {}, 200, 200),
    ("get", "/releases/", {}, 200, 200),
    ("get", "/new-release/", {}, 200, 403),
    ("post", "/new-release/", {"name": "v2"}, 302, 403),
    ("post", "/release-check/", {}, 400, 403),  # No file is sent.
    *(("get", f"/{RELEASE}/{part}", {}, 200, 200) for part in ("", "manifest.json", "RELEASE.md", "diff/")),
    ("get", "/licences/", {}, 200, 200),
    ("post", "/licences/", {}, 302, 403),
    ("post", "/licences/allowed/", {"allowed": "MIT"}, 302, 403),
    ("post", "/licences/1/ruling/", {"spdx": "MIT"}, 404, 403),  # Nothing has been read.
    ("post", "/repositories/{repository.pk}/visibility/", {"public": "true"}, 302, 403),
    ("post", "/datasets/{dataset.pk}/licence/", {"spdx": "MIT"}, 302, 403),
    ("post", "/releases/{release.name}/push/", PUSH, 302, 403),
    ("get", "/plan/", {}, 200, 200),
    ("post", "/plan/", {"target_go": "5"}, (403, 302), 403),
    ("get", "/watch/", {}, 200, 200),
    ("post", "/watch/", {"every": "7d"}, 302, 403),
    ("post", "/watch/rounds/", {}, 302, 403),
]
ROUTES = [
    ("GET", "datasets", None, 200, 200),
    ("POST", "datasets", None, 422, 403),  # No file is sent.
    ("POST", "datasets/hub", {"hub": "acme/bugs"}, 202, 403),
    *(("GET", DATASET + part, None, 200, 200) for part in ("", "/rows", "/rows/{entry.pk}")),
    ("GET", "tasks/{task.public_id}/comparisons", None, 200, 200),
    ("GET", "releases", None, 200, 200),
    ("POST", "releases", {"name": "v2"}, 202, 403),
    ("POST", "release-previews", {"status": "verified"}, 200, 403),
    ("POST", "release-checks", None, 422, 403),  # No file is sent.
    *(("GET", RELEASE + part, None, 200, 200) for part in ("", "/tasks", "/manifest", "/card")),
    ("GET", RELEASE + "/diff", None, 422, 422),  # It names no other release.
    ("GET", "licences", None, 200, 200),
    ("POST", "licences/scan", None, 202, 403),
    ("PUT", "licences/allowed", {"allowed": ["MIT"]}, 200, 403),
    ("PUT", "licences/1/ruling", {"spdx": "MIT"}, 404, 403),  # Nothing has been read.
    ("PUT", "repositories/{repository.pk}/visibility", {"public": True}, 200, 403),
    ("PUT", "datasets/{dataset.pk}/licence", {"spdx": "MIT"}, 200, 403),
    ("POST", "releases/{release.name}/push", PUSH, 202, 403),
    ("GET", "plan", None, 200, 200),
    ("PATCH", "plan", {"targets": {"go": 5}}, (403, 200), 403),
    ("GET", "watch", None, 200, 200),
    ("PUT", "watch", {"every": "7d"}, 200, 403),
    ("POST", "watch/rounds", {"release": "first"}, 202, 403),
    ("GET", "watch/tasks", None, 200, 200),
]


def rows(task):
    dataset = Dataset.objects.create(name="theirs", format="swebench")
    entry = dataset.entries.create(place="line 1", source_id="acme__shop-1", outcome="duplicate", task=task)
    release = Release.objects.create(name="first")
    release.members.create(task=task, public_id=task.public_id, revision=task.revision, verification=task.verification)
    return {"dataset": dataset, "entry": entry, "release": release}
