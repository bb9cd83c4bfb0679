"""Asking for builds, and reading their rows. `building` does the work."""

import json
from typing import Literal

from django.db.models import QuerySet
from pydantic import BaseModel, Field

from curation.models import Job, User
from curation.models.builds import Build
from curation.services import jobs, listings
from curation.services.options import RunOptions
from curation.services.repositories import add_repository

Part = Literal["record", "dockerfile", "activation", "runner", "log"]


class BuildRequest(BaseModel):
    ref: str = Field(default="", max_length=250, pattern=r"^[^\s\x00-\x1f]*$", description="Default: the head commit.")
    timeout: float = Field(default=300, gt=0, le=86_400, description="Seconds for one collection or test run.")


class BuildOptions(BuildRequest, RunOptions):
    listing: str = Field(default="", description="A repositories.jsonl. Default: the job's repository.")
    out: str = Field(default="", description="The run's folder. Default: one in the home.")
    limit: int | None = Field(default=None, ge=1, description="Only the first so many repositories.")
    retry_failures: bool = False


class BuildFilter(BaseModel):
    outcome: Build.Outcome | None = None
    repository: int | None = Field(default=None, ge=1, lt=2**63)


def submit(location: str, request: BuildRequest, by: User) -> Job:
    options = BuildOptions(ref=request.ref, timeout=request.timeout)
    return jobs.submit(Job.Kind.BUILD, add_repository(location, by), options.model_dump(mode="json"), by)


def rows(wanted: BuildFilter) -> QuerySet[Build]:
    found = Build.objects.filter(**wanted.model_dump(exclude_none=True))
    return found.select_related("repository").defer("packed_record", "packed_log").order_by("-finished_at", "-pk")


def open_jobs() -> list[Job]:
    """Those at work, and the latest if it broke off."""
    latest = listings.jobs().filter(kind=Job.Kind.BUILD).first()
    failed = [latest] if latest and latest.state == Job.State.FAILED else []
    return [*listings.active_jobs().filter(kind=Job.Kind.BUILD), *failed]


def file_of(build: Build, part: str) -> tuple[bytes, str] | None:
    """A download's content and name. None if the build has no such part."""
    record, built = build.record, build.outcome == Build.Outcome.BUILT
    line = json.dumps(record, ensure_ascii=False, separators=(",", ":")) + "\n"
    files = {"record": (line, "environments.jsonl" if built else "failures.jsonl"), "log": (build.log, "build.log")}
    if built:
        files["dockerfile"] = (record["dockerfile"], "Dockerfile")
        files |= {name: (record["runtime"][name], f"{name}.sh") for name in ("activation", "runner")}
    return (files[part][0].encode(errors="replace"), files[part][1]) if part in files else None
