"""What a job is asked to do. Stored in the job's row, and checked the same way for commands, pages and the API."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

SandboxChoice = Literal["auto", "native", "none"]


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


class VerifyOptions(ContractOptions):
    tasks: tuple[str, ...] = Field(default=(), description="Task ids. Default: all.")
