"""Verifying a task that has been verified before."""

from curation.models import Job, Run, Task
from curation.services import accounts, jobs, reruns, verdicts, verifying
from curation.services.options import VerifyOptions
from curation.services.progress import Progress
from curation.services.tasks import find_task, setup_of
from curation.services.verifications import Unsaved
from harness.records import Reason, Verification
from tests.curation.views import seeds
from tests.lab import FIX, NEW_TEST, OLD_TEST, PROJECT

FAR_ID = "tests/far/test_slow.py::test_slow"


def test_a_small_budget_drops_no_test_that_ran_before(repo, mined):
    repo.commit("Start", PROJECT | {"tests/far/test_slow.py": "import time\n\ndef test_slow():\n    time.sleep(0.2)\n"})
    fix = repo.commit("Fix", FIX)
    assert FAR_ID in mined()[fix].pass_to_pass
    (again,) = verifying.verify(VerifyOptions(budget=0.1), Progress())
    assert (again.outcome, FAR_ID in again.pass_to_pass) == ("verified", True)


def test_a_small_budget_drops_none_of_the_nearest_tests(repo, mined):
    repo.commit(
        "Start", PROJECT | {"pytest.ini": "[pytest]\ntestpaths = tests/unit\n", "tests/unit/test_unit.py": OLD_TEST}
    )
    repo.commit("Fix", FIX)
    mined()
    before = Task.objects.get().verification.evidence
    assert "tests/test_old.py" in before.targets
    list(verifying.verify(VerifyOptions(budget=0.01), Progress()))
    assert (Task.objects.get().verification.evidence, Run.objects.filter(early=False).count()) == (before, 8)


def test_a_commit_is_not_verified_by_leaving_out_the_test_that_it_breaks(repo, mined):
    repo.commit("Start", PROJECT | {"tests/far/test_far.py": NEW_TEST.replace("== 3", "== 2")})
    fix = repo.commit("Fix", FIX)
    assert [mined(**options)[fix].reason for options in ({}, {"budget": 0.01})] == ["breaks_tests"] * 2


def test_a_slower_job_undoes_no_rejection(db):
    repository = seeds.repository()
    task = seeds.task(repository, checked=seeds.verification(environment=seeds.environment(repository)))

    def record(as_read, reason):
        found = Verification(reason, "", as_read.verification.evidence, setup_of(as_read))
        return verdicts.record(as_read, Unsaved.of(as_read.current.candidate, found)).outcome

    first, second, third, fourth = (find_task(task.public_id) for _ in range(4))
    outcomes = [record(first, None), record(second, None), record(third, Reason.FLAKY), record(fourth, None)]
    assert (outcomes, Task.objects.get().verified) == (["verified", "verified", "rejected", "error"], False)


def test_a_job_that_runs_again_goes_on_from_where_it_was(repo, mined):
    repo.commit("Start", PROJECT)
    repo.commit("Fix", FIX)
    mined()
    job = jobs.submit_verify(VerifyOptions(), None)
    assert [len(list(verifying.work(job, {}, Progress()))) for _ in range(2)] == [1, 0]
    assert Job.objects.get().remarks.startswith("1 verified")


def test_a_job_tells_its_first_error_but_not_where_the_repository_is(db, native_sandbox, tmp_path):
    task = seeds.task(seeds.repository(location=str(tmp_path / "secret")))
    list(verifying.work(jobs.submit_verify(VerifyOptions(), None), {}, Progress()))
    remarks = Job.objects.get().remarks
    assert (f"1 error.\n{task}: Cannot fetch acme/sum" in remarks, "secret" in remarks) == (True, False)


def test_a_rerun_has_time_for_a_slow_suite(db):
    task = seeds.task(seeds.repository())
    assert reruns.submit(task, accounts.owner()).options["timeout"] == 300
    Run.objects.update(seconds=400)
    assert reruns.submit(task, accounts.owner()).options["timeout"] == 800
