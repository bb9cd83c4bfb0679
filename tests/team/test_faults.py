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

JOBS, FAULTS, SEED = map(int, os.environ.get("PATCHMILL_TEST_FAULTS", "24 7 1").split())
REPOSITORIES = 4
HUNG_TEST = "import time\n\n\ndef test_endless():\n    time.sleep(86399)\n"
COMPARED = ("outcome", "reason", "fail_to_pass", "pass_to_pass", "flaky", "labels")


def histories(folder):
    """For each job, what it is to mine. One commit has a test that hangs."""
    work = []
    for number in range(REPOSITORIES):
        shape = made_up.Shape(commits=JOBS // REPOSITORIES, package=f"shop{number}")
        repo = Repo(made_up.create(folder / shape.package, shape))
        shas = repo.git("rev-list", "--reverse", "HEAD").decode().split()[1:]
        work += [(repo.path, {"commits": [sha]}) for sha in shas]
    hung = repo.commit("Wait for ever", made_up.fix(shape, 0) | {"tests/test_endless.py": HUNG_TEST})
    work.insert(len(work) // 2, (repo.path, {"commits": [hung], "timeout": 2}))
    return work


def queue(program, work):
    program.python(
        "from curation.services import accounts, jobs, options, repositories\n"
        "accounts.add_user('ada', 'admin')\n"
        f"for path, asked in {[(str(path), asked) for path, asked in work]!r}:\n"
        "    repository = repositories.add_repository(path)\n"
        f"    repositories.set_override(repository, {made_up.QUICK_RECIPE!r})\n"
        "    jobs.submit_mine(repository, options.MineOptions(**asked), None)"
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
        self.acknowledged = {}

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
        def slots():
            return [row["slots"] for row in self.team.rows("worker") if row["name"] == self.disk.folder.name]

        eventually(lambda: slots() == [2])
        with self.disk.full():
            eventually(lambda: slots() == [0])

    def review(self):
        """A decision counts once the server has said yes to it."""
        for task in [row["public_id"] for row in self.team.rows("task") if row["public_id"] not in self.acknowledged]:
            decision = {"verdict": self.chance.choice(["accept", "reject"]), "reason": "Read it"}
            with suppress(requests.RequestException):
                if self.api.post(f"tasks/{task}/decisions", json=decision).ok:
                    self.acknowledged[task] = f"{decision['verdict']}ed"

    def blow(self):
        """Each fault comes at a random moment, after its share of the jobs has ended."""
        kinds = [self.fill_a_disk, self.kill_a_worker, self.restart_postgres, self.kill_the_web_server]
        kinds += [self.restart_redis, self.deliver_twice, self.kill_a_worker]
        faults = (kinds * FAULTS)[:FAULTS]
        self.chance.shuffle(faults)
        at_work = 0
        for number, fault in enumerate(faults):
            eventually(lambda due=1 + number * JOBS // (FAULTS + 2): self.ended() >= due)
            time.sleep(self.chance.random() / 2)
            self.review()
            at_work += self.ended() <= JOBS
            fault()
        print(f"{at_work} of {FAULTS} faults came while there was work left.")

    def ended(self):
        return sum(job["state"] not in ("queued", "running") for job in self.team.rows("job"))


@pytest.fixture
def own_team(tmp_path):
    """Other tests could not share a PostgreSQL that crashes so often."""
    with running(Postgres) as postgres, running(Redis) as redis:
        yield Team(tmp_path, postgres, redis)


def test_faults_change_no_task_and_lose_no_review(own_team, tmp_path, native_sandbox):
    team, work, calm = own_team, histories(tmp_path), Program(tmp_path / "calm")
    queue(calm, work)
    with Service(calm, "worker"):
        for ended in range(len(work)):
            eventually(lambda ended=ended: calm.job_states().count("done") > ended)
    expected = results(calm, tmp_path)
    assert Counter(row["reason"] for row in expected.values()) == {None: JOBS, "timeout": 1}

    queue(team.machine("web"), work)
    with small_disk(tmp_path / "cramped") as disk, ExitStack() as stack:
        storm = Storm(team, disk, stack)
        storm.blow()
        eventually(lambda: storm.ended() == len(work))
        # A job that three faults happened to strike gives up, and says to retry it.
        for job in (job for job in team.rows("job") if job["state"] != "done"):
            assert "cut short 3 times" in job["error"]
            eventually(lambda: storm.review() or len(storm.acknowledged) == len(team.rows("task")))
            assert storm.api.post(f"jobs/{job['id']}/retry").ok
        eventually(lambda: storm.ended() == len(team.rows("job")))
        eventually(lambda: storm.review() or len(storm.acknowledged) == len(team.rows("task")))
        assert [each.process.poll() for each in (storm.web, *storm.workers)] == [None] * 3
    print("Jobs by their attempts:", Counter((job["state"], job["attempts"]) for job in team.rows("job")))

    assert results(team.machine("web"), tmp_path) == expected
    assert {task["public_id"]: task["review"] for task in team.rows("task")} == storm.acknowledged
    assert len(storm.acknowledged) == JOBS
