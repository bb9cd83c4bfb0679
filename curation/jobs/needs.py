"""What can be told of a job before it runs: whether someone waits for it, and what it asks of a worker."""

from typing import Any

from django.db.models import Count, QuerySet

from curation.models import Commit, Entry, Job, Repository, Sample, Task
from harness.languages.registry import task_languages

FEW_TASKS = 10

_ON_TASKS = (Job.Kind.VERIFY, Job.Kind.AUDIT, Job.Kind.EVALUATE)
_ON_CODE = (Job.Kind.MINE, Job.Kind.INVESTIGATE, Job.Kind.INJECT, Job.Kind.GENERATE, Job.Kind.BUILD)
_SAMPLE = 500


def needs(kind: str, repository: Repository | None, options: dict[str, Any]) -> dict[str, Any]:
    """Values for the job's row."""
    languages: list[str] = []
    repositories = [repository.pk] if repository else []
    if kind in _ON_TASKS:
        tasks = _tasks(repository, options)
        repositories = list(tasks.order_by("repository_id").values_list("repository_id", flat=True).distinct())
        languages = [] if options.get("fairness_only") else _commonest_first(tasks)
    # Some folders of a repository can be in another language than the rest.
    elif kind in _ON_CODE and repository and not options.get("paths"):
        named = options.get("commits") or list(filter(None, [options.get("commit")]))
        commits = repository.commits.filter(sha__in=named[:_SAMPLE]) if named else repository.commits.all()
        languages = _commonest_first(commits)
    urgent = kind in (Job.Kind.VERIFY, Job.Kind.REPAIR) and 0 < len(options.get("tasks", ())) <= FEW_TASKS
    return {"urgent": urgent, "languages": languages, "repositories": repositories}


def _tasks(repository: Repository | None, options: dict[str, Any]) -> QuerySet[Task]:
    if named := options.get("tasks"):
        return Task.objects.filter(public_id__in=named[:: 1 + len(named) // _SAMPLE])
    if run := options.get("evaluation"):
        return Task.objects.filter(pk__in=Sample.objects.filter(evaluation=run).values("task"))
    if dataset := options.get("dataset"):
        return Task.objects.filter(pk__in=Entry.objects.filter(dataset__name=dataset).values("task"))
    return repository.tasks.all() if repository else Task.objects.all()


def _commonest_first(rows: QuerySet[Task] | QuerySet[Commit]) -> list[str]:
    """A language that no release can run is no reason to wait for a worker."""
    counts = rows.filter(language__in=task_languages()).values_list("language").annotate(Count("pk"))
    return [language for language, _ in sorted(counts, key=lambda pair: (-pair[1], pair[0]))]
