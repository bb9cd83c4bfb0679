"""The recipe that the agents, or a remembered amendment, start from."""

from collections.abc import Sequence

from harness.builder.amendments import RUNNERS
from harness.environments.projects import touched_projects
from harness.records import Component, Recipe
from harness.states import States


def starting_point(states: States, recipes: Sequence[Recipe], within: Sequence[str] = ()) -> tuple[Recipe, Component]:
    """The rules' best guess and its component whose tests changed. Where they made none, a bare one."""
    project = next(each for each in touched_projects(states, within) if each.tests_changed)
    language = project.language.NAME
    bare = Component(language, "", RUNNERS[language][0], project.folder, resolved_at=states.candidate.date)
    recipe = recipes[0] if recipes else Recipe((bare,))
    return recipe, next(each for each in recipe.components if each.name == bare.name)
