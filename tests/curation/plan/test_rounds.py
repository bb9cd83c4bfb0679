"""Rounds of the decay watch, and their schedule."""

import threading
from contextlib import closing
from datetime import timedelta

import pytest
from django.db.models import F

from curation.jobs import beat, claims
from curation.jobs.execution import execute
from curation.jobs.foreground import run_here
from curation.models import Dataset, Job, Member, Recheck, Release, Task, Verification, Watch
from curation.services import accounts, sites
from curation.services.mining import mine
from curation.services.options import MineOptions, VerifyOptions
from curation.services.progress import Progress
from curation.services.releases import schedule, watching
from curation.services.repositories import add_repository, set_override
from curation.services.verifying import verify
from harness.errors import CancelledError
from tests.curation.views import seeds
from tests.lab import FIX, NEW_ID, PROJECT
from tests.private_index import private_index
from tests.program import Program, eventually

pytestmark = pytest.mark.own_environments

RATE_TEST = """
    import os, pathlib

    def test_rate():
        assert pathlib.Path(os.environ["PATCHMILL_ENV"], "rate").read_text() == "5"
"""


def release(name, *tasks):
    made = Release.objects.create(name=name)
    for task in tasks:
        made.members.create(task=task, revision=task.revision, verification=task.verification)


def round_here(**options):
    return run_here(Job.Kind.WATCH, None, schedule.RoundOptions(**options), {}, Progress())


@pytest.fixture
def lost(transactional_db, native_sandbox, tmp_path):
    """Three released tasks, each with an environment of its own, of a repository that is gone."""
    repository = seeds.repository(location=str(tmp_path / "gone"))
    environments = [seeds.environment(repository, f"lock {number}") for number in range(3)]
    release("v1", *(seeds.task(repository, checked=seeds.verification(environment=each)) for each in environments))


class Downloads(dict):
    count = 0

    def get(self, *arguments):
        self.count += 1
        return super().get(*arguments)


def test_a_task_decays_with_its_dependency_and_holds_again(transactional_db, repo, native_sandbox):
    repo.commit("Start", PROJECT | {"tests/test_rate.py": RATE_TEST})
    repo.commit("Totals are short", FIX)
    served = Downloads({"/rate": b"5"})

    def flags():
        return [member.decay_id is not None for member in Member.objects.all()]

    with private_index(served, authorization=None) as address:
        repository = add_repository(str(repo.path))
        fetch = f"import urllib.request as u; u.urlretrieve('http://{address}/rate', '$PATCHMILL_ENV/rate')"
        set_override(repository, f'extra_install = ["""python -c "{fetch}" """]')
        list(mine(repository, MineOptions(last=1), Progress()))
        task = Task.objects.get()
        release("v1", task)
        again = Verification.objects.get()
        again.pk = None  # As if it had been verified again between the two.
        again.save()
        task.verification = again
        task.save()
        release("v2", task)

        served["/rate"] = b"6"
        (report,) = round_here(release="v1")
        assert (report.state, report.releases, flags(), served.count) == ("decayed", ["v1", "v2"], [True] * 2, 2)
        assert "tests/test_rate.py::test_rate" in report.detail
        assert "tests/test_rate.py::test_rate" not in Task.objects.get().verification.evidence.pass_to_pass

        del served["/rate"]
        (report,) = round_here()
        assert (report.state, report.reason, flags()) == ("unknown", "environment", [True] * 2)
        (result,) = verify(VerifyOptions(), Progress())
        assert (result.fail_to_pass, served.count, flags()) == ((NEW_ID,), 3, [True] * 2)

        served["/rate"] = b"5"
        (report,) = round_here()
        assert (report.state, flags()) == ("holds", [False] * 2)
    assert list(sites.scratch().glob("*/")) == []


def test_an_interrupted_round_goes_on_and_the_next_starts_afresh(lost):
    with closing(round_here()) as reports:
        assert next(reports).state == "unknown"
    assert [each.stored for each in round_here()] == [True, False, False]
    assert [each.stored for each in round_here()] == [False] * 3
    assert Job.objects.last().remarks == "3 tasks: 0 holding, 0 decayed, 3 undecided."
    assert not Member.objects.exclude(decay=None).exists()


def test_a_longer_time_out_does_not_reuse_what_was_found_under_a_shorter(lost):
    with closing(round_here(timeout=1)) as reports:
        next(reports)
    assert [each.stored for each in round_here(timeout=900)] == [False] * 3


def test_a_round_runs_an_imported_task_only_in_a_sandbox(lost):
    Dataset.objects.create(name="theirs").entries.create(outcome="imported", task=Task.objects.earliest("pk"))
    assert ["only in a sandbox" in each.detail for each in round_here(sandbox="none")] == [True, False, False]


def test_a_round_gives_way_to_work_that_is_kept_waiting_and_still_gets_on(lost):
    pk = schedule.submit(schedule.RoundOptions(), accounts.owner()).pk

    def work(is_crowded):
        job = claims.claim(pk)
        return list(
            execute(job, lambda progress: watching.work(job, {}, progress), Progress(is_in_the_way=lambda: is_crowded))
        )

    with pytest.raises(CancelledError):
        work(is_crowded=True)
    assert (Job.objects.values_list("state", "attempts").get(pk=pk), Recheck.objects.count()) == (("queued", 0), 1)
    work(is_crowded=False)
    assert (Job.objects.values_list("state", "done").get(pk=pk), Recheck.objects.count()) == (("done", 3), 3)


def test_several_beats_queue_one_round_and_a_missed_one_is_made_up_once(lost, monkeypatch):
    monkeypatch.setattr(beat, "TICK_SECONDS", 0.05)
    assert schedule.queue_if_due() is None
    with beat.beating(), beat.beating(), beat.beating():
        schedule.set_schedule("1h", accounts.owner())
        eventually(Job.objects.exists)
    eventually(lambda: "beat" not in {thread.name for thread in threading.enumerate()})
    assert Job.objects.count() == 1

    Watch.objects.update(last_at=F("last_at") - timedelta(hours=5))
    assert schedule.queue_if_due() is None
    Job.objects.update(state="done")
    assert schedule.queue_if_due()
    Job.objects.update(state="done")
    assert schedule.queue_if_due() is None

    Watch.objects.update(last_at=F("last_at") - timedelta(hours=5))
    schedule.set_schedule(None, accounts.owner())
    assert schedule.queue_if_due() is None


@pytest.mark.parametrize("every", ["", "7", "0d", "1.5h", "-1d", "2 months", "1M", "367d", "9" * 30 + "w"])
def test_a_wrong_interval_is_refused(admin, every):
    assert "30m, 12h, 7d or 2w" in admin("put", "watch", {"every": every}, 400)["detail"]


def test_the_schedule_keeps_its_options_and_a_round_needs_a_release(admin):
    assert admin("get", "watch")["schedule"]["every"] is None
    admin("put", "watch", {"every": "2 weeks", "timeout": 900})
    admin.browser.post("/watch/", {"off": "", "every": "nonsense", "timeout": "0"})
    assert admin("get", "watch")["schedule"] == {"every": None, "next_at": None, "jobs": None, "timeout": 900}
    assert admin("put", "watch", {"every": "90m"})["every"] == "90m"
    assert "no release to watch" in admin("post", "watch/rounds", {}, 400)["detail"]


def test_a_worker_runs_the_round_that_its_own_beat_queues(tmp_path, native_sandbox):
    program = Program(tmp_path / "home")
    program.python(
        "from tests.curation.views import seeds; from curation.models import Release\n"
        f"source = seeds.repository(location={str(tmp_path / 'gone')!r})\n"
        "task = seeds.task(source, checked=seeds.verification(environment=seeds.environment(source)))\n"
        "held = {'task': task, 'revision': task.revision, 'verification': task.verification}\n"
        "Release.objects.create(name='v1').members.create(**held)"
    )
    assert program.json("watch", "--every", "7d")[0]["releases"][0]["unchecked"] == 1
    with program.started("worker"):
        eventually(lambda: program.job_states() == ["done"])
    assert [row["state"] for row in program.rows("recheck")] == ["unknown"]
