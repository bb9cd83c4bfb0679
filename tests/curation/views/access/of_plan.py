PAGES = [
    ("get", "/plan/", {}, 200, 200),
    ("post", "/plan/", {"target_go": "5"}, (403, 302), 403),
    ("get", "/watch/", {}, 200, 200),
    ("post", "/watch/", {"every": "7d"}, 302, 403),
    ("post", "/watch/rounds/", {}, 302, 403),
]
ROUTES = [
    ("GET", "plan", None, 200, 200),
    ("PATCH", "plan", {"targets": {"go": 5}}, (403, 200), 403),
    ("GET", "watch", None, 200, 200),
    ("PUT", "watch", {"every": "7d"}, 200, 403),
    ("POST", "watch/rounds", {"release": "first"}, 202, 403),
    ("GET", "watch/tasks", None, 200, 200),
]
