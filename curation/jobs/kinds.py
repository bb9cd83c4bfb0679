"""The service behind each kind of job."""

from collections.abc import Iterator, Mapping

from curation.models import Job
from curation.services.mining import mine
from curation.services.options import MineOptions, VerifyOptions
from curation.services.progress import Progress
from curation.services.results import Result
from curation.services.verifying import verify


def work(job: Job, repos: Mapping[str, str], progress: Progress) -> Iterator[Result]:
    if job.kind == Job.Kind.MINE:
        assert job.repository is not None
        return mine(job.repository, MineOptions.model_validate(job.options), progress)
    return verify(VerifyOptions.model_validate(job.options), progress, repos)
