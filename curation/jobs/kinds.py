"""The service behind each kind of job."""

from collections.abc import Iterator, Mapping
from typing import Any

from curation.models import Job
from curation.services import auditing, building, discovering, generating, injecting
from curation.services.datasets import importing
from curation.services.flaky.investigating import investigate
from curation.services.licences import auditing as licence_audit
from curation.services.mining import mine
from curation.services.options import InvestigateOptions, MineOptions, RepairOptions, VerifyOptions
from curation.services.progress import Progress
from curation.services.releases import cutting, pushing, watching
from curation.services.repairing import repair
from curation.services.verifying import verify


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
    if job.kind == Job.Kind.AUDIT:
        return auditing.work(job, repos, progress)
    if job.kind == Job.Kind.IMPORT:
        return importing.work(job, repos, progress)
    if job.kind == Job.Kind.RELEASE:
        return cutting.work(job, repos, progress)
    if job.kind == Job.Kind.PUSH:
        return pushing.work(job, repos, progress)
    if job.kind == Job.Kind.LICENCES:
        return licence_audit.work(job, repos, progress)
    if job.kind == Job.Kind.WATCH:
        return watching.work(job, repos, progress)
    return verify(VerifyOptions.model_validate(job.options), progress, repos)
