"""When the decay watch runs. The database decides what is due, so any number of beats may ask."""

import re
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db.models import QuerySet
from django.utils import timezone
from pydantic import Field

from curation.exclusion import writing
from curation.models import Job, Member, User, Watch
from curation.services import jobs, trail
from curation.services.options import RunOptions
from curation.services.releases.documents import find_release
from curation.services.review.decisions import require_curator
from harness.errors import PatchmillError

_UNITS = {"w": timedelta(weeks=1), "d": timedelta(days=1), "h": timedelta(hours=1), "m": timedelta(minutes=1)}
_LONGEST = timedelta(days=366)
_ONLY = 1


class RoundOptions(RunOptions):
    release: str | None = Field(default=None, max_length=100, description="Default: every release.")
    due: datetime | None = Field(default=None, description="Set on a scheduled round, which it names.")


@dataclass(frozen=True)
class Schedule:
    every: str | None
    """Null while it is off."""
    next_at: datetime | None
    jobs: int | None
    timeout: float


def parse_interval(text: str) -> timedelta:
    found = re.fullmatch(r"([0-9]{1,6}) ?(w(?:eeks?)?|d(?:ays?)?|h(?:ours?)?|m(?:in(?:utes?)?)?)", text.strip())
    every = int(found[1]) * _UNITS[found[2][0]] if found else None
    if not every or every > _LONGEST:
        raise PatchmillError(
            f"{text[:40]!r} is not an interval from a minute to a year. Write it as 30m, 12h, 7d or 2w."
        )
    return every


def _written(every: timedelta) -> str:
    return next(f"{every // unit}{name}" for name, unit in _UNITS.items() if name != "w" and not every % unit)


def schedule() -> Schedule:
    watch = Watch.objects.filter(pk=_ONLY).first() or Watch()
    options, now = RoundOptions.model_validate(watch.options), timezone.now()
    if not watch.every:
        return Schedule(None, None, options.jobs, options.timeout)
    next_at = max(now, watch.last_at + watch.every) if watch.last_at else now
    return Schedule(_written(watch.every), next_at, options.jobs, options.timeout)


@writing()
def set_schedule(every: str | None, curator: User, options: RunOptions | None = None) -> None:
    """None turns it off, and lets a round that has begun finish. Options that are not given stay."""
    require_curator(curator, "change the decay watch")
    interval = None if every is None else parse_interval(every)
    watch, _ = Watch.objects.get_or_create(pk=_ONLY)
    given = options.model_dump(include={"jobs", "timeout"}, exclude_unset=True) if options else {}
    if (interval, watch.options | given) != (watch.every, watch.options):
        watch.every, watch.options = interval, watch.options | given
        watch.save(update_fields=["every", "options"])
        trail.record(curator, "policy", f"decay watch: {f'every {_written(interval)}' if interval else 'off'}")


def queue_if_due() -> Job | None:
    """One that falls due during another round waits for it. However many were missed, one makes up for them."""
    watch, now = Watch.objects.filter(pk=_ONLY, every__isnull=False).first(), timezone.now()
    if not watch or not watch.every or (watch.last_at and now < watch.last_at + watch.every):
        return None
    if rounds().filter(state__in=(Job.State.QUEUED, Job.State.RUNNING)).exists() or not Member.objects.exists():
        return None
    with writing():
        if not Watch.objects.filter(pk=_ONLY, every=watch.every, last_at=watch.last_at).update(last_at=now):
            return None
        return jobs.submit(Job.Kind.WATCH, None, RoundOptions(**watch.options, due=now).model_dump(mode="json"), None)


def by_hand(asked: RoundOptions) -> RoundOptions:
    """With the schedule's options where none are given. Raises PatchmillError if there is nothing to check."""
    release = asked.release and find_release(asked.release).name
    if not Member.objects.exists():
        raise PatchmillError("There is no release to watch yet. Cut one first: see `patchmill release --help`.")
    now = schedule()
    values = {"jobs": now.jobs, "timeout": now.timeout} | asked.model_dump(exclude_unset=True)
    return RoundOptions.model_validate(values | {"release": release or None})


def submit(asked: RoundOptions, curator: User) -> Job:
    return jobs.submit(Job.Kind.WATCH, None, by_hand(asked).model_dump(mode="json"), curator)


def rounds() -> QuerySet[Job]:
    return Job.objects.filter(kind=Job.Kind.WATCH).select_related("created_by").order_by("-pk")
