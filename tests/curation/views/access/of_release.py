RELEASE = "releases/{release.name}"
PAGES = [
    ("get", "/releases/", {}, 200, 200),
    ("get", "/new-release/", {}, 200, 403),
    ("post", "/new-release/", {"name": "v2"}, 302, 403),
    ("post", "/release-check/", {}, 400, 403),  # No file is sent.
    *(("get", f"/{RELEASE}/{part}", {}, 200, 200) for part in ("", "manifest.json", "RELEASE.md", "diff/")),
]
ROUTES = [
    ("GET", "releases", None, 200, 200),
    ("POST", "releases", {"name": "v2"}, 202, 403),
    ("POST", "release-previews", {"status": "verified"}, 200, 403),
    ("POST", "release-checks", None, 422, 403),  # No file is sent.
    *(("GET", RELEASE + part, None, 200, 200) for part in ("", "/tasks", "/manifest", "/card")),
    ("GET", RELEASE + "/diff", None, 422, 422),  # It names no other release.
]
