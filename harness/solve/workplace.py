"""The starting state as an agent gets it: built, in a repository of its own, with a command that runs its tests."""

import shlex
from dataclasses import replace
from pathlib import Path

from harness.components import files_by_component
from harness.environments import services, shell
from harness.environments.cache import SETUP_LIMITS, setup_failure
from harness.git.snapshot import write_repository
from harness.git.tree import Tree
from harness.languages.base import Role
from harness.languages.layout import Layout
from harness.languages.registry import language_named
from harness.locking import remove_tree
from harness.records import Component, Evidence, Gold, Recipe
from harness.runners.base import file_of
from harness.runners.registry import RUNNERS
from harness.sandbox.base import Mount
from harness.solve.changes import Baseline
from harness.solve.environment import environment_for
from harness.solve.recipe import without_files
from harness.space import require_space
from harness.states import States
from harness.workspace import Site, Workspace

_GIT_IDENTITY = "[user]\n\tname = agent\n\temail = agent@localhost\n"


class Workplace:
    """Raises SetupError if the environment cannot be had. A build that fails may be the bug, and is only noted."""

    def __init__(self, site: Site, states: States, gold: Gold) -> None:
        self._site, self._states, setup = site, states, gold.setup
        self._hopeless = _failing_either_way(gold.evidence, states)
        components = setup.recipe.components
        built = {each.name: environment_for(site, states, each, setup.locks[each.name]) for each in components}
        unbuilt = Recipe(tuple(replace(each, build=()) for each in components))
        self._workspace = Workspace(site, states.store, states.start, unbuilt, built)
        self.testbed = self._workspace.folder / "testbed"
        self.notes: list[str] = []
        added = states.roles([each.path for each in states.store.changes(states.start, states.after) if not each.old])
        self._components = [without_files(each, added) for each in components]
        for component, told in zip(unbuilt.components, self._components, strict=True):
            self._build(component, language_named(told.language).scripts(told, None).build)
        self._mounts = self._side_by_side()
        folders = [each.folder for each in components]
        self.baseline = Baseline(states.store, states.start, self.testbed, folders, self.seeds)
        self._add_repository()

    @property
    def environments(self) -> list[Path]:
        return [each.folder / "files" for each in self._workspace.environments.values()]

    @property
    def seeds(self) -> tuple[Path, ...]:
        """What the installs left for the workspace, such as node_modules."""
        folders = (each / "workspace" for each in self.environments)
        return tuple(each for each in folders if each.is_dir() and not each.is_symlink())

    @property
    def mounts(self) -> list[Mount]:
        return list({mount.target: mount for mounts in self._mounts for mount in mounts.values()}.values())

    def entry(self) -> str:
        """Bash that starts the services, and ends in the first component's environment at the workspace's root."""
        started: set[str] = set()
        lines = []
        for number, component in reversed(list(enumerate(self._components))):
            lines += [self._enter(number), language_named(component.language).scripts(component, None).by_hand]
            wanted = [service for service in component.services if service.name not in started]
            started.update(service.name for service in wanted)
            lines.append(services.start(wanted, f"service-{number}"))
        # Go, without modules, works only by way of a link to the workspace.
        return "".join(lines) + '[[ $PWD -ef $PATCHMILL_WORKSPACE ]] || cd "$PATCHMILL_WORKSPACE"\n'

    def test_script(self) -> str:
        """Builds and runs the suite that the starting state has."""
        files = self._workspace.files
        recipe = Recipe(tuple(self._components))
        tests = {each.name: own for each, own in files_by_component(recipe, _test_files(files, recipe), files)}
        parts = ["#!/bin/bash\nstatus=0\n"]
        for number, component in enumerate(self._components):
            scripts = language_named(component.language).scripts(component, None)
            present = Evidence(pass_to_pass=tuple(tests[component.name]), still_failing=self._hopeless)
            run = RUNNERS[component.runner].plain_command(component, (), files, present)
            build = f"(\n{scripts.build}\n) || exit\n" * bool(component.build)
            parts.append(f"(\n{self._enter(number)}{build}{scripts.by_hand}{shell.steps([run])}) || status=$?\n")
        return "".join([*parts, "exit $status\n"])

    def _build(self, component: Component, script: str) -> None:
        """Activation runs even if there is nothing to build, as it may write to the workspace."""
        # The fix may be what adds the folder.
        if (folder := self.testbed / component.folder).resolve().is_relative_to(self.testbed.resolve()):
            folder.mkdir(parents=True, exist_ok=True)
        finished = self._workspace.execute(component, script, SETUP_LIMITS, building=True)
        if finished.exit_code or finished.exceeded:
            require_space(self.testbed)
            failure = setup_failure("build", finished, finished.output)
            if finished.exceeded:
                raise failure
            self.notes.append(f"The starting state of {component.name} does not build.")

    def _side_by_side(self) -> list[dict[str, Mount]]:
        """Each component's mounts. Where two want one place, the first has it."""
        environments = self._site.environments
        places: dict[str, Path] = {}
        result = []
        for number, component in enumerate(self._workspace.recipe.components):
            mounts = self._workspace.mounts(component, building=True)
            mounts |= services.mounts(component.services, environments.toolchains, environments.stop)
            if self._site.sandbox.overlays:
                mounts["PATCHMILL_WORKSPACE"] = replace(mounts["PATCHMILL_WORKSPACE"], beneath=self.seeds)
            for name, mount in mounts.items():
                if places.setdefault(mount.target, mount.source) != mount.source:
                    mounts[name] = replace(mount, target=f"{mount.target}-{number}")
            result.append(mounts)
        return result

    def _enter(self, number: int) -> str:
        component = self._components[number]
        lines = [
            *(f"export {name}={shlex.quote(mount.target)}" for name, mount in self._mounts[number].items()),
            self._workspace.environments[component.name].toolchain.prelude,
            f'cd "$PATCHMILL_WORKSPACE"/{shlex.quote(component.folder)} || exit',
            *shell.exports(component.variables),
            language_named(component.language).scripts(component, None).activate,
        ]
        return "\n".join([*lines, ""])

    def _add_repository(self) -> None:
        store, target = self._states.store, self.testbed / ".git"
        (folder := store.new_path("repository")).mkdir()
        write_repository(store, self._states.start, folder)
        (folder / ".git/info").mkdir(exist_ok=True)
        (folder / ".git/info/exclude").write_bytes(self.baseline.exclusions())
        with (folder / ".git/config").open("a") as settings:
            settings.write(_GIT_IDENTITY)
        # A build step may have made one.
        if target.is_symlink() or target.is_file():
            target.unlink()
        remove_tree(target)
        (folder / ".git").rename(target)
        remove_tree(folder)


def _test_files(files: Tree, recipe: Recipe) -> list[str]:
    roles = Layout(files, language_named(recipe.components[0].language)).roles(files)
    return [path for path, role in roles.items() if role is Role.TEST]


def _failing_either_way(evidence: Evidence, states: States) -> tuple[str, ...]:
    """Such a test may end the whole run. Naming one of a changed file would point at the hidden tests."""
    unchanged = set(states.store.files(states.start)).difference(
        each.path for each in states.store.changes(states.start, states.after)
    )
    return tuple(test for test in evidence.still_failing if "::" in test and file_of(test) in unchanged)
