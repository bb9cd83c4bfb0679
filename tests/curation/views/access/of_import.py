DATASET = "datasets/{dataset.pk}"
PAGES = [
    ("get", "/datasets/", {}, 200, 200),
    ("post", "/datasets/", {"hub": "acme/bugs"}, 302, 403),
    ("get", f"/{DATASET}/", {}, 200, 200),
    ("get", f"/{DATASET}/rows/{{entry.pk}}/", {}, 200, 200),
    ("post", f"/{DATASET}/verify/", {}, 302, 403),
]
ROUTES = [
    ("GET", "datasets", None, 200, 200),
    ("POST", "datasets", None, 422, 403),  # No file is sent.
    ("POST", "datasets/hub", {"hub": "acme/bugs"}, 202, 403),
    *(("GET", DATASET + part, None, 200, 200) for part in ("", "/rows", "/rows/{entry.pk}")),
]
