PUSH = {"tasks": "acme/tasks", "gold": "acme/gold"}
PAGES = [
    ("get", "/licences/", {}, 200, 200),
    ("post", "/licences/", {}, 302, 403),
    ("post", "/licences/allowed/", {"allowed": "MIT"}, 302, 403),
    ("post", "/licences/1/ruling/", {"spdx": "MIT"}, 404, 403),  # Nothing has been read.
    ("post", "/repositories/{repository.pk}/visibility/", {"public": "true"}, 302, 403),
    ("post", "/datasets/{dataset.pk}/licence/", {"spdx": "MIT"}, 302, 403),
    ("post", "/releases/{release.name}/push/", PUSH, 302, 403),
]
ROUTES = [
    ("GET", "licences", None, 200, 200),
    ("POST", "licences/scan", None, 202, 403),
    ("PUT", "licences/allowed", {"allowed": ["MIT"]}, 200, 403),
    ("PUT", "licences/1/ruling", {"spdx": "MIT"}, 404, 403),  # Nothing has been read.
    ("PUT", "repositories/{repository.pk}/visibility", {"public": True}, 200, 403),
    ("PUT", "datasets/{dataset.pk}/licence", {"spdx": "MIT"}, 200, 403),
    ("POST", "releases/{release.name}/push", PUSH, 202, 403),
]
