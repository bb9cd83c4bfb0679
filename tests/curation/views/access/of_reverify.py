PAGES = [("get", "/tasks/{task.public_id}/comparison/", {}, 200, 200)]
ROUTES = [("GET", "tasks/{task.public_id}/comparisons", None, 200, 200)]
