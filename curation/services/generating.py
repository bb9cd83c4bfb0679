"""The generate stage: feature tasks from each environment, in a run folder and as rows."""

import json
from collections.abc import Iterator, Mapping
from contextlib import closing
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field

from curation.models import Attempt, Job, Repository, User
from curation.models.packing import unpack
from curation.services import jobs, sites
from curation.services.features.environment import EnvironmentRun
from curation.services.features.folder import Folder, Generated
from curation.services.options import RunOptions
from curation.services.parallel import Pool
from curation.services.progress import Progress
from harness.errors import PatchmillError
from harness.stages.folder import Selection, open_run
from harness.stages.inputs import read_environments, wanted_at
from harness.stages.tasks import ADAPTER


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


def work(job: Job, repos: Mapping[str, str], progress: Progress) -> Iterator[Generated]:
    """A result for each feature that is tried, and one for each environment that gives no task."""
    options = GenerateOptions.model_validate(job.options)
    wanted = [wanted_at(job.repository.location)] if job.repository else read_environments(Path(options.listing))
    source = options.listing or wanted[0].url
    pool = Pool(options.jobs, progress)
    sandbox = pool.sandbox(options.sandbox)
    path = Path(options.out) if options.out else sites.home() / "features" / f"job-{job.pk}"
    selection: Selection = "non-success" if options.retry_failures else "unseen"
    sources = {"environment_source" if options.listing else "repository_source": source, "adapter": ADAPTER}
    with open_run(path, "generate", {"input": source}, selection, **sources) as run:
        folder, last = Folder(run), None
        for each in wanted:
            limits = (options.count, options.timeout, options.retry_failures)
            with closing(EnvironmentRun(job, folder, pool, sandbox, each, *limits).results()) as results:
                for last in results:
                    yield last
    if job.repository and last and last.kind == Attempt.WHOLE and last.cause != "no_features":
        raise PatchmillError(f"No feature could be tried. {last.detail[:300]}")


def records_of(repository: Repository, name: Literal["tasks", "failures"]) -> bytes:
    """The lines of tasks.jsonl or failures.jsonl that all runs on the repository have left standing."""
    rows = repository.attempts.filter(method=Attempt.Method.REMOVAL).order_by("pk")
    rows = rows.filter(task__isnull=False) if name == "tasks" else rows.filter(kind=Attempt.WHOLE)
    records = (unpack(packed) for packed in rows.values_list("packed_record", flat=True))
    lines = (json.dumps(record, ensure_ascii=False, separators=(",", ":")) + "\n" for record in records)
    return "".join(lines).encode(errors="replace")
