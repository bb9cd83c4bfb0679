"""The service behind each kind of job."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from curation.models import Job
from curation.services import auditing, building, discovering, generating, injecting, verifying
from curation.services.datasets import importing
from curation.services.evaluations import working
from curation.services.flaky.investigating import investigate
from curation.services.licences import auditing as licence_audit
from curation.services.mining import mine
from curation.services.options import InvestigateOptions, MineOptions, RepairOptions
from curation.services.progress import Progress
from curation.services.releases import cutting, pushing, watching
from curation.services.repairing import repair

_TAKING_REPOS: dict[str, Callable[[Job, Mapping[str, str], Progress], Iterator[Any]]] = {
    Job.Kind.VERIFY: verifying.work,
    Job.Kind.AUDIT: auditing.work,
    Job.Kind.IMPORT: importing.work,
    Job.Kind.RELEASE: cutting.work,
    Job.Kind.PUSH: pushing.work,
    Job.Kind.LICENCES: licence_audit.work,
    Job.Kind.WATCH: watching.work,
    Job.Kind.EVALUATE: working.work,
}


def work(job: Job, repos: Mapping[str, str], progress: Progress) -> Iterator[Any]:
    if job.kind == Job.Kind.MINE:
        assert job.repository is not None
        return mine(job.repository, MineOptions.model_validate(job.options), progress)
    if job.kind == Job.Kind.INVESTIGATE:
        return investigate(job, InvestigateOptions.model_validate(job.options), progress)
    if job.kind == Job.Kind.REPAIR:
        return repair(RepairOptions.model_validate(job.options), progress, job.created_by)
    if job.kind == Job.Kind.DISCOVER:
        return discovering.work(job, progress)
    if job.kind == Job.Kind.INJECT:
        return injecting.work(job, progress)
    if job.kind == Job.Kind.GENERATE:
        return generating.work(job, progress)
    if job.kind == Job.Kind.BUILD:
        return building.work(job, progress)
    return _TAKING_REPOS[job.kind](job, repos, progress)
