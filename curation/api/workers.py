from datetime import datetime

from django.http import HttpRequest
from ninja import Router, Schema
from pydantic import Field

from curation.api.jobs import JobOut
from curation.services.workers import FAILURES, SHOWN, Board, board

router = Router(tags=["jobs"])


class TimedOut(Schema):
    job: JobOut
    seconds_left: float | None = Field(description="A rough estimate of its running time. Null with nothing to go by.")


class WorkerOut(Schema):
    name: str = Field(alias="row.name")
    slots: int = Field(alias="row.slots")
    load: float = Field(alias="row.load", description="Its machine's load average over a minute, for each core.")
    languages: list[str] = Field(alias="row.languages")
    repositories: list[int] = Field(alias="row.repositories", description="Those with an environment in its home.")
    started_at: datetime = Field(alias="row.started_at")
    seen_at: datetime = Field(alias="row.seen_at")
    jobs: list[TimedOut]


class BoardOut(Schema):
    slots: int
    busy: int
    queued: int
    unrunnable: int = Field(description="Queued jobs that no live worker can run.")
    seconds_left: float | None = Field(description="Roughly, for the runnable jobs that have an estimate.")
    workers: list[WorkerOut]
    elsewhere: list[TimedOut] = Field(description="Running in a command, or in a worker that has just died.")
    queue: list[TimedOut] = Field(description=f"The next {SHOWN}.")
    failures: list[JobOut] = Field(description=f"The latest {FAILURES}.")


@router.get("/workers", response=BoardOut)
def get_workers(request: HttpRequest) -> Board:
    return board()
