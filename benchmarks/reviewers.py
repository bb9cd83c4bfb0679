"""Many reviewers at once on a real server, while its worker mines.

python -m benchmarks.reviewers [--reviewers N] [--seconds S] [--pause S] --home DIR REPO

DIR is filled with made-up tasks, unless it has them from an earlier run. With DATABASE_URL and REDIS_URL set it
measures team mode. REPO must have enough unmined commits to last.
"""

import argparse
import json
import os
import random
import subprocess
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

import requests

from benchmarks.program import command
from curation.startup import start


@dataclass
class Load:
    address: str
    until: float
    pause: float
    times: defaultdict[str, list[float]] = field(default_factory=lambda: defaultdict(list))
    errors: Counter[str] = field(default_factory=Counter)

    def review(self, link: str) -> None:
        """What a browser sends: the task, its lease, an autosave, the verdict, and now and then the list."""
        session, chance = requests.Session(), random.Random(link)
        session.trust_env = False

        def ask(name: str, path: str, form: dict[str, str] | None = None) -> str:
            method, token = "GET" if form is None else "POST", {"X-CSRFToken": session.cookies.get("csrftoken") or ""}
            started = time.perf_counter()
            reply = session.request(method, self.address + path, data=form, headers=token, allow_redirects=False)
            self.times[name].append(time.perf_counter() - started)
            if not reply.ok:
                self.errors[f"{name}: {reply.status_code}"] += 1
            return reply.headers.get("Location", "")

        time.sleep(chance.uniform(0, self.pause))
        ask("queue", ask("sign in", link))
        task = ask("next", "/review/next/", {})
        while time.monotonic() < self.until:
            ask("task", task)
            ask("lease", f"{task}lease/", {})
            time.sleep(chance.uniform(0, self.pause))
            ask("autosave", f"{task}draft/", {"reason": "The statement is clear."})
            time.sleep(chance.uniform(0, self.pause))
            if chance.random() < 0.2:
                ask("list", f"/tasks/?review=pending&page={chance.randint(1, 20)}")
            task = ask("decide", f"{task}decide/", {"verdict": "accept"})


def _figures(times: list[float]) -> dict[str, int]:
    ordered = sorted(round(1000 * seconds) for seconds in times)
    return {"requests": len(times), "median_ms": ordered[len(times) // 2], "p95_ms": ordered[int(len(times) * 0.95)]}


def measure(repo: str, reviewers: int, seconds: float, pause: float) -> None:
    from django.db import connection

    from curation.models import Decision, Job, User
    from curation.services import accounts, jobs

    names = (f"at once {number}" for number in range(reviewers))
    people = [User.objects.filter(name=name).first() or accounts.add_user(name, "reviewer") for name in names]
    links, decided = list(map(accounts.sign_in_path, people)), Decision.objects.count()
    serve = command("serve", "--port", 0, "--mine", repo, "--last", 1000)
    with subprocess.Popen(serve, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout is not None
            address = "/".join(server.stdout.readline().split()[-1].split("/")[:3])
            mining = Job.objects.filter(pk=Job.objects.latest("pk").pk)
            while mining.filter(done=0, finished_at=None).exists():
                time.sleep(0.5)
            load = Load(address, time.monotonic() + seconds, pause)
            with ThreadPoolExecutor(reviewers) as threads:
                list(threads.map(load.review, links))
            if (job := mining.get()).state != Job.State.RUNNING:
                raise SystemExit(f"The mining did not last. Give a repository with more to mine. {job.error}")
            jobs.cancel(job)
        finally:
            server.terminate()
    for name, times in load.times.items():
        print(json.dumps({"request": name, **_figures(times)}))
    lost = len(load.times["decide"]) - (Decision.objects.count() - decided)
    whole = _figures([seconds for times in load.times.values() for seconds in times])
    print(json.dumps({"database": connection.vendor, **whole, "errors": load.errors, "decisions_lost": lost}))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repo", metavar="REPO")
    parser.add_argument("--home", type=Path, required=True, metavar="DIR")
    parser.add_argument("--tasks", type=int, default=100_000, metavar="N")
    parser.add_argument("--reviewers", type=int, default=20, metavar="N")
    parser.add_argument("--seconds", type=float, default=60, metavar="S")
    parser.add_argument("--pause", type=float, default=20, metavar="S", help="the mean time that each takes for a task")
    arguments = parser.parse_args()
    os.environ["PATCHMILL_HOME"] = str(arguments.home)
    start()
    from benchmarks.large_home import fill

    fill(arguments.tasks)
    measure(arguments.repo, arguments.reviewers, arguments.seconds, arguments.pause)


if __name__ == "__main__":
    main()
