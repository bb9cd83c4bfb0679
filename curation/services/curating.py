"""A curator's actions that both change a repository and start the job that follows from it."""

from curation.models import Job, Repository, User
from curation.services import jobs, repositories
from curation.services.options import MineOptions


def add_and_mine(location: str, options: MineOptions, user: User) -> tuple[Repository, Job]:
    repository = repositories.add_repository(location, user)
    return repository, jobs.submit_mine(repository, options, user)


def override_and_retry(repository: Repository, text: str, user: User) -> Job | None:
    """Saves the override and tries the unverified commits again. None when there are no such commits."""
    repositories.set_override(repository, text, user)
    commits = repositories.unverified_commits(repository)
    return jobs.submit_mine(repository, MineOptions(commits=commits, retry=True), user) if commits else None


def recipe_in_use(repository: Repository) -> str:
    """The recipe of the latest verification, as TOML; empty until an environment has been built."""
    environment = repository.environments.order_by("verifications__pk", "pk").last()
    return repositories.describe_recipe(environment.setup) if environment else ""
