"""Making tasks by injecting bugs into a repository's newest commit."""

from pydantic import Field, field_validator
from pydantic_core import PydanticCustomError

from curation.models import Job, Repository, User
from curation.services import jobs
from curation.services.builder.settings import model_for
from curation.services.options import ContractOptions, _folder
from harness.injection.kinds import KINDS, REWRITE


class InjectOptions(ContractOptions):
    count: int = Field(default=20, ge=1, le=100_000, description="Verified tasks wanted, with those already made.")
    seed: int = Field(default=0, ge=0, le=10**18, description="The same seed gives the same tasks.")
    kinds: tuple[str, ...] = Field(default=(), description="Default: all but `rewrite`, which asks a model.")
    paths: tuple[str, ...] = Field(default=(), description="Only edit these files, or those in these folders.")
    retry: bool = Field(default=False, description="Try again the bugs that ran and were not verified.")

    @field_validator("kinds")
    @classmethod
    def _known(cls, kinds: tuple[str, ...]) -> tuple[str, ...]:
        if unknown := [kind for kind in kinds if kind not in KINDS]:
            names = {"kind": repr(unknown[0]), "known": ", ".join(KINDS)}
            raise PydanticCustomError("kind", "{kind} is not a kind of bug. Choose from: {known}", names)
        return tuple(kind for kind in KINDS if kind in kinds)

    @field_validator("paths")
    @classmethod
    def _from_the_root(cls, paths: tuple[str, ...]) -> tuple[str, ...]:
        folders = sorted(set(map(_folder, paths)))
        return () if "." in folders else tuple(folders)


def submit(repository: Repository, options: InjectOptions, user: User | None) -> Job:
    """Queues the work, or returns the identical job that is already queued or running."""
    if REWRITE in options.kinds:
        model_for(repository)
    return jobs.submit(Job.Kind.INJECT, repository, options.model_dump(mode="json"), user)
