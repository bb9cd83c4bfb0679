"""Which job each worker takes, and what is said of those that wait."""

import logging
from datetime import timedelta

import pytest
from django.test import Client
from django.utils import timezone
from prometheus_client.parser import text_string_to_metric_families

from curation.jobs import abilities, claims, presence, scheduling
from curation.jobs.logs import Chore
from curation.models import Job, Worker
from curation.services import jobs, sites, workers
from curation.services.options import MineOptions, VerifyOptions
from curation.services.parallel import Slow, Turn
from curation.services.progress import Progress
from harness.errors import PatchmillError
from tests.curation.views import seeds

pytestmark = pytest.mark.django_db


def worker(name="one", languages=("python", "go"), has=(), seen=0):
    about = {"languages": list(languages), "repositories": [each.pk for each in has], "seen_at": ago(seen)}
    return Worker.objects.create(name=name, process=f"{name}/1", slots=2, **about)


def ago(seconds):
    return timezone.now() - timedelta(seconds=seconds)


def change(job, **fields):
    Job.objects.filter(pk=job.pk).update(**fields)
    job.refresh_from_db()
    return job


def repository(name, *languages):
    made = seeds.repository(name, f"/srv/{name}")
    for language in languages:
        task = seeds.task(made)
        made.tasks.filter(pk=task.pk).update(language=language)
        made.commits.filter(task=task).update(language=language)
    return made


def mine(source, waited=0, **options):
    return change(jobs.submit_mine(source, MineOptions(**options), None), queued_at=ago(waited))


def verify(source):
    return jobs.submit_verify(VerifyOptions(tasks=tuple(map(str, source.tasks.all()))), None)


def test_a_rerun_goes_first_then_repositories_with_nothing_running_then_the_oldest():
    busy, me = repository("busy", "python"), worker()
    claims.claim(mine(busy).pk)
    blocked = mine(busy, 50, last=1)
    crowded = jobs.submit_verify(VerifyOptions(), None)
    newer, older = mine(repository("newer")), mine(repository("older"), 5)
    rerun = verify(busy)
    assert [scheduling.take(me) for _ in range(5)] == [rerun, older, newer, crowded, None]
    assert "another job that is mining" in workers.why_waiting(blocked)


def test_a_job_waits_for_a_worker_with_its_language_and_says_so():
    job = mine(repository("crate", "rust", "rust", "python"))
    assert "none is running" in workers.why_waiting(job)
    worker("dead", ["rust"], seen=60)
    assert scheduling.take(worker()) is None
    assert "No live worker can run rust" in seeds.browser_of("reviewer").get("/jobs/").text
    assert "No live worker can run rust" in seeds.caller_of("curator").get(f"/api/v1/jobs/{job.pk}").json()["waiting"]
    partly, wholly = worker("partly", ["rust"]), worker("wholly", ["rust", "python"])
    assert scheduling.take(partly) is None
    wholly.delete()
    assert scheduling.take(partly) == job


def test_a_job_is_left_for_a_moment_to_an_idle_worker_with_its_environment():
    source = repository("built")
    cold, warm = worker("cold"), worker("warm", has=[source])
    job, older = mine(source), mine(repository("other"), 20)
    assert scheduling.Scene().in_order([older, job], warm) == [job, older]
    assert [scheduling.take(cold), scheduling.take(cold)] == [older, None]
    change(job, queued_at=ago(5))
    assert scheduling.take(cold) == job


def test_long_mining_gives_way_only_to_a_job_that_would_get_its_slot():
    huge = repository("huge", "python")
    me = worker(has=[huge])
    running = change(claims.claim(mine(huge).pk), started_at=ago(600))
    mine(repository("crate", "rust"), 20)
    assert not scheduling.is_in_the_way(running, me)
    small = mine(repository("small"), 20)
    assert scheduling.is_in_the_way(running, me)
    assert not scheduling.is_in_the_way(change(running, started_at=ago(5)), me)
    rerun = change(verify(huge), queued_at=ago(20))
    assert scheduling.is_in_the_way(running, me)
    claims.requeue(running, count_attempt=False)
    jobs.cancel(rerun)
    assert [scheduling.take(me), scheduling.take(me)] == [small, running]


def test_a_turn_always_holds_one_slow_item():
    items = ["stored", Slow("first", list), "stored too", Slow("second", list)]
    turn = Turn(Progress(is_in_the_way=lambda: True))
    assert (list(turn.of(items)), turn.is_over) == (items[:3], True)
    assert list(Turn(turn.progress, endless=True).of(items)) == items


def test_a_worker_tells_what_it_has_and_the_dead_are_forgotten(monkeypatch, settings, tmp_path):
    settings.PATCHMILL_HOME = tmp_path
    built, unfinished = repository("built"), repository("unfinished")
    for source, mark in ((built, "ready"), (unfinished, "lock")):
        folder = sites.disk().environments / sites.key_of(source.location) / "key"
        folder.mkdir(parents=True)
        (folder / mark).touch()
    monkeypatch.setenv("PATCHMILL_WORKER_LANGUAGES", "Go, python")
    me = presence.announce(2, abilities.languages(), abilities.repositories())
    assert (me.languages, me.repositories) == (["python", "go"], [built.pk])
    other, _ = worker("other"), worker("dead", seen=60)
    presence.forget_dead()
    assert (set(Worker.objects.all()), presence.live_here()) == ({me, other}, [me])
    monkeypatch.setenv("PATCHMILL_WORKER_LANGUAGES", "cobol")
    with pytest.raises(PatchmillError, match="has 'cobol'"):
        abilities.languages()


def test_an_outage_takes_two_lines_of_the_log(caplog, monkeypatch):
    monkeypatch.setattr("curation.jobs.logs.connection.close", lambda: None)
    caplog.set_level(logging.INFO, "curation")
    chore = Chore("sweep")
    for is_down in (True, True, True, False, False):
        with chore.tried():
            if is_down:
                raise OSError("refused\nIs the server running?")
    assert caplog.messages == ["Could not sweep, and will try again: refused", "Can sweep again."]


def test_the_page_and_the_api_give_load_queue_failures_and_time_left():
    source, me = repository("huge", "python"), worker()
    seeds.job(source, "done", started_at=ago(400), finished_at=ago(0))
    seeds.job(source, error=f"Cannot read {source.location}")
    seeds.job(source, "running", process=me.process, started_at=ago(100), done_before=30, done=40, total=100)
    later, stuck = mine(repository("later")), mine(repository("crate", "rust"), 5)
    board = seeds.caller_of("reviewer").get("/api/v1/workers").json()
    assert [board[name] for name in ("slots", "busy", "queued", "unrunnable")] == [2, 1, 2, 1]
    assert board["seconds_left"] == board["workers"][0]["jobs"][0]["seconds_left"] == pytest.approx(600, rel=0.1)
    assert [each["job"]["id"] for each in board["queue"]] == [stuck.pk, later.pk]
    assert [each["error"] for each in board["failures"]] == ["Cannot read huge"]
    page = seeds.browser_of("reviewer").get("/jobs/workers/").text
    assert all(text in page for text in ("1 of 2 slots", "min left", "takes about 7 min", "Cannot read huge"))


def test_metrics_need_a_token_and_come_from_the_database(monkeypatch):
    worker('a "name"')
    mine(repository("crate", "rust"), 100)

    def scrape(header):
        return Client().get("/metrics", headers={"Authorization": header})

    assert {scrape(header).status_code for header in ("", "Bearer ", "Bearer wrong", "Bearer é")} == {401}
    assert seeds.browser_of("admin").get("/metrics").status_code == 401
    assert seeds.caller_of("reviewer").get("/metrics").status_code == 200
    monkeypatch.setenv("PATCHMILL_METRICS_TOKEN", "scraper")
    families = text_string_to_metric_families(scrape("Bearer scraper").text)
    samples = [sample for family in families for sample in family.samples]

    def figure(name, **labels):
        [found] = [
            each for each in samples if each.name == f"patchmill_{name}" and labels.items() <= each.labels.items()
        ]
        return found.value

    assert figure("jobs", kind="mine", state="queued") == figure("jobs_unrunnable") == figure("workers") == 1
    assert figure("tasks", language="rust", verified="true") == 1
    assert (figure("jobs", kind="mine", state="failed"), figure("worker_slots", worker='a "name"')) == (0, 2)
    assert figure("queue_wait_seconds") >= 100


def test_a_worker_with_a_full_disk_keeps_no_job_from_one_with_fewer_languages():
    job, full = mine(repository("mixed", "python", "python", "go"), 5), worker("full")
    Worker.objects.update(slots=0)
    assert "free disk" in workers.why_waiting(job)
    assert "Disk full" in seeds.browser_of("reviewer").get("/jobs/workers/").text
    assert scheduling.take(Worker.objects.get(pk=full.pk)) is None
    assert scheduling.take(worker("plain", ["python"])) == job
