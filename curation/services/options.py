"""What a job is asked to do. Stored in the job's row, and checked the same way for commands, pages and the API."""

import posixpath
import re
from datetime import datetime
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationInfo, field_validator
from pydantic_core import PydanticCustomError

from harness.github.host import NAME
from harness.injection.kinds import KINDS
from harness.records import printable

LONGEST_RUN = 86_400

SandboxChoice = Literal["auto", "native", "docker", "none"]
Factor = Literal["alone", "order", "hash_seed", "time_zone", "clock"]
Repair = Literal["tests", "model", "redact", "judge", "interface"]


def _folder(path: str) -> str:
    folder = posixpath.normpath(path)
    if not path or not path.isprintable():
        fault = "is not a folder's name"
    elif posixpath.isabs(folder):
        fault = "is absolute"
    elif folder.partition("/")[0] == "..":
        fault = "leaves the repository"
    else:
        return folder
    message = "{path} {fault}. Give a folder from the repository's root, such as packages/web"
    raise PydanticCustomError("folder", message, {"fault": fault, "path": repr(path)})


def _from_the_root(paths: tuple[str, ...]) -> tuple[str, ...]:
    folders = sorted(set(map(_folder, paths)))
    return () if "." in folders else tuple(folders)


Folders = Annotated[tuple[str, ...], AfterValidator(_from_the_root)]


class RunOptions(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    jobs: int | None = Field(
        default=None, ge=1, le=256, description="Candidates at a time. Default: one for each core."
    )
    timeout: float = Field(default=300, gt=0, le=LONGEST_RUN, description="Seconds for one test run.")
    sandbox: SandboxChoice = "auto"


class ContractOptions(RunOptions):
    budget: float = Field(
        default=120, gt=0, le=LONGEST_RUN, description="A slower suite gives way to the nearest tests."
    )


class MineOptions(ContractOptions):
    last: int | None = Field(
        default=None, ge=1, le=10**9, description="Default: 100, unless `commits` or `since` is given."
    )
    commits: tuple[str, ...] = ()
    since: datetime | None = None
    retry: bool = False
    paths: Folders = Field(default=(), description="Only commits that change tests under these folders.")
    draft: Literal["tests", "model"] | None = Field(
        default=None, description="Replace statements that leak or are thin with a draft from the tests or a model."
    )
    builder: Literal["auto", "always", "never"] = Field(
        default="auto", description="When a model's agents write the recipe. `auto`: if one is set and all else fails."
    )

    pulls: bool = Field(
        default=False, description="Merged pull requests, with their issues. `last` and `since` then count those."
    )
    github: str | None = Field(default=None, description="With `pulls`: its owner/name, if its address does not say.")
    statements: dict[str, str] = Field(
        default_factory=dict, description="A statement for each commit. Unless others are chosen, these are mined."
    )

    @field_validator("github")
    @classmethod
    def _names_a_repository(cls, name: str | None, info: ValidationInfo) -> str | None:
        if name is not None and not re.fullmatch(NAME, name):
            raise PydanticCustomError("github", "Write it as owner/name")
        if name and not info.data.get("pulls"):
            raise PydanticCustomError("github", "It is only for pull requests. Ask for those too")
        return name

    @field_validator("statements")
    @classmethod
    def _all_filled(cls, statements: dict[str, str]) -> dict[str, str]:
        if not all(commit.strip() and text.strip() for commit, text in statements.items()):
            raise PydanticCustomError("statements", "A commit or its statement is empty")
        return {printable(commit).strip(): printable(text) for commit, text in statements.items()}


class InjectOptions(ContractOptions):
    count: int = Field(default=20, ge=1, le=100_000, description="Verified tasks wanted. Stored ones count.")
    seed: int = Field(default=0, ge=0, le=10**18, description="The same seed gives the same tasks.")
    kinds: tuple[str, ...] = Field(default=(), description="Default: all but `rewrite`, which asks a model.")
    paths: Folders = Field(default=(), description="Only edit these files, or those in these folders.")
    retry: bool = Field(default=False, description="Try again the bugs that ran and were not verified.")

    @field_validator("kinds")
    @classmethod
    def _known(cls, kinds: tuple[str, ...]) -> tuple[str, ...]:
        if unknown := [kind for kind in kinds if kind not in KINDS]:
            names = {"kind": repr(unknown[0]), "known": ", ".join(KINDS)}
            raise PydanticCustomError("kind", "{kind} is not a kind of bug. Choose from: {known}", names)
        return tuple(kind for kind in KINDS if kind in kinds)


class VerifyOptions(ContractOptions):
    tasks: tuple[str, ...] = Field(default=(), description="Task ids. Default: all.")
    dataset: str = Field(default="", max_length=200, description="Only the tasks of this imported dataset.")
    new_recipe: bool = Field(default=False, description="Use today's rules and override, not the stored recipe.")


class InvestigateOptions(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    test: str = Field(min_length=1, max_length=20_000, description="The test's whole id.")
    commit: str = Field(default="", max_length=80, description="A hash or a task id. Default: where it last flipped.")
    side: Literal["before", "after"] | None = Field(default=None, description="Of the fix. Default: where it flipped.")
    runs: int = Field(default=10, ge=1, le=1000, description="Under each condition.")
    seconds: float = Field(default=600, gt=0, le=LONGEST_RUN, description="For all the reruns.")
    seed: int = Field(default=1, ge=1, le=10**9, description="The fixed hash seed. Other seeds count up from it.")
    conditions: tuple[Factor, ...] = Field(default=(), description="Default: all.")
    timeout: float = Field(default=300, gt=0, le=LONGEST_RUN, description="Seconds for one test run.")
    sandbox: SandboxChoice = "auto"


class RepairOptions(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    how: Repair = Field(
        description="Draft from the tests or by a model, redact, ask the model judge, or add the audit's interface."
    )
    tasks: tuple[str, ...] = Field(default=(), description="Task ids. Default: all that no run rejected.")
