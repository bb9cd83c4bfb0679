"""Finding what a person names."""

from contextlib import suppress

from curation.models import Commit, Repository
from curation.services.repositories import look_at
from curation.services.tasks import find_task
from harness.errors import PatchmillError
from harness.records import printable


def find_repository(name: str) -> tuple[Repository, str]:
    """By its name, its location or a task's id. With it comes that id, if it was one of a mined task."""
    name = printable(name)
    with suppress(PatchmillError):
        task = find_task(name)
        return task.repository, task.public_id if Commit.objects.filter(task=task).exists() else ""
    named = list(Repository.objects.filter(name=name)[:2])
    if len(named) == 1:
        return named[0], ""
    try:
        found = Repository.objects.filter(location=name).first() or look_at(name)
    except PatchmillError:
        found = None
    if found and found.pk:
        return found, ""
    if named:
        raise PatchmillError(f"More than one repository is called {name!r}. Give its path or URL.")
    raise PatchmillError(f"There is no task or mined repository {name!r} in this home.")


def find_commit(repository: Repository, name: str) -> Commit:
    """By its hash, the start of that, or its task's id."""
    name, commits = printable(name), repository.commits.select_related("task", "verification")
    found = list(commits.filter(task__public_id=name)) or list(commits.filter(sha__startswith=name)[:2])
    if not found and repository.tasks.filter(public_id=name).exists():
        raise PatchmillError(f"{name} was not mined, and a test is investigated at a mined commit. Name one of those.")
    if len(found) != 1:
        raise PatchmillError(f"{repository} has {'more than one' if found else 'no'} mined commit or task {name!r}.")
    return found[0]
