"""Jobs that a command runs in its own process. They need no worker, and still show on the dashboard."""

from collections.abc import Generator, Mapping
from functools import partial
from typing import Any

from pydantic import BaseModel

from curation.jobs.claims import claim_new
from curation.jobs.execution import execute
from curation.jobs.kinds import work
from curation.jobs.recovery import recover_abandoned
from curation.models import Investigation, Job, Repository
from curation.services.options import InvestigateOptions, MineOptions, VerifyOptions
from curation.services.progress import Progress
from curation.services.results import Result
from harness.errors import CancelledError

WAIT_SECONDS = 0.5


def mine_here(repository: Repository, options: MineOptions, progress: Progress) -> Generator[Result, None, None]:
    """Waits its turn if another job is mining the repository."""
    return run_here(Job.Kind.MINE, repository, options, {}, progress)


def verify_here(options: VerifyOptions, repos: Mapping[str, str], progress: Progress) -> Generator[Result, None, None]:
    return run_here(Job.Kind.VERIFY, None, options, repos, progress)


def investigate_here(repository: Repository, options: InvestigateOptions, progress: Progress) -> Investigation:
    found: list[Investigation] = list(run_here(Job.Kind.INVESTIGATE, repository, options, {}, progress))
    return found[0]


def run_here(
    kind: Job.Kind,
    repository: Repository | None,
    options: BaseModel,
    repos: Mapping[str, str],
    progress: Progress,
) -> Generator[Any, None, None]:
    recover_abandoned()
    while not (job := claim_new(kind, repository, options.model_dump(mode="json"))):
        progress.report(0, 0, f"Waiting for another job that is mining {repository}")
        if progress.stop.wait(WAIT_SECONDS):
            raise CancelledError
        recover_abandoned()
    yield from execute(job, partial(work, job, repos), progress)
