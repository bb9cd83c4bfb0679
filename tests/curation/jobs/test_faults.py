"""Real servers, workers and commands, stopped in the middle of real mining."""

import os
import signal
from contextlib import suppress

import psutil
import pytest

from curation import sample
from tests.program import Program, descendants, ended, eventually
from tests.repos import Repo

ENDLESS_TEST = """
    import subprocess

    def test_endless():
        subprocess.run(["sleep", "86399"])
"""


@pytest.fixture
def program(tmp_path):
    return Program(tmp_path / "home")


@pytest.fixture
def repo(tmp_path):
    return Repo(sample.create(tmp_path / "repo"))


def add_fix(repo, number, test=None):
    test = test or f"def test_it():\n    from wordwork.part{number} import VALUE\n    assert VALUE == {number}\n"
    files = {f"wordwork/part{number}.py": f"VALUE = {number}\n", f"tests/test_part{number}.py": test}
    return repo.commit(f"Provide part {number}", files)


def hanging(process):
    """All of the process's descendants, once the endless test is among them."""
    assert process.poll() is None, process.communicate()
    with suppress(psutil.NoSuchProcess):
        family = descendants(process)
        if any(each.cmdline() == ["sleep", "86399"] for each in family):
            return family
    return []


def worker_of(server):
    [worker] = psutil.Process(server.pid).children()
    return worker


@pytest.mark.parametrize("victim", ["worker", "server"])
def test_kill_9_in_the_middle_of_mining_loses_nothing_and_duplicates_nothing(program, repo, victim):
    repo.commit("Drop the flaky test", {"tests/test_shuffling.py": None})
    fixes = [add_fix(repo, number) for number in range(3)]
    # One at a time, so that on any machine there is work left when the first task appears.
    program.python(
        "from curation.services import jobs, options, repositories\n"
        f"repository = repositories.add_repository({str(repo.path)!r})\n"
        "jobs.submit_mine(repository, options.MineOptions(last=3, jobs=1), None)"
    )

    with program.started("serve", "--port", "0") as server:
        early = eventually(lambda: program.rows("task"))
        family = descendants(server)
        (server if victim == "server" else worker_of(server)).kill()
        eventually(lambda: ended(family))
        assert len(program.rows("task")) < len(fixes)
        if victim == "worker":
            eventually(lambda: program.job_states() == ["done"])
    if victim == "server":
        with program.started("serve", "--port", "0"):
            eventually(lambda: program.job_states() == ["done"])

    tasks = program.rows("task")
    assert tasks[: len(early)] == early
    assert sorted(revision["fix_commit"] for revision in program.rows("revision")) == sorted(fixes)
    assert sorted(commit["task_id"] for commit in program.rows("commit")) == [task["id"] for task in tasks]
    assert all(task["verified"] for task in tasks)
    assert program.rows("job")[0]["attempts"] == (1 if victim == "server" else 2)


def test_a_workers_job_is_cancelled_then_retried_then_requeued_by_sigterm(program, repo):
    add_fix(repo, 1, ENDLESS_TEST)
    on_the_job = "from curation.models import Job; from curation.services import jobs; jobs.{}(Job.objects.get())"
    with program.started("serve", "--port", "0", "--mine", repo.path, "--last", "1") as server:
        sandbox = set(eventually(lambda: hanging(server))) - {worker_of(server)}
        program.python(on_the_job.format("cancel"))
        eventually(lambda: program.job_states() == ["cancelled"] and ended(sandbox))

        program.python(on_the_job.format("retry"))
        family = eventually(lambda: hanging(server))
        server.terminate()
        assert "Traceback" not in server.communicate()[1]
        assert server.returncode == 0
        eventually(lambda: ended(family))
    assert program.job_states() == ["cancelled", "queued"]
    assert program.rows("commit") == []


def test_a_command_waits_its_turn_and_is_not_blocked_by_a_killed_one(program, repo):
    add_fix(repo, 1, ENDLESS_TEST)
    mine = ("mine", repo.path, "--last", "1")
    with program.started(*mine) as first:
        first_family = eventually(lambda: hanging(first))
        with program.started(*mine) as second:
            assert "Waiting for another job" in second.stderr.readline()
            first.kill()
            second_family = eventually(lambda: hanging(second))
            assert program.job_states() == ["failed", "running"]

            os.killpg(second.pid, signal.SIGINT)
            assert "Traceback" not in second.communicate()[1]
            assert second.returncode == 130
    eventually(lambda: ended(first_family + second_family))
    assert program.job_states() == ["failed", "cancelled"]
    assert program.rows("commit") == []
