"""A run's job when things go wrong. No test is run."""

import time
from functools import partial

import pytest

from curation.models import Evaluation, Job, Release, Sample, Verification
from curation.services import sites
from curation.services.catalogue import Catalogue
from curation.services.evaluations import runs, solver, working
from curation.services.evaluations.options import SolveRequest, SolverOptions
from curation.services.evaluations.solver import Attempts, Solver
from curation.services.options import RunOptions
from curation.services.parallel import Pool
from curation.services.progress import Progress
from harness.llm.client import Model
from harness.llm.errors import BadRequestError, ModelError
from harness.solve.records import Solution, Usage
from tests.curation.evaluations.graded import graded_run
from tests.curation.views import seeds

PATCH = Solution(b"patch", "finished", "", b"", Usage(), 1)


@pytest.fixture
def task(repository):
    return seeds.task(repository)


@pytest.fixture
def attempt(monkeypatch):
    """Each step is a solver's own work."""
    monkeypatch.setattr(solver, "solve_from_row", lambda step, *_: step())

    def attempt(steps, jobs):
        attempts = Attempts(Solver(SolverOptions(), Model("any")), Pool(jobs, Progress()), "auto", ())
        return attempts.run(
            attempts.plan_row("id", partial(lambda given: given, step), lambda it: it) for step in steps
        )

    return attempt


def refusing(kind):
    def step():
        raise kind("No.")

    return step


def test_attempts_under_way_are_kept_when_the_server_refuses_others(attempt):
    outcomes = []
    with pytest.raises(ModelError, match="goes on from here"):
        outcomes.extend(attempt([lambda: time.sleep(0.5) or PATCH, *[refusing(ModelError)] * 20], jobs=2))
    assert PATCH in outcomes
    assert len(outcomes) < 10


def test_filtered_prompts_hold_up_no_others_once_the_server_has_answered(attempt):
    filtered = [refusing(BadRequestError)] * 9
    assert list(attempt([lambda: PATCH, *filtered, lambda: PATCH], jobs=1)).count(PATCH) == 2
    with pytest.raises(ModelError):
        list(attempt(filtered, jobs=1))


def test_an_agent_is_not_run_without_its_model_and_what_it_made_is_still_graded(task, monkeypatch):
    started = Solver(SolverOptions(agent="true", model="any"), Model("any"))
    run = runs.start_solving(SolveRequest(name="one", attempts=2), started, None)
    run.samples.filter(attempt=1).update(patch=b"")
    monkeypatch.setattr(working, "_grade", lambda *_: iter(["graded"]))
    job = working.work(runs.submit(run, RunOptions(), None), {}, Progress())
    assert next(job) == "graded"
    with pytest.raises(ModelError, match="No model is configured"):
        next(job)
    assert run.samples.get(attempt=2).verdict == Sample.WAITING


def test_a_decayed_or_replaced_verification_is_doubted_with_or_without_a_run(task):
    Verification.objects.update(environment=seeds.environment(task.repository))
    catalogue, older = Catalogue(None, {}), Verification.objects.get(pk=task.verification_id)
    assert catalogue.subject(task.public_id).seen_failing
    older.pk = None
    older.save()
    assert not catalogue.pinned(task, task.current, older).seen_failing
    release = Release.objects.create(name="v1")
    release.members.create(task=task, revision=task.revision, verification=task.verification, decay=older)
    assert not catalogue.subject(task.public_id).seen_failing


def test_a_killed_command_does_not_keep_its_run_from_being_deleted(task):
    run = graded_run("one", {task: ["resolved"]})
    Job.objects.create(kind="evaluate", options={"evaluation": run.pk}, state="running", foreground=True)
    runs.delete(run, None)
    assert not Evaluation.objects.exists()


def test_a_solvers_remark_shows_a_reviewer_no_path_of_the_home(task, reviewer):
    samples = graded_run("one", {task: ["resolved"]}).samples
    samples.update(ending="failed", seconds=1, remark=f"See {sites.home()}/x")
    path = f"/results/attempts/{samples.get().pk}"
    assert "See PATCHMILL_HOME/x" in reviewer.get(f"{path}/").text
    assert seeds.caller_of("curator").get(f"/api/v1{path}").json()["remark"] == f"See {sites.home()}/x"
