"""The recipes to try for a candidate, in order."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime

from harness.environments.cache import Environments
from harness.environments.ci import with_ci_services
from harness.environments.overrides import Override
from harness.environments.projects import Project, touched_projects
from harness.errors import SetupError
from harness.languages.base import Situation
from harness.records import Component, Recipe
from harness.states import States

RULES_VERSION = "3"
"""Raise when the rules or the contract's checks change, so that commits which did not verify are tried again."""


def rule_made(states: States, override: Override, within: Sequence[str] = ()) -> list[Recipe]:
    """For every project that the candidate touches, or those of them that meet one of the folders `within`.

    Raises SetupError if the rules can make none for a project whose tests changed.
    """
    return _for_projects(states, override, touched_projects(states, within))


def _for_projects(states: States, override: Override, projects: Sequence[Project]) -> list[Recipe]:
    candidate, store = states.candidate, states.store
    now = datetime.now(UTC).replace(microsecond=0)
    latest_tag = store.mirror.latest_tag(candidate.base_commit)
    needed: list[list[Component]] = []
    others: list[list[Component]] = []
    for project in projects:
        own = override.of(project.language.NAME, project.folder)
        situation = Situation(
            start=store.files(states.start),
            after=store.files(states.after),
            folder=project.folder,
            changed=project.changed,
            date=min(candidate.date or now, now),
            latest_tag=latest_tag,
            version=own.version or "",
        )
        try:
            guesses = list(map(own.apply, project.language.recipes(situation)))
        except SetupError:
            if project.tests_changed:
                raise
        else:
            # Second, since an export's plain commands start no servers, and most suites skip what needs one.
            if own.services is None and (served := with_ci_services(guesses[0], situation.after)).services:
                guesses.insert(1, served)
            (needed if project.tests_changed else others).append(guesses)
    # A project whose tests did not change must not cost the task by failing to build.
    return _side_by_side(needed + others) + (_side_by_side(needed) if others else [])


def _side_by_side(guesses: list[list[Component]]) -> list[Recipe]:
    ranks = range(max(map(len, guesses)))
    return [Recipe(tuple(options[min(rank, len(options) - 1)] for options in guesses)) for rank in ranks]


def plan(states: States, override: Override, environments: Environments, within: Sequence[str] = ()) -> list[Recipe]:
    """First the rules' best guess in a nearby commit's environment, then each guess as of the commit's own date.

    Call it for older commits first: a commit can only share the environment of an earlier one.
    """
    return plan_for(states, override, environments, touched_projects(states, within))


def plan_for(
    states: States, override: Override, environments: Environments, projects: Sequence[Project]
) -> list[Recipe]:
    """As `plan`, for just these projects."""
    guesses = _for_projects(states, override, projects)
    tree = states.store.files(states.after)

    def shared(recipe: Recipe) -> Recipe:
        return replace(recipe, components=tuple(environments.with_shared_date(c, tree) for c in recipe.components))

    ordered = [shared(guesses[0]), guesses[0], *map(shared, guesses[1:])]
    return [recipe for index, recipe in enumerate(ordered) if recipe not in ordered[:index]]
