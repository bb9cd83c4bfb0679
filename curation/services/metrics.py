"""Figures for Prometheus. All come from the database, so every web process gives the same, for the whole team."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from django.db.models import Count, Min, QuerySet
from django.utils import timezone
from prometheus_client import CollectorRegistry, generate_latest
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from curation.jobs.claims import due
from curation.jobs.scheduling import Scene, able
from curation.models import Commit, Job, Repository, Task


def exposition() -> bytes:
    registry = CollectorRegistry()
    registry.register(_Database())
    return generate_latest(registry)


class _Database(Collector):
    def collect(self) -> Iterator[Metric]:
        yield from _workers()
        jobs = {(kind, state): count for kind, state, count in _counts(Job.objects.all(), "kind", "state")}
        # Zeros too: a series that appears with its first failure shows no increase.
        every = [(kind, state, jobs.get((kind, state), 0)) for kind in Job.Kind.values for state in Job.State.values]
        yield _gauge("jobs", "Jobs.", every, "kind", "state")
        yield _gauge("repositories", "Repositories.", [(Repository.objects.count(),)])
        yield _gauge("commits", "Mined commits.", _counts(Commit.objects.all(), "outcome"), "outcome")
        columns = ("language", "source", "verified", "review")
        yield _gauge("tasks", "Tasks.", _counts(Task.objects.all(), *columns), *columns)


def _workers() -> Iterator[Metric]:
    scene, now = Scene(), timezone.now()
    yield _gauge("workers", "Live workers.", [(len(scene.workers),)])
    # Names are the admin's choice, and may repeat.
    named = [(each, each.name, each.pk) for each in scene.workers]
    for name, meaning, rows in (
        ("worker_slots", "Jobs that it can run at a time.", [(*labels, each.slots) for each, *labels in named]),
        ("worker_jobs", "Jobs that it is running.", [(*labels, scene.busy[each.process]) for each, *labels in named]),
        ("worker_load", "Its machine's load for each core.", [(*labels, each.load) for each, *labels in named]),
    ):
        yield _gauge(name, meaning, rows, "worker", "id")
    queued = Job.objects.filter(state=Job.State.QUEUED).only("languages")
    unrunnable = sum(not able(job, scene.workers) for job in queued)
    yield _gauge("jobs_unrunnable", "Queued jobs that no live worker can run.", [(unrunnable,)])
    oldest = due().aggregate(since=Min("queued_at"))["since"] or now
    yield _gauge("queue_wait_seconds", "The longest wait of a due job.", [(max(0, (now - oldest).total_seconds()),)])


def _counts(rows: QuerySet[Any], *columns: str) -> Iterable[tuple[Any, ...]]:
    return list(rows.order_by(*columns).values_list(*columns).annotate(Count("pk")))


def _gauge(name: str, meaning: str, rows: Iterable[Sequence[Any]], *labels: str) -> Metric:
    """Each row is its labels' values, then its figure."""
    family = GaugeMetricFamily(f"patchmill_{name}", meaning, labels=labels)
    for *values, figure in rows:
        family.add_metric([str(value).lower() if isinstance(value, bool) else str(value) for value in values], figure)
    return family
