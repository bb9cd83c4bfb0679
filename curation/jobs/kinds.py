"""The service behind each kind of job. Importing them all would take a third of a command's start."""

from collections.abc import Iterator, Mapping
from importlib import import_module
from typing import Any

from curation.models import Job
from curation.services.progress import Progress

SERVICES = {
    Job.Kind.MINE: "mining",
    Job.Kind.VERIFY: "verifying",
    Job.Kind.INVESTIGATE: "flaky.investigating",
    Job.Kind.REPAIR: "repairing",
    Job.Kind.DISCOVER: "discovering",
    Job.Kind.INJECT: "injecting",
    Job.Kind.GENERATE: "generating",
    Job.Kind.BUILD: "building",
    Job.Kind.AUDIT: "auditing",
    Job.Kind.IMPORT: "datasets.importing",
    Job.Kind.RELEASE: "releases.cutting",
    Job.Kind.PUSH: "releases.pushing",
    Job.Kind.LICENCES: "licences.auditing",
    Job.Kind.WATCH: "releases.watching",
    Job.Kind.EVALUATE: "evaluations.working",
}


def work(job: Job, repos: Mapping[str, str], progress: Progress) -> Iterator[Any]:
    """Each service has a function like this one. `repos` are the clones that a command was given."""
    service = import_module(f"curation.services.{SERVICES[Job.Kind(job.kind)]}")
    results: Iterator[Any] = service.work(job, repos, progress)
    return results
