"""Submitting, claiming, cancelling and recovering jobs, on the real database and broker."""

import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from django.db import connection
from django.utils import timezone

from curation.jobs import broker, claims
from curation.jobs.recovery import MAX_ATTEMPTS, STALE_AFTER, recover_abandoned
from curation.models import Job, Repository
from curation.services import jobs
from curation.services.options import MineOptions, VerifyOptions
from harness.errors import PatchmillError


def submit(repository, **options):
    return jobs.submit_mine(repository, MineOptions(**options), None)


def state(job):
    return Job.objects.get(pk=job.pk).state


def fall_silent(job):
    Job.objects.filter(pk=job.pk).update(heartbeat_at=timezone.now() - 2 * STALE_AFTER)


def stored_messages(settings):
    with closing(sqlite3.connect(settings.PATCHMILL_HOME / "broker.sqlite3")) as database:
        return [
            "waiting" if shown else "delivered" for (shown,) in database.execute("SELECT visible FROM kombu_message")
        ]


def take_message():
    with broker.app.connection_for_read() as link:
        link.default_channel.basic_get(broker.QUEUE, no_ack=True)


def test_an_identical_active_job_is_not_queued_twice(repository, settings):
    first = submit(repository, commits=("abc",))
    assert submit(repository, commits=("abc",)) == first
    assert stored_messages(settings) == ["waiting"]
    claims.claim(first.pk)
    assert submit(repository, commits=("abc",)) == first
    assert submit(repository, last=5) != first
    assert jobs.submit_verify(VerifyOptions(), None) == jobs.submit_verify(VerifyOptions(), None)


def test_a_job_that_is_being_cancelled_does_not_stand_in_for_a_new_one(repository):
    running = claims.claim(submit(repository).pk)
    jobs.cancel(running)
    assert submit(repository) != running


def test_of_many_workers_one_wins_the_claim(repository):
    job = submit(repository)

    def try_claim(_):
        with closing(connection):
            return claims.claim(job.pk)

    with ThreadPoolExecutor(8) as pool:
        [winner] = filter(None, pool.map(try_claim, range(8)))
    assert (winner.state, winner.attempts) == ("running", 1)


def test_two_jobs_never_mine_one_repository_at_once(repository):
    first, second = claims.claim(submit(repository, last=1).pk), submit(repository, last=2)
    assert claims.claim(second.pk) is None
    assert claims.claim_new(Job.Kind.MINE, repository, {}) is None
    assert claims.claim(submit(Repository.objects.create(name="two", location="/two")).pk)
    claims.finish(first, Job.State.DONE)
    assert claims.claim(second.pk).attempts == 1


def test_a_cancelled_job_is_never_started_and_can_be_retried(repository):
    job = submit(repository, last=7, sandbox="none")
    with pytest.raises(PatchmillError, match="still queued"):
        jobs.retry(job)
    jobs.cancel(job)
    assert job.state == "cancelled"
    assert claims.claim(job.pk) is None
    again = jobs.retry(job)
    assert (again.state, again.options["last"], again.options["sandbox"]) == ("queued", 7, "auto")
    assert jobs.retry(job) == again


@pytest.mark.parametrize(("kind", "options", "in_team"), [("import", {}, False), ("build", {"out": "/run"}, True)])
def test_a_worker_is_not_asked_to_retry_a_command_without_its_files(db, settings, kind, options, in_team):
    settings.TEAM_MODE = in_team
    job = Job.objects.create(kind=kind, options=options, state="failed", foreground=True)
    with pytest.raises(PatchmillError, match="Run that command again"):
        jobs.retry(job)


def test_cancelling_a_finished_job_changes_nothing(repository):
    job = claims.claim(submit(repository).pk)
    claims.finish(job, Job.State.DONE)
    jobs.cancel(job)
    assert (job.state, job.cancel_requested) == ("done", False)


def test_a_silent_owner_loses_the_job_and_cannot_touch_it_again(repository):
    old = claims.claim(submit(repository).pk)
    recover_abandoned()
    assert state(old) == "running"
    fall_silent(old)
    recover_abandoned()
    new = claims.claim(old.pk)
    assert not claims.beat(old, 1, 1, "late")
    claims.finish(old, Job.State.FAILED, "late")
    claims.requeue(old, count_attempt=False)
    assert (state(new), new.attempts) == ("running", 2)


def test_a_dead_process_is_noticed_at_once_but_only_on_this_machine(repository):
    with subprocess.Popen([sys.executable, "-c", ""]) as dead:
        pass
    job = claims.claim(submit(repository).pk)
    Job.objects.update(process=f"elsewhere/pid:[1]/{dead.pid}")
    recover_abandoned()
    assert state(job) == "running"
    Job.objects.update(process=f"{job.process.rpartition('/')[0]}/{dead.pid}")
    recover_abandoned()
    assert state(job) == "queued"


def test_a_job_that_keeps_killing_its_worker_fails(repository):
    job = submit(repository)
    for _ in range(MAX_ATTEMPTS):
        fall_silent(claims.claim(job.pk))
        recover_abandoned()
    job.refresh_from_db()
    assert job.state == "failed"
    assert f"cut short {MAX_ATTEMPTS} times" in job.error


def test_an_abandoned_job_is_not_resumed_if_it_was_cancelled_or_a_commands(repository):
    cancelled = claims.claim(submit(repository).pk)
    jobs.cancel(cancelled)
    typed = claims.claim_new(Job.Kind.VERIFY, None, {})
    fall_silent(cancelled)
    fall_silent(typed)
    recover_abandoned()
    assert (state(cancelled), state(typed)) == ("cancelled", "failed")


def test_only_delivered_messages_are_pruned(repository, settings):
    submit(repository)
    submit(repository, last=5)
    take_message()
    assert sorted(stored_messages(settings)) == ["delivered", "waiting"]
    broker.prune()
    assert stored_messages(settings) == ["waiting"]
