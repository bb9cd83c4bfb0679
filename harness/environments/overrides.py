"""A curator's changes to the recipes that the rules make. Written as TOML; see docs/environments.md."""

import tomllib
from dataclasses import replace
from typing import Annotated

import tomli_w
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from harness.errors import PatchmillError
from harness.records import Component, Recipe

_Text = Annotated[str, Field(pattern=r"^[^\x00]*$")]
_Words = tuple[_Text, ...]
_REPLACEABLE = ("install", "constraints", "build", "arguments", "paths")


class Override(BaseModel):
    """Partial, so that one override serves commits whose dependencies differ."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    version: Annotated[str, Field(pattern=r"^\d+\.\d+$")] | None = None
    install: _Words | None = None
    constraints: _Words | None = None
    build: _Words | None = None
    arguments: _Words | None = None
    paths: _Words | None = None
    variables: dict[Annotated[str, Field(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")], _Text] = {}
    extra_install: _Words = ()
    extra_build: _Words = ()
    extra_arguments: _Words = ()
    quarantine: _Words = ()

    def apply(self, component: Component) -> Component:
        given = {name: value for name in _REPLACEABLE if (value := getattr(self, name)) is not None}
        component = replace(component, **given)
        return replace(
            component,
            install=component.install + self.extra_install,
            build=component.build + self.extra_build,
            arguments=component.arguments + self.extra_arguments,
            variables={**component.variables, **self.variables},
        )


def parse_override(text: str) -> Override:
    """Raises PatchmillError, naming the key or line at fault."""
    example = 'For example: extra_build = ["bash scripts/generate.sh"]'
    try:
        override = Override.model_validate(tomllib.loads(text.removeprefix("\ufeff")))
    except tomllib.TOMLDecodeError as error:
        raise PatchmillError(f"The recipe is not valid TOML: {error}. {example}") from error
    except ValidationError as error:
        fault = error.errors()[0]
        key = str(fault["loc"][0])
        if fault["type"] == "extra_forbidden":
            message = f"A recipe has no key {key!r}. The keys are: {', '.join(Override.model_fields)}."
        else:
            shapes = {
                "version": 'text in quotes, such as "3.12"',
                "variables": 'a table of NAME = "value", and come last',
            }
            message = f"The recipe's {key!r} must be {shapes.get(key, 'a list of strings')}. {example}"
        raise PatchmillError(message) from error
    if misplaced := next((name for name in override.variables if name in Override.model_fields), None):
        raise PatchmillError(f"{misplaced!r} comes after [variables], which makes it a variable. Move it above.")
    return override


def describe(recipe: Recipe) -> str:
    """TOML that can be pasted into an override."""
    parts = []
    for component in recipe.components:
        date = f"as of {component.resolved_at:%Y-%m-%d}" if component.resolved_at else "at their newest"
        values = {"version": component.version} | {name: list(getattr(component, name)) for name in _REPLACEABLE}
        parts.append(
            f"# {component.language} in {component.folder!r}, run by {component.runner}; dependencies {date}\n"
            + tomli_w.dumps(values | {"variables": dict(component.variables)})
        )
    return "\n".join(parts)
