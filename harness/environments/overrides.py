"""A curator's changes to the recipes that the rules make. Written as TOML; see docs/environments.md."""

import re
import tomllib
from dataclasses import asdict, replace
from typing import Annotated

import tomli_w
from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from harness.environments.services import KNOWN
from harness.errors import PatchmillError
from harness.host_packages import DEBIAN_NAME
from harness.records import Component, Recipe, Service
from harness.runners.registry import RUNNERS

_Text = Annotated[str, Field(pattern=r"^[^\x00]*$")]
_Words = tuple[_Text, ...]
_Version = Annotated[str, Field(pattern=r"^\d+(\.\d+)*$")]
_LISTS = ("install", "constraints", "build", "arguments", "paths")
_SHAPES = {
    "version": 'text in quotes, such as "3.12" or "22"',
    "variables": 'a table of NAME = "value", and come last',
    "tools": 'a table of versions, such as { gradle = "8.10" }',
    "services": f'a list of names ({", ".join(KNOWN)}) or of tables with "name", "start" and "ready"',
    "system_packages": 'a list of Debian packages, such as ["libpq-dev"]',
    "components": 'tables such as [components."web"], with the same keys as a recipe',
    **dict.fromkeys(("runner", "command", "report"), "text in quotes"),
}


class _Service(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    name: _Text
    start: Annotated[_Text, Field(min_length=1)]
    ready: Annotated[_Text, Field(min_length=1)]


class Changes(BaseModel):
    """Partial, so that one override serves commits whose dependencies differ."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    version: _Version | None = None
    runner: _Text | None = None
    command: _Text | None = None
    report: _Text | None = None
    install: _Words | None = None
    constraints: _Words | None = None
    build: _Words | None = None
    arguments: _Words | None = None
    paths: _Words | None = None
    services: tuple[_Text | _Service, ...] | None = None
    system_packages: tuple[Annotated[str, Field(pattern=f"^{DEBIAN_NAME}$")], ...] | None = None
    tools: dict[_Text, _Version] = {}
    variables: dict[Annotated[str, Field(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")], _Text] = {}
    extra_install: _Words = ()
    extra_build: _Words = ()
    extra_arguments: _Words = ()

    def apply(self, component: Component) -> Component:
        given = {name: getattr(self, name) for name in (*_LISTS, "system_packages", "runner", "command", "report")}
        if self.command and not self.runner:
            given["runner"] = "exit-code" if not self.report else "junit" if self.report.endswith(".xml") else "tap"
        if given["runner"] not in (None, component.runner):
            component = replace(component, arguments=(), paths=(), command="", report="")  # They were for the other.
        if self.services is not None:
            given["services"] = tuple(Service(s) if isinstance(s, str) else Service(**dict(s)) for s in self.services)
        component = replace(component, **{name: value for name, value in given.items() if value is not None})
        return replace(
            component,
            install=component.install + self.extra_install,
            build=component.build + self.extra_build,
            arguments=component.arguments + self.extra_arguments,
            variables={**component.variables, **self.variables},
            tools={**component.tools, **self.tools},
        )


class Override(Changes):
    quarantine: _Words = ()
    components: dict[str, Changes] = {}
    """By language, by folder, or by both as `language:folder`. The last is the most specific."""

    @field_validator("components")
    @classmethod
    def _with_plain_folders(cls, components: dict[str, Changes]) -> dict[str, Changes]:
        return {re.sub(r"(^|:)\./(?=.)|/+$", r"\1", key): changes for key, changes in components.items()}

    def of(self, language: str, folder: str) -> Changes:
        merged = self.model_dump(exclude_unset=True, exclude={"quarantine", "components"})
        for key in (language, folder, f"{language}:{folder}"):
            for name, value in self.components.get(key, Changes()).model_dump(exclude_unset=True).items():
                merged[name] = merged.get(name, {}) | value if isinstance(value, dict) else value
        return Changes.model_validate(merged)


def parse_override(text: str) -> Override:
    """Raises PatchmillError, naming the key or line at fault."""
    example = 'For example: extra_build = ["bash scripts/generate.sh"]'
    try:
        override = Override.model_validate(tomllib.loads(text.removeprefix("\ufeff")))
    except tomllib.TOMLDecodeError as error:
        raise PatchmillError(f"The recipe is not valid TOML: {error}. {example}") from error
    except ValidationError as error:
        fault = error.errors()[0]
        place = fault["loc"]
        nested = place[0] == "components" and len(place) > 2
        key, keys = (str(place[2]), Changes.model_fields) if nested else (str(place[0]), Override.model_fields)
        if key not in keys:
            message = f"A recipe has no key {key!r}. The keys are: {', '.join(keys)}."
        else:
            message = f"The recipe's {key!r} must be {_SHAPES.get(key, f'a list of strings. {example}')}."
        raise PatchmillError(message) from error
    for changes in (override, *override.components.values()):
        _check(changes)
    return override


def _check(changes: Changes) -> None:
    if misplaced := next((name for name in changes.variables if name in Override.model_fields), None):
        raise PatchmillError(f"{misplaced!r} comes after [variables], which makes it a variable. Move it above.")
    if changes.runner is not None and changes.runner not in RUNNERS:
        raise PatchmillError(f"There is no runner called {changes.runner!r}. Choose from: {', '.join(RUNNERS)}.")
    if changes.runner in ("junit", "exit-code") and not changes.command:
        raise PatchmillError(f'The runner {changes.runner!r} needs a command, such as command = "make test".')
    if changes.report and not (changes.command or changes.runner):
        raise PatchmillError("The recipe has a 'report' but no 'command' to write it, such as command = 'make test'.")
    if changes.runner == "junit" and not changes.report:
        raise PatchmillError("The runner 'junit' needs to know where the XML goes, such as report = 'out/*.xml'.")
    if unknown := next((s for s in changes.services or () if isinstance(s, str) and s not in KNOWN), None):
        raise PatchmillError(f"The service {unknown!r} is not known. The recipe's 'services' is {_SHAPES['services']}.")


def describe(recipe: Recipe) -> str:
    """TOML that can be pasted into an override."""
    parts = []
    for component in recipe.components:
        date = f"as of {component.resolved_at:%Y-%m-%d}" if component.resolved_at else "at their newest"
        date = "as the project's files fix them" if component.pinned else date
        optional = {
            "command": component.command,
            "report": component.report,
            "services": [asdict(service) if service.start else service.name for service in component.services],
            "system_packages": list(component.system_packages),
            "tools": dict(component.tools),
        }
        values = {
            "version": component.version,
            "runner": component.runner,
            **{name: list(getattr(component, name)) for name in _LISTS},
            **{name: value for name, value in optional.items() if value},
            "variables": dict(component.variables),
        }
        parts.append(
            f"# {component.language} in {component.folder!r}; dependencies {date}\n"
            + tomli_w.dumps({"components": {component.name: values}} if len(recipe.components) > 1 else values)
        )
    return "\n".join(parts)
