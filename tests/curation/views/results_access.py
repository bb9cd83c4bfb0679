"""The rows for named runs and suspects in the access tables of the pages and the API."""

from harness.records import Grade, Status, TestResult, Verdict
from tests.curation.evaluations.graded import graded_run

RUN = "results/runs/small"
ATTEMPT = "results/attempts/{sample.pk}"
RULING = {"ruling": "keep", "reason": "Sound"}
AGENT = {"name": "new", "agent": "true"}
PAGES = [
    *(("get", f"/results/{part}", {}, 200, 200) for part in ("", "runs/small/")),
    *(("get", f"/results/{part}", {"run": "small"}, 200, 200) for part in ("compare/", "figures.csv", "attempts.csv")),
    ("get", "/results/new/", {}, 200, 403),
    ("post", "/results/new/", {"how": "solve", **AGENT}, 302, 403),
    ("post", f"/{RUN}/resume/", {}, 302, 403),
    ("post", f"/{RUN}/delete/", {}, (302, 404), 403),
    *(("get", f"/{ATTEMPT}/{part}", {}, 200, 200) for part in ("", "files/gold/0/", "log/")),
    ("get", "/review/suspects/", {}, 200, 200),
    ("get", "/tasks/{task.public_id}/attempts/", {}, 200, 200),
    ("post", "/tasks/{task.public_id}/attempts/", RULING, (302, 409), 403),
]
ROUTES = [
    *(("GET", path, None, 200, 200) for path in ("results/runs", RUN, "results/attempts", ATTEMPT, f"{ATTEMPT}/log")),
    *(("GET", f"results/{part}", None, 422, 422) for part in ("comparison", "figures.csv", "attempts.csv")),  # No run.
    ("POST", "results/runs", None, 422, 403),  # No file is sent.
    ("POST", "results/solve", AGENT, 202, 403),
    ("POST", f"{RUN}/resume", None, 202, 403),
    ("DELETE", RUN, None, (204, 404), 403),
    ("GET", "suspects", None, 200, 200),
    ("POST", "suspects/{task.public_id}/ruling", RULING, (204, 409), 403),
]


def rows(task):
    failures = dict.fromkeys(task.verification.evidence.fail_to_pass, TestResult(Status.FAILED, "assert 1 == 2"))
    unresolved = Grade(Verdict.UNRESOLVED, "It did not pass.", log=b"1 failed", failures=failures)
    first, _ = (graded_run(name, {task: [unresolved]}) for name in ("small", "large"))
    return {"sample": first.samples.get()}
