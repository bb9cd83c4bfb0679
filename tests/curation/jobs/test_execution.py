"""How each way that work can end is recorded."""

from importlib import import_module
from inspect import signature

import pytest

from curation.jobs import claims, kinds
from curation.jobs.execution import execute
from curation.models import Job
from curation.services import jobs
from curation.services.options import MineOptions
from curation.services.progress import Progress
from harness.errors import CancelledError, PatchmillError
from tests.program import PATIENCE_SECONDS, eventually


@pytest.fixture
def job(repository):
    return claims.claim(jobs.submit_mine(repository, MineOptions(), None).pk)


def stored():
    return Job.objects.get()


def until_stopped(after):
    def work(progress):
        after()
        progress.report(1, 2, "waiting")
        if progress.stop.wait(PATIENCE_SECONDS):
            raise CancelledError
        yield "never stopped"

    return work


def failing(error):
    def work(progress):
        yield "one"
        raise error

    return work


def test_progress_reaches_the_row_and_the_caller_while_the_work_runs(job):
    def work(progress):
        progress.report(1, 2, "reading caf\udce9")
        yield eventually(lambda: stored().activity)
        progress.report(2, 2, "last")

    heard = []
    assert list(execute(job, work, Progress(report=lambda *news: heard.append(news)))) == [r"reading caf\udce9"]
    assert heard[-1] == (2, 2, "last")
    assert (stored().state, stored().done, stored().activity) == ("done", 2, "")


def test_quiet_work_still_has_a_heartbeat(job):
    def work(progress):
        yield eventually(lambda: stored().heartbeat_at > job.heartbeat_at)

    assert list(execute(job, work, Progress())) == [True]


def test_cancelling_stops_the_work(job):
    with pytest.raises(CancelledError):
        list(execute(job, until_stopped(lambda: jobs.cancel(stored())), Progress()))
    assert stored().state == "cancelled"


def test_a_lost_claim_stops_the_work_and_leaves_the_job_to_its_new_owner(job):
    with pytest.raises(CancelledError):
        list(execute(job, until_stopped(lambda: Job.objects.update(claim="another")), Progress()))
    assert (stored().state, stored().claim, stored().done) == ("running", "another", 0)


def test_a_worker_that_is_stopped_gives_the_job_back_without_using_up_an_attempt(job):
    worker = Progress()
    with pytest.raises(CancelledError):
        list(execute(job, until_stopped(worker.stop.set), worker))
    assert (stored().state, stored().attempts) == ("queued", 0)


def test_a_reader_that_leaves_cancels_the_job(job):
    results = execute(job, failing(AssertionError()), Progress())
    next(results)
    results.close()
    assert stored().state == "cancelled"


@pytest.mark.parametrize(
    ("error", "message"),
    [(PatchmillError("Cannot fetch it."), "Cannot fetch it."), (KeyError("x"), "Unexpected KeyError")],
)
def test_an_error_fails_the_job_with_a_message_for_people(job, error, message):
    with pytest.raises(PatchmillError, match=message):
        list(execute(job, failing(error), Progress()))
    assert stored().state == "failed"
    assert stored().error.startswith(message)


@pytest.mark.parametrize("kind", Job.Kind)
def test_every_kind_of_job_has_a_service(kind):
    service = import_module(f"curation.services.{kinds.SERVICES[kind]}")
    assert signature(service.work).parameters == signature(kinds.work).parameters
