"""The scan: reads the licences of verified tasks, and asks public hosts who can read their repositories."""

from collections.abc import Iterator, Mapping

from pydantic import BaseModel, ConfigDict, Field

from curation.models import Job, Repository, Revision, Task, User
from curation.services import jobs
from curation.services.licences.reading import read_missing
from curation.services.licences.reports import Report, report
from curation.services.licences.visibility import ask_hosts
from curation.services.progress import Progress
from harness.wording import count


class ScanOptions(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    again: bool = Field(default=False, description="Read and ask again where there is a stored answer.")


def submit(options: ScanOptions, user: User | None) -> Job:
    return jobs.submit(Job.Kind.LICENCES, None, options.model_dump(mode="json"), user)


def work(job: Job, repos: Mapping[str, str], progress: Progress) -> Iterator[Report]:
    found = scan(ScanOptions.model_validate(job.options), progress, repos)
    Job.objects.filter(pk=job.pk).update(remarks=summary(found))
    yield found


def summary(found: Report) -> str:
    return f"{found.total.passing:,} of {count(found.total.tasks, 'task')} pass the gate for a public release."


def scan(options: ScanOptions, progress: Progress, repos: Mapping[str, str] | None = None) -> Report:
    """An import that has not been verified is left alone: reading it would mean a clone."""
    tasks = Task.objects.filter(verified=True).select_related("revision").order_by("repository", "pk")
    read_missing(
        tasks.defer(*Revision.patch_fields("revision__")).iterator(), repos or {}, progress, again=options.again
    )
    repositories = Repository.objects.filter(tasks__verified=True).distinct()
    ask_hosts(repositories if options.again else repositories.filter(open_to_all=False), progress)
    return report()
