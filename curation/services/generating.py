"""The generate stage: feature tasks from each environment, in a run folder and as rows."""

import json
from typing import Literal

from pydantic import BaseModel, Field

from curation.models import Attempt, Job, Repository, User
from curation.models.packing import unpack
from curation.services import jobs
from curation.services.options import RunOptions


class GenerateRequest(BaseModel):
    count: int = Field(default=20, ge=1, le=10_000, description="At most so many tasks from one repository.")
    timeout: float = Field(default=300, gt=0, le=86_400, description="Seconds for one test run.")


class GenerateOptions(GenerateRequest, RunOptions):
    listing: str = Field(default="", description="An environments.jsonl. Default: the job's repository.")
    out: str = Field(default="", description="The run's folder. Default: one in the home.")
    retry_failures: bool = False


def submit(repository: Repository, request: GenerateRequest, user: User | None) -> Job:
    options = GenerateOptions(count=request.count, timeout=request.timeout)
    return jobs.submit(Job.Kind.GENERATE, repository, options.model_dump(mode="json"), user)


def records_of(repository: Repository, name: Literal["tasks", "failures"]) -> bytes:
    """The lines of tasks.jsonl or failures.jsonl that all runs on the repository have left standing."""
    rows = repository.attempts.filter(method=Attempt.Method.REMOVAL).order_by("pk")
    rows = rows.filter(task__isnull=False) if name == "tasks" else rows.filter(kind="environment")
    records = (unpack(packed) for packed in rows.values_list("packed_record", flat=True))
    lines = (json.dumps(record, ensure_ascii=False, separators=(",", ":")) + "\n" for record in records)
    return "".join(lines).encode(errors="replace")
