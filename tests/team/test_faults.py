"""Faults at random moments change no result and lose no review. docs/deployment.md says how to run it at full size."""

import json
import os
import random
import time
from collections import Counter
from contextlib import ExitStack, suppress

import pytest
import requests

from benchmarks import made_up
from tests.program import Program, eventually
from tests.repos import Repo
from tests.servers import Postgres, Redis, free_port, running
from tests.team.conftest import Team
from tests.team.machines import Api, Service, small_disk

JOBS, FAULTS, SEED = map(int, os.environ.get("PATCHMILL_TEST_FAULTS", "16 7 1").split())
REPOSITORIES = 4
HUNG_TEST = "import time\n\n\ndef test_endless():\n    time.sleep(86399)\n"
COMPARED = ("outcome", "reason", "fail_to_pass", "pass_to_pass", "flaky", "labels")


def histories(folder):
    """The repositories, and a job for each commit, in turns. One commit has a test that hangs."""
    repos, commits = [], []
    for number in range(REPOSITORIES):
        shape = made_up.Shape(commits=JOBS // REPOSITORIES, package=f"shop{number}")
        repos.append(Repo(made_up.create(folder / shape.package, shape)))
        commits.append(repos[-1].git("rev-list", "--reverse", "HEAD").decode().split()[1:])
    work = [
        {"repository": pk, "commits": [sha]} for turn in zip(*commits, strict=True) for pk, sha in enumerate(turn, 1)
    ]
    hung = repos[0].commit("Wait for ever", {"shop0/wait.py": "", "tests/test_endless.py": HUNG_TEST})
    work.insert(len(work) // 2, {"repository": 1, "commits": [hung], "timeout": 2})
    return [str(repo.path) for repo in repos], work


def set_up(program, paths, work=()):
    program.python(
        "from curation.services import accounts, jobs, options, repositories\n"
        "accounts.add_user('ada', 'admin')\n"
        f"added = list(map(repositories.add_repository, {paths!r}))\n"
        f"for each in added: repositories.set_override(each, {made_up.QUICK_RECIPE!r})\n"
        f"for job in {work!r}: jobs.submit_mine(added[job.pop('repository') - 1], options.MineOptions(**job), None)"
    )


def results(program, folder):
    """By commit, all that was found, but for the numbers of tasks, which go by their order."""
    program.python(
        "import dataclasses, json, pathlib\n"
        "from curation.models import Commit\n"
        "from curation.services.results import result_of\n"
        "found = {row.sha: dataclasses.asdict(result_of(row))\n"
        "    | {'task': row.task and [row.task.current.code_hash, row.task.current.statement, row.task.verified]}\n"
        "    for row in Commit.objects.all()}\n"
        f"pathlib.Path({str(folder / 'results.json')!r}).write_text(json.dumps(found))"
    )
    found = json.loads((folder / "results.json").read_text())
    return {sha: {key: row[key] for key in (*COMPARED, "task")} for sha, row in found.items()}


class Storm:
    def __init__(self, team, disk, stack):
        self.team, self.disk, self.chance, port = team, disk, random.Random(SEED), free_port()
        web = team.machine("web")
        self.api = Api(port, web.run("token", "ada").stdout.strip())
        self.web = stack.enter_context(Service(web, "serve", "--no-worker", "--port", port))
        self.workers = [
            stack.enter_context(Service(team.machine(name, PATCHMILL_WORKER_NAME=name), "worker", within=within))
            for name, within in (("roomy", ()), (disk.folder.name, disk.within))
        ]
        self.acknowledged, self.struck = {}, []

    def until(self, condition):
        def met():
            for service in (self.web, *self.workers):
                service.keep_up()
            return condition() or time.sleep(0.2)

        eventually(met)

    def kill_a_worker(self):
        self.chance.choice(self.workers).crash_and_restart()

    def kill_the_web_server(self):
        self.web.crash_and_restart()

    def restart_postgres(self):
        self.team.postgres.crash()
        time.sleep(self.chance.random())
        self.team.postgres.start()

    def restart_redis(self):
        self.team.redis.crash()
        time.sleep(self.chance.random())
        self.team.redis.start()

    def deliver_twice(self):
        self.web.program.python(
            "from curation.jobs.broker import ring; from curation.models import Job\n"
            "for job in [*Job.objects.exclude(state='queued').order_by('-started_at')[:10]] * 2: ring(job.pk)"
        )

    def fill_a_disk(self):
        with self.disk.full():
            self.until(lambda: self.slots() == [0])

    def review(self):
        """A decision counts once the server has said yes to it."""
        for task in [row["public_id"] for row in self.team.rows("task") if row["public_id"] not in self.acknowledged]:
            decision = {"verdict": self.chance.choice(["accept", "reject"]), "reason": "Read it"}
            with suppress(requests.RequestException):
                if self.api.post(f"tasks/{task}/decisions", json=decision).ok:
                    self.acknowledged[task] = f"{decision['verdict']}ed"

    def submit(self, job):
        """Until the server says yes, as a client would."""

        def accepted():
            with suppress(requests.RequestException):
                return self.api.post("jobs", json={"kind": "mine", **job}).ok

        self.until(accepted)

    def blow(self, work):
        """Each fault comes at a random moment of its share of the work."""
        kinds = [self.fill_a_disk, self.kill_a_worker, self.restart_postgres, self.kill_the_web_server]
        kinds += [self.restart_redis, self.deliver_twice, self.kill_a_worker]
        faults = (kinds * FAULTS)[:FAULTS]
        self.chance.shuffle(faults)
        for number, fault in enumerate(faults):
            self.until(lambda: self.slots() == [2] and len(self.unfinished()) <= REPOSITORIES)
            self.review()
            for job in work[number * len(work) // FAULTS : (number + 1) * len(work) // FAULTS]:
                self.submit(job)
            time.sleep(self.chance.random())
            self.struck.append([job["state"] for job in self.unfinished()].count("running"))
            fault()

    def unfinished(self):
        return [job for job in self.team.rows("job") if job["state"] in ("queued", "running")]

    def slots(self):
        """Of the worker on the small disk."""
        return [row["slots"] for row in self.team.rows("worker") if row["name"] == self.disk.folder.name]


@pytest.fixture
def own_team(tmp_path):
    """Other tests could not share a PostgreSQL that crashes so often."""
    with running(Postgres) as postgres, running(Redis) as redis:
        yield Team(tmp_path, postgres, redis)


def test_faults_change_no_task_and_lose_no_review(own_team, tmp_path, native_sandbox):
    team, (paths, work), calm = own_team, histories(tmp_path), Program(tmp_path / "calm")
    set_up(calm, paths, work)
    with Service(calm, "worker"):
        for ended in range(len(work)):
            eventually(lambda ended=ended: calm.job_states().count("done") > ended)
    expected = results(calm, tmp_path)
    assert Counter(row["reason"] for row in expected.values()) == {None: JOBS, "timeout": 1}

    set_up(team.machine("web"), paths)
    with small_disk(tmp_path / "cramped") as disk, ExitStack() as stack:
        storm = Storm(team, disk, stack)
        storm.blow(work)
        storm.until(lambda: not storm.unfinished())
        # A job that three faults happened to strike gives up, and says to retry it.
        for job in (job for job in team.rows("job") if job["state"] != "done"):
            assert "cut short 3 times" in job["error"]
            storm.until(lambda: storm.review() or len(storm.acknowledged) == len(team.rows("task")))
            assert storm.api.post(f"jobs/{job['id']}/retry").ok
        storm.until(lambda: not storm.unfinished())
        storm.until(lambda: storm.review() or len(storm.acknowledged) == len(team.rows("task")))
    print("Faults by the jobs that were running:", Counter(storm.struck))
    print("Jobs by their attempts:", Counter((job["state"], job["attempts"]) for job in team.rows("job")))

    assert results(team.machine("web"), tmp_path) == expected
    assert {task["public_id"]: task["review"] for task in team.rows("task")} == storm.acknowledged
    assert len(storm.acknowledged) == JOBS
    assert "Taking no jobs until" in storm.workers[1].log.read_text()
