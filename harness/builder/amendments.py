"""What the two managers may write, and the recipe that it makes of the rules' one."""

import re
from dataclasses import replace
from typing import Annotated, Literal

from pydantic import BaseModel, Field, ValidationError

from harness.environments.overrides import Changes
from harness.errors import SetupError
from harness.records import Component, Recipe

RUNNERS = {
    "python": ("pytest",),
    "javascript": ("jest", "vitest", "mocha", "node-test"),
    "go": ("go-test",),
    "rust": ("cargo-test",),
    "java": ("maven", "gradle"),
}
"""Only those that hear from the test framework itself. The others would believe a command that a model wrote."""

# Both reach the shell that starts the tests, after the tests have been checked for edits.
_PLAIN_COMMAND = re.compile(r"(jest|vitest|mocha|node)( +[\w@./=:,*'-]+)*")
_SUBSTITUTION = re.compile(r"[`\"\\\n]|\$(?!\w|\{\w+\})")
_Text = Annotated[str, Field(max_length=2000)]
_Texts = Annotated[list[_Text], Field(max_length=30)]


class Variable(BaseModel):
    name: _Text
    value: _Text


class EnvironmentPart(BaseModel):
    version: _Text = Field(default="", description="Of the toolchain, such as 3.11. Empty keeps it.")
    system_packages: _Texts = Field(default=[], description="Debian's names.")
    install: _Texts = Field(description="Shell steps with the network. What they write in the checkout is dropped.")
    replace_install: bool = Field(default=False, description="True drops the rules' install steps.")
    build: _Texts = Field(description="Shell steps without the network, in the checkout, before the tests.")
    replace_build: bool = Field(default=False, description="True drops the rules' build steps.")
    variables: list[Variable] = Field(default=[], max_length=30)
    services: list[Literal["postgresql", "redis"]] = []


class TestPart(BaseModel):
    __test__ = False

    runner: _Text = Field(default="", description="Empty keeps it.")
    command: _Text = Field(default="", description="JavaScript only: the runner's program and options. Empty keeps it.")
    arguments: _Texts = Field(description="More arguments for the runner, one word each.")
    paths: _Texts = Field(default=[], description="Folders of the whole suite. Empty keeps them.")


class Amendment(BaseModel):
    """Partial, like a curator's override, so that it also serves commits whose dependencies differ."""

    environment: EnvironmentPart = EnvironmentPart(install=[], build=[])
    tests: TestPart = TestPart(arguments=[])

    @property
    def keeps_the_suite(self) -> bool:
        return self.tests == TestPart(arguments=[])

    def apply(self, recipe: Recipe, name: str) -> Recipe:
        """To the component of that name. Raises SetupError, in words for the manager at fault."""
        return Recipe(tuple(self._amended(each) if each.name == name else each for each in recipe.components))

    def _amended(self, component: Component) -> Component:
        environment, tests = self.environment, self.tests
        allowed = RUNNERS[component.language]
        runner = tests.runner or component.runner
        if (runner != component.runner or tests.command) and runner not in allowed:
            raise SetupError(f"The runner must be one of: {', '.join(allowed)}.")
        if tests.command and component.language != "javascript":
            raise SetupError("This runner takes no command. Give `arguments` instead.")
        if tests.command and not _PLAIN_COMMAND.fullmatch(tests.command):
            raise SetupError("The command must be the runner's program and plain options, with no shell syntax.")
        if any(_SUBSTITUTION.search(each.value) for each in environment.variables):
            raise SetupError("A variable's value may use $NAME, but no quote, backslash or command.")
        wanted: dict[str, object] = {
            "version": environment.version,
            "runner": runner,
            "command": tests.command,
            "paths": tests.paths,
            "extra_arguments": tests.arguments,
            "system_packages": [*component.system_packages, *environment.system_packages],
            "variables": {each.name: each.value for each in environment.variables},
            "services": [] if component.services else environment.services,
        }
        wanted = {key: value for key, value in wanted.items() if value}
        wanted["install" if environment.replace_install else "extra_install"] = environment.install
        wanted["build" if environment.replace_build else "extra_build"] = environment.build
        try:
            changes = Changes.model_validate(wanted)
        except ValidationError as error:
            fault = error.errors()[0]
            raise SetupError(f"The recipe's {fault['loc'][0]} is not valid: {fault['msg']}.") from error
        amended = replace(changes.apply(component), version=changes.version or component.version)
        if amended == component:
            return component
        steers_install = any(
            getattr(amended, part) != getattr(component, part) for part in ("install", "variables", "system_packages")
        )
        return replace(amended, by_model=True, anonymous=steers_install)
