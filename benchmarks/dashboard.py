"""How long the main pages take in a large home. docs/figures.md has the method.

python -m benchmarks.dashboard [--tasks N] [--requests N] --home DIR

DIR is filled with made-up tasks, unless it has them from an earlier run.
"""

import argparse
import json
import os
import random
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from curation.startup import start


def measure(requests: int) -> None:
    from django.db import connection
    from django.test import Client
    from django.test.utils import CaptureQueriesContext

    from curation.models import Lease, Task, User

    client, chance = Client(headers={"Host": "localhost"}), random.Random(1)
    client.force_login(User.objects.filter(role=User.Role.CURATOR).get())
    ids = list(Task.objects.values_list("public_id", flat=True))
    filters = ("review=pending", "leaks=true", "language=go&sort=largest", "repository=7", "thin=true&sort=newest")

    pages: dict[str, Callable[[], Any]] = {
        "list": lambda: client.get(f"/tasks/?page={chance.randint(1, len(ids) // 50 + 1)}"),
        "list, filtered and sorted": lambda: client.get(f"/tasks/?{chance.choice(filters)}"),
        "list, searched": lambda: client.get(f"/tasks/?q=number+{chance.randrange(len(ids))}"),
        "next in queue": lambda: client.post("/review/next/"),
        "task": lambda: client.get(f"/tasks/{chance.choice(ids)}/"),
        "overview": lambda: client.get("/overview/"),
        "queue": lambda: client.get("/review/"),
        "leak board": lambda: client.get("/leaks/"),
    }
    for name, page in pages.items():
        times, queries = [], []
        for _ in range(requests + 1):
            with CaptureQueriesContext(connection) as asked:
                started = time.perf_counter()
                response = page()
                times.append((time.perf_counter() - started) * 1000)
            queries.append(len(asked))
            if response.status_code not in (200, 302):
                raise RuntimeError(f"{name} answered {response.status_code}")
            if name == "next in queue":
                client.post(f"{response['Location']}decide/", {"verdict": "accept"})
                Lease.objects.all().delete()
        # The first request loads the templates.
        times = sorted(times[1:])
        figures = {"median_ms": round(times[len(times) // 2]), "p95_ms": round(times[int(len(times) * 0.95)])}
        print(json.dumps({"page": name, "tasks": len(ids), **figures, "most_queries": max(queries)}), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--home", type=Path, required=True, metavar="DIR")
    parser.add_argument("--tasks", type=int, default=100_000, metavar="N")
    parser.add_argument("--requests", type=int, default=100, metavar="N", help="for each page")
    arguments = parser.parse_args()
    os.environ["PATCHMILL_HOME"] = str(arguments.home)
    start()
    from benchmarks.large_home import fill

    fill(arguments.tasks)
    measure(arguments.requests)


if __name__ == "__main__":
    main()
