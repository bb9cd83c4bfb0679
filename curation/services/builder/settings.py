"""Whether a repository may go to a model, and how much the agents may spend on it."""

from pydantic import Field

from curation.errors import NotAllowedError
from curation.exclusion import writing
from curation.models import Repository, User
from curation.services import trail
from curation.services.texts import validated
from harness import serialise
from harness.builder.records import Limits, Spent
from harness.llm.client import Model
from harness.llm.settings import require_model


class Settings(Limits):
    model_allowed: bool = Field(description="False keeps the repository from the builder, judge, drafts and solvers.")


def settings_of(repository: Repository) -> Settings:
    return Settings(model_allowed=repository.may_go_to_model, **repository.builder_limits)


@writing()
def change(repository: Repository, changes: dict[str, object], by: User | None = None) -> Settings:
    """Only what differs is stored: a form that repeats "allowed" must not outrank a later "private"."""
    repository.refresh_from_db()
    old = settings_of(repository).model_dump()
    new = validated(Settings, old | changes, "The setting")
    if differing := {key: value for key, value in new.model_dump().items() if value != old[key]}:
        repository.model_allowed = differing.get("model_allowed", repository.model_allowed)
        repository.builder_limits = new.model_dump(exclude_defaults=True, exclude={"model_allowed"})
        repository.save(update_fields=["model_allowed", "builder_limits"])
        words = ", ".join(f"{key} = {value}" for key, value in differing.items())
        trail.record(by, "repository", f"{repository}: {words}")
    return new


def model_for(repository: Repository) -> Model:
    """Every way of sending a stored repository's text to a model starts here. Raises ModelError if none is set."""
    check_allowed(repository)
    return require_model()


def check_allowed(repository: Repository) -> None:
    if not repository.may_go_to_model:
        why = "is private" if repository.model_allowed is None else "is marked as never to be sent to a model"
        raise NotAllowedError(
            f"{repository} {why}. A curator can allow it on its builder page, or with `patchmill builder REPO --allow`."
        )


def spent_on(repository: Repository) -> Spent:
    figures = repository.builder_sessions.values_list("figures", flat=True)
    return Spent.total(serialise.load(Spent, each) for each in figures)
