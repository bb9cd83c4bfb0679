"""A task as ordinary commands for a plain clone. Each command stands alone, run from the clone's root."""

import shlex

from harness.environments import shell
from harness.git.tree import Tree
from harness.languages.registry import language_named
from harness.records import Component, Gold
from harness.runners.registry import RUNNERS
from harness.workspace import targets_by_component


def setup_commands(gold: Gold) -> list[str]:
    commands = []
    if gold.candidate.bug_patch:
        commands.append(f"printf %s {shlex.quote(gold.candidate.bug_patch.decode())} | git apply -")
    for component in gold.setup.recipe.components:
        steps, activate = _plain(gold, component)
        steps += [f"{activate} && ({step})" for step in component.build]
        commands += [_in_folder(component, step) for step in steps]
    return commands


def test_commands(gold: Gold, tree: Tree) -> list[str]:
    """They build first, as a patch may have changed what is built. With the fix, which `tree` has, they exit 0."""
    commands = []
    evidence = gold.evidence
    for component, targets in targets_by_component(gold.setup.recipe, evidence.targets, tree):
        run = RUNNERS[component.runner].plain_command(component, targets, tree, evidence)
        steps = [_plain(gold, component)[1], *(f"({step})" for step in component.build), run]
        commands.append(_in_folder(component, " && ".join(steps)))
    return commands


def _plain(gold: Gold, component: Component) -> tuple[list[str], str]:
    steps, activate = language_named(component.language).plain_commands(component, gold.setup.locks[component.name])
    return steps, " && ".join([*shell.exports(component.variables), activate])


def _in_folder(component: Component, command: str) -> str:
    return command if component.folder == "." else f"(cd {shlex.quote(component.folder)} && ({command}))"
