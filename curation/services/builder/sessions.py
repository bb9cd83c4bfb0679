"""Reading what the agents did."""

from django.db.models import QuerySet

from curation.models import BuilderSession, Job, Repository, User
from curation.services import jobs
from curation.services.builder.settings import model_for
from curation.services.options import MineOptions
from harness.errors import PatchmillError
from harness.llm.settings import check_prices


def sessions_of(repository: Repository) -> QuerySet[BuilderSession]:
    return repository.builder_sessions.defer("packed_record").order_by("-pk")


def find_session(repository: Repository, number: int) -> BuilderSession:
    if 0 < number < 2**63 and (found := repository.builder_sessions.filter(pk=number).first()):
        return found
    raise PatchmillError(f"{repository} has no builder session {number}. Leave out `--session` to list them.")


def ask_for(repository: Repository, sha: str, user: User) -> Job:
    """Refuses now what the job would refuse later."""
    model_for(repository)
    check_prices()
    return jobs.submit_mine(repository, MineOptions(commits=(sha,), retry=True, builder="always"), user)
