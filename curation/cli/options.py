"""Options that several commands share."""

import os
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer

from harness.errors import PatchmillError
from harness.text import decoded

if TYPE_CHECKING:
    from pydantic import BaseModel

Options = TypeVar("Options", bound="BaseModel")


class Sandbox(StrEnum):
    AUTO = "auto"
    NATIVE = "native"
    DOCKER = "docker"
    NONE = "none"


DatasetOption = Annotated[
    Path | None, typer.Option(metavar="DIR", help="Take the tasks from this export, not from the home.")
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON Lines, and nothing else, on stdout.")]
SandboxOption = Annotated[
    Sandbox, typer.Option(help="Where repository code runs. With none it has all of your rights.")
]
JobsOption = Annotated[
    int | None, typer.Option(metavar="N", help="How many to run at a time.  [default: one for each core]")
]
TimeoutOption = Annotated[
    float | None, typer.Option(metavar="SECONDS", help="Time allowed for one test run.  [default: 300]")
]
BudgetOption = Annotated[
    float | None,
    typer.Option(metavar="SECONDS", help="A slower suite gives way to the nearest tests.  [default: 120]"),
]
RepoOption = Annotated[
    list[str] | None,
    typer.Option("--repo", metavar="NAME=PATH", help="Read a repository from PATH. Can be repeated."),
]
RepositoryArgument = Annotated[
    str, typer.Argument(metavar="REPO", help="A local path, a git URL, or owner/name on GitHub.")
]


def checked(model: type[Options], flags: dict[str, str] | None = None, /, **given: object) -> Options:
    """The options that were given, checked by their model. A bad value is wrong usage.

    `flags` names the flags of the fields that are called otherwise.
    """
    from pydantic import ValidationError

    try:
        return model.model_validate({name: value for name, value in given.items() if value is not None})
    except ValidationError as error:
        first = error.errors()[0]
        field = str(first["loc"][0])
        name = ({"paths": "path", "kinds": "kind"} | (flags or {})).get(field, field.replace("_", "-"))
        raise typer.BadParameter(first["msg"], param_hint=f"'--{name}'") from error


def pass_sandbox_on(sandbox: Sandbox) -> None:
    """Makes the choice hold for every queued job that this process, or a child of it, runs."""
    if sandbox != Sandbox.AUTO:
        os.environ["PATCHMILL_SANDBOX"] = sandbox.value


def read_text(path: Path) -> str:
    try:
        return decoded(path.read_bytes())
    except OSError as error:
        raise PatchmillError(f"Cannot read {path}: {error.strerror}.") from error
    except UnicodeError as error:
        raise PatchmillError(f"Cannot read {path}: it is not UTF-8 text. Save it as UTF-8.") from error


def repo_paths(values: list[str] | None) -> dict[str, str]:
    """Parses `--repo`. Django must have started."""
    from curation.services.repositories import parse_repo_options

    try:
        return parse_repo_options(values or [])
    except PatchmillError as error:
        raise typer.BadParameter(str(error), param_hint="'--repo'") from error
