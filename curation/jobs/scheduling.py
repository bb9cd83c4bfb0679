"""Which job a worker takes next, and when a long one gives up its slot."""

from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta

from django.utils import timezone

from curation.jobs import presence
from curation.jobs.claims import claim, due
from curation.models import Job, Worker

SLICE = timedelta(minutes=5)
KEPT_WAITING = timedelta(seconds=10)
LEFT_TO_OTHERS = timedelta(seconds=3)
"""How long a job is left to an idle worker that has its environment."""
HEAD_START = timedelta(minutes=1)
"""Of a job whose environment the worker has, over older ones."""

# Options can be megabytes.
_COLUMNS = ("kind", "repository", "repositories", "languages", "urgent", "process", "queued_at", "started_at")

Rank = tuple[bool, int, datetime]


def take(worker: Worker) -> Job | None:
    """Claims the best job that is due and suits the worker."""
    if not (waiting := list(due().only(*_COLUMNS))):
        return None
    scene = Scene()
    left = {job.pk for job in waiting}
    for job in scene.in_order(waiting, worker):
        if job.pk in left and scene.suits(job, worker):
            if claimed := claim(job.pk):
                return claimed
            # Others go down the same list, so the next ones are likely to be gone too.
            left = set(due().values_list("pk", flat=True))
    return None


def is_in_the_way(job: Job, worker: Worker) -> bool:
    """Whether this running job has had its turn, and the worker would take another if it gave up its slot."""
    now = timezone.now()
    waiting = due().filter(queued_at__lt=now - KEPT_WAITING).only(*_COLUMNS)
    if job.started_at and now - job.started_at < SLICE:
        waiting = waiting.filter(urgent=True)
    if not waiting:
        return False
    scene = Scene(without=job)
    requeued = (not job.urgent, scene.crowd(job), now)
    return any(scene.suits(other, worker) and scene.rank(other, worker) < requeued for other in waiting)


def able(job: Job, workers: Iterable[Worker]) -> list[Worker]:
    """Those that have the job's main language, but for any that another outdoes in its other languages."""
    wanted = set(job.languages)
    fits = [(each, wanted.intersection(each.languages)) for each in workers if each.slots]
    fits = [(each, fit) for each, fit in fits if not wanted or job.languages[0] in fit]
    distinct = {frozenset(fit) for _, fit in fits}
    return [each for each, fit in fits if not any(fit < other for other in distinct)]


class Scene:
    """The workers and what they run, at one moment."""

    def __init__(self, without: Job | None = None) -> None:
        running = [job for job in Job.objects.filter(state=Job.State.RUNNING).only(*_COLUMNS) if job != without]
        self.workers = list(presence.live())
        self.busy = Counter(job.process for job in running)
        self._mined = {job.repository_id for job in running if job.kind == Job.Kind.MINE}
        self._running = Counter(pk for job in running for pk in _repositories(job))

    def in_order(self, jobs: Sequence[Job], worker: Worker | None = None) -> list[Job]:
        return sorted(jobs, key=lambda job: (self.rank(job, worker), job.pk))

    def rank(self, job: Job, worker: Worker | None) -> Rank:
        # A job that gave up its slot gets no head start, or it would take the slot straight back.
        favoured = worker and not job.started_at and _has_environment(worker, job)
        return not job.urgent, self.crowd(job), job.queued_at - HEAD_START if favoured else job.queued_at

    def crowd(self, job: Job) -> int:
        """How many jobs already run on its repository."""
        return min((self._running[pk] for pk in _repositories(job)), default=0)

    def is_blocked(self, job: Job) -> bool:
        return job.kind == Job.Kind.MINE and job.repository_id in self._mined

    def suits(self, job: Job, worker: Worker) -> bool:
        candidates = able(job, [worker, *self.workers])
        if self.is_blocked(job) or worker not in candidates:
            return False
        if _has_environment(worker, job) or timezone.now() - job.queued_at > LEFT_TO_OTHERS:
            return True
        others = (each for each in candidates if each != worker and self.busy[each.process] < each.slots)
        return not any(_has_environment(each, job) for each in others)


def _repositories(job: Job) -> list[int]:
    return list(job.repositories or filter(None, [job.repository_id]))


def _has_environment(worker: Worker, job: Job) -> bool:
    return not set(_repositories(job)).isdisjoint(worker.repositories)
