"""The recipes to try for a candidate, in order."""

from dataclasses import replace
from datetime import UTC, datetime

from harness.environments.cache import Environments
from harness.environments.overrides import Override
from harness.languages.base import Situation
from harness.records import Recipe
from harness.states import States

RULES_VERSION = "1"
"""Raise when the rules or the contract's checks change, so that commits which did not verify are tried again."""


def rule_made(states: States, override: Override) -> list[Recipe]:
    """Raises SetupError if the rules can make none."""
    candidate = states.candidate
    now = datetime.now(UTC).replace(microsecond=0)
    situation = Situation(
        start=states.store.files(states.start),
        after=states.store.files(states.after),
        changed_tests=states.changed_tests or tuple(states.test_roles),
        date=min(candidate.date or now, now),
        latest_tag=states.store.mirror.latest_tag(candidate.base_commit),
        version=override.version or "",
    )
    return [Recipe(tuple(map(override.apply, parts))) for parts in states.language.recipes(situation)]


def plan(states: States, override: Override, environments: Environments) -> list[Recipe]:
    """First the rules' best guess in a nearby commit's environment, then each guess as of the commit's own date.

    Call it for older commits first: a commit can only share the environment of an earlier one.
    """
    guesses = rule_made(states, override)
    tree = states.store.files(states.after)

    def shared(recipe: Recipe) -> Recipe:
        return replace(recipe, components=tuple(environments.with_shared_date(c, tree) for c in recipe.components))

    ordered = [shared(guesses[0]), guesses[0], *map(shared, guesses[1:])]
    return [recipe for index, recipe in enumerate(ordered) if recipe not in ordered[:index]]
