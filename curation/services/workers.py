"""The workers and their queue, for the page, the API and the metrics."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from statistics import median

from django.utils import timezone

from curation.jobs import presence
from curation.jobs.scheduling import Scene, able
from curation.models import Job, Repository, Worker
from curation.services import listings

SHOWN = 25
FAILURES = 10
_RECENT = 20


@dataclass(frozen=True)
class Timed:
    job: Job
    seconds_left: float | None
    """Of running, not of waiting. None if there is nothing to go by."""
    waiting: str = ""


@dataclass(frozen=True)
class Listed:
    row: Worker
    jobs: list[Timed]
    repositories: list[Repository]


@dataclass(frozen=True)
class Board:
    workers: list[Listed]
    elsewhere: list[Timed]
    """Running in a command, or in a worker that has just died."""
    queue: list[Timed]
    """Its head, in the order in which a worker with no environments would take it."""
    queued: int
    unrunnable: int
    failures: list[Job]
    slots: int
    busy: int
    seconds_left: float | None


def board() -> Board:
    scene, usual = Scene(), cache(_usual_seconds)
    active = list(listings.active_jobs().defer("options"))
    running = [Timed(job, _left(job, usual(job.kind))) for job in active if job.state == Job.State.RUNNING]
    queued = scene.in_order([job for job in active if job.state == Job.State.QUEUED])
    names = Repository.objects.in_bulk({pk for worker in scene.workers for pk in worker.repositories})
    workers = [
        Listed(
            worker,
            [each for each in running if each.job.process == worker.process],
            [names[pk] for pk in worker.repositories if pk in names],
        )
        for worker in scene.workers
    ]
    taken = [each for worker in workers for each in worker.jobs]
    runnable = [job for job in queued if able(job, scene.workers)]
    slots = sum(worker.slots for worker in scene.workers)
    return Board(
        workers=workers,
        elsewhere=[each for each in running if each not in taken],
        queue=[Timed(job, usual(job.kind), why_waiting(job, scene)) for job in queued[:SHOWN]],
        queued=len(queued),
        unrunnable=len(queued) - len(runnable),
        failures=list(listings.jobs().filter(state=Job.State.FAILED).order_by("-finished_at", "-pk")[:FAILURES]),
        slots=slots,
        busy=len(taken),
        seconds_left=_all_left([*(each.seconds_left for each in taken), *(usual(job.kind) for job in runnable)], slots),
    )


def why_waiting(job: Job, scene: Scene | None = None) -> str:
    """Empty unless it is queued."""
    if job.state != Job.State.QUEUED:
        return ""
    if job.not_before and job.not_before > timezone.now():
        return f"Rate limited until {job.not_before:%H:%M:%S} UTC"
    workers = scene.workers if scene else list(presence.live())
    if not workers:
        return "Waiting for a worker, and none is running. Start one with `patchmill worker`."
    if not able(job, workers):
        if any(not each.slots and set(job.languages[:1]) <= set(each.languages) for each in workers):
            return "Waiting for a worker with free disk. Free some, or start another."
        return (
            f"No live worker can run {job.languages[0]}. "
            "Start one on a machine that has its toolchain or micromamba, or cancel the job."
        )
    if job.kind == Job.Kind.MINE and (scene or Scene()).is_blocked(job):
        return "Waiting for another job that is mining this repository"
    return "Waiting for a worker"


def _left(job: Job, usual: float | None) -> float | None:
    """At its own pace once it has one, and until then by the jobs of its kind."""
    elapsed = (timezone.now() - job.started_at).total_seconds() if job.started_at else 0
    # Resumed mining counts again, in no time, what it had stored.
    gained = job.done - (job.done_before if job.kind == Job.Kind.MINE else 0)
    if gained > 0 and job.total >= job.done:
        return elapsed * (job.total - job.done) / gained
    return usual - elapsed if usual and usual > elapsed else None


def _usual_seconds(kind: str) -> float | None:
    done = Job.objects.filter(kind=kind, state=Job.State.DONE).order_by("-pk")
    spans = done.values_list("started_at", "finished_at")[:_RECENT]
    seconds = [(end - start).total_seconds() for start, end in spans if start and end]
    return median(seconds) if seconds else None


def _all_left(each: Sequence[float | None], slots: int) -> float | None:
    known = [seconds for seconds in each if seconds is not None]
    if not slots or (each and not known):
        return None
    return max([sum(known) / slots, *known])
