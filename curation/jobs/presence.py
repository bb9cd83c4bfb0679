"""The rows by which workers know of each other."""

import os
import socket
from datetime import timedelta

from django.conf import settings
from django.db.models import QuerySet
from django.utils import timezone

from curation.jobs.processes import has_ended, is_here, this_process
from curation.models import Worker
from harness.records import digest

ANNOUNCE_SECONDS = 5
GONE_AFTER = timedelta(seconds=30)


def live() -> QuerySet[Worker]:
    return Worker.objects.filter(seen_at__gte=timezone.now() - GONE_AFTER).order_by("name", "pk")


def announce(slots: int, languages: list[str], repositories: list[int]) -> Worker:
    """Makes the row again if this worker was taken for dead."""
    about = {
        "name": (os.environ.get("PATCHMILL_WORKER_NAME") or f"{socket.gethostname()}:{os.getpid()}")[:300],
        "home": _home(),
        "slots": slots,
        "load": os.getloadavg()[0] / (os.cpu_count() or 1),
        "languages": languages,
        "repositories": repositories,
        "seen_at": timezone.now(),
    }
    return Worker.objects.update_or_create(process=this_process(), defaults=about)[0]


def leave() -> None:
    Worker.objects.filter(process=this_process()).delete()


def forget_dead() -> None:
    deadline = timezone.now() - GONE_AFTER
    for pk, process, seen_at in list(Worker.objects.values_list("pk", "process", "seen_at")):
        if seen_at < deadline or has_ended(process):
            Worker.objects.filter(pk=pk, seen_at=seen_at).delete()


def live_here() -> list[Worker]:
    """Those of this machine and this home."""
    return [each for each in live().filter(home=_home()) if is_here(each.process) and not has_ended(each.process)]


def _home() -> str:
    return digest(str(settings.PATCHMILL_HOME))
