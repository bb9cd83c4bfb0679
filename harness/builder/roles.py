"""The four roles: what each is told, and what it answers. None sees the statement or the fix's patch."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Protocol

from pydantic import BaseModel, Field

from harness.builder import tools
from harness.builder.amendments import RUNNERS, Amendment, EnvironmentPart, TestPart
from harness.builder.records import Role, Round
from harness.environments.anonymous import SECRET_NAME
from harness.environments.overrides import describe
from harness.git.tree import Tree
from harness.llm.answers import Answer
from harness.llm.client import quoted
from harness.records import Component, Recipe

_MOST_STEPS = 6
_MOST_LOOKS = 5
_LONGEST_LOOK = 8000
_LONGEST_NOTES = 32_000

_SETTING = (
    "A team is getting one commit of a repository ready to run its own tests in a sandbox. A recipe says how. "
    "Its install steps run once, with the network; `pip` and `npm` install into the environment. Its build steps run "
    "in the checkout before the tests, without the network. Tests have no network either. Nothing runs as root, so "
    "there is no apt or sudo. The harness starts the test runner and reads its results by itself. "
)
_EXPLORER = _SETTING + (
    "You are the explorer. Find out what the tests need: toolchain version, dependencies, generated files, variables, "
    "servers, and how they are started. Guides for contributors and CI files usually say. Your tools are `list` (a "
    "folder), `find` (part of a file's name), `search` (plain text in files) and `read` (a file). Ask for up to "
    f"{_MOST_LOOKS} looks at a time. When you know enough, ask for none, and write a summary with exact commands."
)
_ENVIRONMENT_MANAGER = _SETTING + (
    "You are the environment manager. Say what must be added to the recipe made by rules. Your answer replaces your "
    "last one, so repeat what should stay. Change as little as you can. Never edit the project's source or tests, "
    "never install a published copy of the project, and never run tests in a step."
)
_TEST_MANAGER = _SETTING + (
    "You are the test manager. Say what the test runner needs beyond the recipe made by rules; often that is nothing. "
    "Your answer replaces your last one. The whole suite must run: never leave out or select tests to get a pass."
)
_ANALYST = _SETTING + (
    "You are the analyst. The recipe was tried for real, and the result is below. Tests that the commit adds are "
    "meant to fail before its fix and to pass with it. Find the first cause of the trouble, and write guidance only "
    "for those who must act: the explorer if a fact is missing, the environment manager for dependencies, build "
    "steps, variables and servers, the test manager for the runner. Leave all empty if no recipe could help."
)


class Ask(Protocol):
    def __call__(self, role: Role, instructions: str, prompt: str, shape: type[Answer]) -> Answer | None:
        """None if the model gave no usable answer."""


class Look(BaseModel):
    tool: tools.Tool
    argument: str = Field(max_length=300)


class Exploration(BaseModel):
    looks: list[Look]
    summary: str = ""


class Guidance(BaseModel):
    cause: str
    explorer: str = ""
    environment_manager: str = ""
    test_manager: str = ""


@dataclass
class Team:
    ask: Ask
    tree: Tree
    """With the commit's tests, and without its fix."""
    component: Component
    changed_tests: tuple[str, ...]
    failure: str
    """How the rules' recipe ended, if it was tried."""
    reference: Recipe | None
    summary: str = ""
    amendment: Amendment = field(default_factory=Amendment)

    def explore(self, guidance: str) -> None:
        notes = [quoted("root folder", tools.use("list", ".", self.tree), _LONGEST_LOOK)]
        for step in range(1, _MOST_STEPS + 1):
            while len(notes) > 1 and sum(map(len, notes)) > _LONGEST_NOTES:
                del notes[0]
            last = "This is your last turn: write the summary now.\n" * (step == _MOST_STEPS)
            found = self.ask("explorer", _EXPLORER, self._situation(guidance) + "".join(notes) + last, Exploration)
            if found is None:
                return
            self.summary = found.summary or self.summary
            if not found.looks:
                return
            for look in found.looks[:_MOST_LOOKS]:
                seen = tools.use(look.tool, look.argument, self.tree)
                notes.append(quoted(look.tool, f"{look.argument}:\n{seen}", _LONGEST_LOOK))

    def write_environment(self, guidance: str) -> None:
        prompt = self._for_a_manager(guidance, self.amendment.environment)
        if part := self.ask("environment manager", _ENVIRONMENT_MANAGER, prompt, EnvironmentPart):
            self.amendment = self.amendment.model_copy(update={"environment": part})

    def write_tests(self, guidance: str) -> None:
        prompt = self._for_a_manager(guidance, self.amendment.tests)
        prompt += quoted("environment manager's answer", self.amendment.environment.model_dump_json(), 6000)
        prompt += f"The runners are: {', '.join(RUNNERS[self.component.language])}.\n"
        if part := self.ask("test manager", _TEST_MANAGER, prompt, TestPart):
            self.amendment = self.amendment.model_copy(update={"tests": part})

    def analyse(self, tried: Round) -> Guidance | None:
        prompt = self._situation("") + self._recipe() + quoted("additions", self.amendment.model_dump_json(), 8000)
        prompt += quoted("result", f"{tried.outcome}: {tried.detail}", 2000) + quoted("log", tried.log, 20_000)
        return self.ask("analyst", _ANALYST, prompt, Guidance)

    def who_must_act(self, guidance: Guidance) -> list[Callable[[], None]]:
        """New facts are of no use unless a manager gets them."""
        both = guidance.explorer and not (guidance.environment_manager or guidance.test_manager)
        orders = (
            (self.explore, guidance.explorer),
            (self.write_environment, guidance.environment_manager or (guidance.cause if both else "")),
            (self.write_tests, guidance.test_manager or (guidance.cause if both else "")),
        )
        return [partial(act, words) for act, words in orders if words.strip()]

    def _situation(self, guidance: str) -> str:
        facts = f"language: {self.component.language}\nfolder: {self.component.folder}\nchanged tests:\n"
        parts = (
            ("project", facts + "\n".join(self.changed_tests), 2000),
            ("failure of the recipe made by rules", self.failure, 5000),
            ("explorer's summary", self.summary, 6000),
            ("analyst's guidance", guidance, 3000),
        )
        return "".join(quoted(*part) for part in parts if part[1])

    def _recipe(self) -> str:
        return quoted("recipe made by rules", _brief(Recipe((self.component,))), 5000)

    def _for_a_manager(self, guidance: str, last: BaseModel) -> str:
        nearby = quoted("recipe that worked on a nearby commit", _brief(self.reference), 5000) if self.reference else ""
        return self._situation(guidance) + self._recipe() + nearby + quoted("last answer", last.model_dump_json(), 6000)


def _brief(recipe: Recipe) -> str:
    """A lock file's pins would crowd out the rest, and an override can hold a secret."""

    def shown(component: Component) -> Component:
        variables = {name: "****" if SECRET_NAME.search(name) else value for name, value in component.variables.items()}
        return replace(component, constraints=(), variables=variables)

    return describe(Recipe(tuple(map(shown, recipe.components))))
