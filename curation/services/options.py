"""What a job is asked to do. Stored in the job's row, and checked the same way for commands, pages and the API."""

import posixpath
from datetime import datetime
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, field_validator
from pydantic_core import PydanticCustomError

SandboxChoice = Literal["auto", "native", "none"]
Repair = Literal["tests", "model", "redact", "judge"]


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


class RunOptions(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    jobs: int | None = Field(
        default=None, ge=1, le=256, description="Candidates at a time. Default: one for each core."
    )
    timeout: float = Field(default=300, gt=0, le=86_400, description="Seconds for one test run.")
    sandbox: SandboxChoice = "auto"


class ContractOptions(RunOptions):
    budget: float = Field(default=120, gt=0, le=86_400, description="A slower suite gives way to the nearest tests.")


class MineOptions(ContractOptions):
    last: int | None = Field(
        default=None, ge=1, le=10**9, description="Default: 100, unless `commits` or `since` is given."
    )
    commits: tuple[str, ...] = ()
    since: datetime | None = None
    retry: bool = False
    paths: tuple[str, ...] = Field(default=(), description="Only commits that change tests under these folders.")
    draft: Literal["tests", "model"] | None = Field(
        default=None, description="Replace statements that leak or are thin with a draft from the tests or a model."
    )

    @field_validator("paths")
    @classmethod
    def _from_the_root(cls, paths: tuple[str, ...]) -> tuple[str, ...]:
        folders = sorted(set(map(_folder, paths)))
        return () if "." in folders else tuple(folders)


class VerifyOptions(ContractOptions):
    tasks: tuple[str, ...] = Field(default=(), description="Task ids. Default: all.")


class RepairOptions(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    how: Repair = Field(description="Draft from the tests or by a model, redact the leaks, or ask the model judge.")
    tasks: tuple[str, ...] = Field(default=(), description="Task ids. Default: all that are verified.")
