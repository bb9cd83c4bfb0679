"""A real worker, as an operator sees it; and real mining that gives up its slot."""

import json

import pytest

from curation.models import Job, Repository
from curation.services.mining import mine
from curation.services.options import MineOptions
from curation.services.progress import Progress
from harness.errors import CancelledError
from tests.program import Program, eventually


def test_a_worker_passes_its_check_and_logs_json(tmp_path):
    program = Program(tmp_path / "home")
    program.environment |= {"PATCHMILL_LOG_FORMAT": "json", "PATCHMILL_WORKER_NAME": "first"}
    program.python("from curation.models import Job; Job.objects.create(kind='repair', options={'how': 'redact'})")
    with program.started("worker") as worker:
        eventually(lambda: program.job_states() == ["done"] or worker.poll() is not None)
        assert "first was seen" in program.run("worker", "--check").stdout
        worker.terminate()
        lines = [json.loads(line) for line in worker.communicate()[1].splitlines()]
    assert [line["message"] for line in lines if line["job"] == 1] == ["Job 1 started: repair", "Job 1 is done."]
    assert program.rows("worker") == []
    assert "No worker of this machine" in program.run("worker", "--check", status=1).stderr


@pytest.mark.parametrize(
    ("command", "name"), [("worker", "PATCHMILL_REPOSITORY_LIMIT"), ("serve --port 0", "PATCHMILL_ALLOW_CLONING")]
)
def test_a_mistyped_setting_stops_the_start_and_not_a_job(tmp_path, command, name):
    assert name in Program(tmp_path / "home").run(*command.split(), status=1, **{name: "10.1.0.0/99"}).stderr


def test_an_idle_worker_finds_a_job_that_no_message_announced(tmp_path):
    program = Program(tmp_path / "home")
    program.run("user", "list")
    with program.started("worker") as worker:
        eventually(lambda: program.rows("worker") or worker.poll() is not None)
        assert worker.poll() is None
        program.python("from curation.models import Job; Job.objects.create(kind='repair', options={'how': 'redact'})")
        eventually(lambda: program.job_states() == ["done"])


def test_mining_that_gives_way_keeps_what_it_began_and_goes_on(repo, transactional_db):
    repo.commit("Start", {"pyproject.toml": "[project]\nname = 'parts'\nversion = '1'\n", "parts/__init__.py": ""})
    for number in (1, 2):
        test = f"def test_it():\n    from parts.part{number} import VALUE\n    assert VALUE == {number}\n"
        repo.commit(
            f"Part {number}", {f"parts/part{number}.py": f"VALUE = {number}\n", f"tests/test_{number}.py": test}
        )
    repository = Repository.objects.create(name="parts", location=str(repo.path))
    crowded = Progress(is_in_the_way=lambda: True)
    with pytest.raises(CancelledError):
        list(mine(repository, MineOptions(last=2), crowded))
    assert repository.tasks.count() == 1
    assert [result.stored for result in mine(repository, MineOptions(last=2), crowded)] == [True, False]
    assert repository.tasks.count() == 2


def test_a_job_does_not_repeat_its_own_rejections_under_other_conditions(repo, transactional_db):
    repo.commit("Start", {"parts.py": ""})
    repo.commit("Tidy", {"parts.py": "# Tidy.\n"})
    repository = Repository.objects.create(name="parts", location=str(repo.path))
    first, second = (Job.objects.create(repository=repository) for _ in range(2))
    turns = ((first, 100), (first, 200), (second, 200))
    found = [each for job, s in turns for each in mine(repository, MineOptions(last=1, timeout=s), Progress(), job)]
    assert [each.stored for each in found] == [False, True, False]
