"""What a named run is asked to be. Checked the same way for commands, pages and the API."""

import re
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationInfo, field_validator
from pydantic_core import PydanticCustomError

from curation.services.options import RunOptions
from curation.services.releases.options import NAME, NAME_RULE
from harness.formats.predictions import MOST_ATTEMPTS
from harness.records import printable


def _name(name: str) -> str:
    if not NAME.fullmatch(name):
        raise PydanticCustomError("name", NAME_RULE)
    return name


def _text(text: str) -> str:
    return printable(text).replace("\r\n", "\n").strip()


Name = Annotated[str, AfterValidator(_name), Field(description="Letters, digits, dots, hyphens and underscores.")]
Label = Annotated[str, Field(max_length=200), AfterValidator(lambda text: _text(text)[:200])]
Script = Annotated[str, Field(max_length=20_000), AfterValidator(_text)]
Attempts = Annotated[int, Field(ge=1, le=MOST_ATTEMPTS)]


class _Options(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class UploadRequest(_Options):
    """What is left out is taken from the run of that name if there is one, and else from the file."""

    name: Name
    release: Label = Field(default="", description="Without one, the run has the tasks that the file names.")
    model: Label = ""
    method: Literal["agent", "row"] | None = Field(default=None, description="How the patches were made.")
    attempts: Attempts | None = Field(default=None, description="At each task.")


class SolverOptions(_Options):
    model: Label = Field(default="", description="Default: PATCHMILL_MODEL.")
    agent: Script = Field(default="", description="A command. Without one, the model answers from the public row.")
    agent_install: Script = Field(default="", description="A command that installs the agent, with the network.")
    agent_env: dict[str, str] = Field(default_factory=dict, description="Variables for the agent.")
    agent_mount: tuple[Path, ...] = Field(default=(), description="Files of the host that the agent may read.")
    time_limit: float = Field(default=1800, gt=0, le=86_400, description="Seconds for one attempt.")

    @field_validator("agent_install", "agent_env", "agent_mount")
    @classmethod
    def _for_an_agent(cls, value: object, info: ValidationInfo) -> object:
        if value and not info.data.get("agent"):
            raise PydanticCustomError("agent", "It is only for an agent. Give the agent's command too")
        return value

    @field_validator("agent_env")
    @classmethod
    def _variables(cls, variables: dict[str, str]) -> dict[str, str]:
        if not all(re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII) for name in variables):
            raise PydanticCustomError("variable", "Write each as NAME=VALUE, with letters, digits and _ in the name")
        return {name: printable(value) for name, value in variables.items()}


class SolveRequest(_Options):
    name: Name
    release: Label = Field(default="", description="Without one, the run has `tasks`.")
    tasks: tuple[str, ...] = Field(default=(), description="Default: all that are verified, and not rejected.")
    attempts: Attempts = Field(default=1, description="At each task.")


class EvaluateOptions(RunOptions):
    """Of the job that makes a run's missing patches, and grades them."""

    evaluation: int
    name: str
