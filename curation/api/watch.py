from typing import Literal

from django.http import HttpRequest
from ninja import Field, Query, Router, Schema, Status

from curation.api.access import CURATOR, caller
from curation.api.jobs import JobOut
from curation.api.paging import Pages
from curation.models import Job
from curation.services.options import RunOptions
from curation.services.releases import decay, schedule

router = Router(tags=["decay watch"])


class WatchOut(Schema):
    schedule: schedule.Schedule
    releases: list[decay.Standing]
    last_round: JobOut | None


class _RunIn(RunOptions):
    sandbox: Literal["auto"] = "auto"


class ScheduleIn(_RunIn):
    every: str | None = Field(description="Such as 12h or 7d. Null turns the watch off.")


class RoundIn(_RunIn):
    release: str | None = Field(None, max_length=100, description="Default: every release.")


class WatchedPage(Schema):
    items: list[decay.Watched]
    count: int


@router.get("/watch", response=WatchOut)
def get_watch(request: HttpRequest) -> dict[str, object]:
    return {"schedule": schedule.schedule(), "releases": decay.standings(), "last_round": schedule.rounds().first()}


@router.put("/watch", response=schedule.Schedule, auth=CURATOR)
def set_schedule(request: HttpRequest, body: ScheduleIn) -> schedule.Schedule:
    """`jobs` and `timeout` stay as they are unless given."""
    schedule.set_schedule(body.every, caller(request), body)
    return schedule.schedule()


@router.post("/watch/rounds", response={202: JobOut}, auth=CURATOR)
def start_round(request: HttpRequest, body: RoundIn) -> Status[Job]:
    asked = schedule.RoundOptions(**body.model_dump(exclude_unset=True))
    return Status(202, schedule.submit(asked, caller(request)))


@router.get("/watch/tasks", response=WatchedPage)
def list_watched_tasks(
    request: HttpRequest, wanted: Query[decay.MemberFilter], page: Query[Pages.Input]
) -> dict[str, object]:
    found = decay.members(wanted)
    items = decay.watched(found[page.offset : page.offset + page.limit], caller(request))
    return {"items": items, "count": found.count()}
