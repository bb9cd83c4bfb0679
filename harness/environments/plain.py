"""A task as ordinary commands for a plain clone. Each command stands alone, run from the clone's root."""

import shlex

from harness.components import files_by_component, targets_by_component
from harness.environments import shell
from harness.git.tree import Tree
from harness.languages.registry import language_named
from harness.records import Component, Gold, Setup
from harness.runners.base import file_of
from harness.runners.registry import RUNNERS


def setup_commands(gold: Gold) -> list[str]:
    commands = []
    if gold.candidate.bug_patch:
        commands.append(f"printf %s {shlex.quote(gold.candidate.bug_patch.decode())} | git apply -")
    for component in gold.setup.recipe.components:
        commands += install_commands(gold.setup, component)
    return commands


def install_commands(setup: Setup, component: Component) -> list[str]:
    """The install from the lock, then the build."""
    steps, activate = _plain(setup, component)
    steps += [f"{activate} && ({step})" for step in component.build]
    return [_in_folder(component, step) for step in steps]


def test_commands(gold: Gold, tree: Tree) -> list[str]:
    """They build first, as a patch may have changed what is built. With the fix, which `tree` has, they exit 0."""
    commands = []
    evidence, idle = gold.evidence, _without_listed_tests(gold, tree)
    for component, targets in targets_by_component(gold.setup.recipe, evidence.targets, tree):
        if component.name in idle:
            continue
        run = RUNNERS[component.runner].plain_command(component, targets, tree, evidence)
        steps = [_plain(gold.setup, component)[1], *(f"({step})" for step in component.build), run]
        commands.append(_in_folder(component, " && ".join(steps)))
    return commands


def _without_listed_tests(gold: Gold, tree: Tree) -> set[str]:
    """With nothing to select, a runner would run all of such a component's tests, which may fail with the fix too."""
    files = set(map(file_of, gold.evidence.fail_to_pass + gold.evidence.pass_to_pass))
    owned = {component.name: own for component, own in files_by_component(gold.setup.recipe, files, tree)}
    if sum(map(len, owned.values())) < len(files):
        return set()  # Some ids do not say whose they are.
    return {name for name, own in owned.items() if not own}


def _plain(setup: Setup, component: Component) -> tuple[list[str], str]:
    steps, activate = language_named(component.language).plain_commands(component, setup.locks[component.name])
    return steps, " && ".join([*shell.exports(component.variables), activate])


def _in_folder(component: Component, command: str) -> str:
    return command if component.folder == "." else f"(cd {shlex.quote(component.folder)} && ({command}))"
