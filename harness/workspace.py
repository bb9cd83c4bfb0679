"""One state of a repository, built once, from which each test run gets a fresh copy."""

import threading
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path

from harness.components import run_components
from harness.environments import services
from harness.environments.cache import SETUP_LIMITS, Environment, Environments, command_in, setup_failure
from harness.errors import SetupError
from harness.git.mirror import Mirror
from harness.git.store import Store
from harness.languages.registry import language_named
from harness.locking import read_left, remove_tree
from harness.protection import protect_tests
from harness.records import Component, Problem, Reason, Recipe, Run, Side, printable
from harness.runners.base import Execute, Execution, Report, file_of
from harness.runners.registry import RUNNERS
from harness.sandbox.base import Finished, Limits, Mount, Sandbox
from harness.sandbox.copies import copy_beneath
from harness.sandbox.unconfined import Unconfined
from harness.space import distrust_if_full, require_space

_LARGEST_REPORT = 256 << 20


@dataclass(frozen=True)
class Site:
    """Where one repository's candidates are built and run."""

    mirror: Mirror
    environments: Environments
    scratch: Path
    slow_suites: Counter[tuple[str, ...]] = field(default_factory=Counter)
    """How often the whole suite of these components has gone over the budget."""
    dated_tests: dict[tuple[str, ...], set[str]] = field(default_factory=dict)
    """For each list of one file's test ids that has been checked: those that depend on the date."""

    @property
    def sandbox(self) -> Sandbox:
        return self.environments.sandbox

    @property
    def stop(self) -> threading.Event:
        return self.environments.stop


class Workspace:
    """Checks out `tree` and runs the build steps. Raises SetupError if they fail."""

    def __init__(
        self, site: Site, store: Store, tree: str, recipe: Recipe, environments: Mapping[str, Environment]
    ) -> None:
        if site.sandbox.name == Unconfined.name and any(component.services for component in recipe.components):
            # On the host's loopback, the tests could reach the user's own database, and parallel runs each other's.
            raise SetupError("The recipe's services need a loopback of their own. Run without `--sandbox none`.")
        self.site, self.recipe, self.environments = site, recipe, environments
        self.files = store.files(tree)
        self.folder = store.new_path("workspace")
        self.log = b""
        self.cpu_seconds = 0.0
        checkout = store.checkout(tree, self.folder / "testbed")
        for component in recipe.components:
            for kind in ("built", "build-cache"):
                self._own(kind, component).mkdir()
            if not site.sandbox.overlays:
                self._copy_seeds(component)
        for component in recipe.components:
            if component.build:
                self._build(component)
        if any(component.build for component in recipe.components):
            seeds = [seed for component in recipe.components for seed in self._seeds("workspace", component)]
            self.log += protect_tests(checkout, self.files, recipe, seeds)

    def _seeds(self, kind: str, component: Component) -> tuple[Path, ...]:
        """What the install steps left for this folder. They could have put a link to the host in its place."""
        seed = self.environments[component.name].folder / "files" / kind
        return (seed,) if seed.is_dir() and not seed.is_symlink() else ()

    def _copy_seeds(self, component: Component) -> None:
        for kind, folder in (
            ("workspace", self.folder / "testbed"),
            ("build-cache", self._own("build-cache", component)),
        ):
            for seed in self._seeds(kind, component):
                copy_beneath(seed, folder)

    def build_cache(self, component: Component) -> Path:
        """What its build and runs have written to $PATCHMILL_BUILD_CACHE. Follow no link in it."""
        return self._own("build-cache", component)

    def _own(self, kind: str, component: Component) -> Path:
        return self.folder / f"{kind}-{self.recipe.components.index(component)}"

    def _build(self, component: Component) -> None:
        script = language_named(component.language).scripts(component, None).build
        finished = self.execute(component, script, SETUP_LIMITS, building=True)
        self.log += finished.output
        self.cpu_seconds += finished.cpu_seconds
        if finished.exit_code or finished.exceeded:
            require_space(self.folder)
            raise setup_failure("build", finished, finished.output)

    def mounts(self, component: Component, *, building: bool = False) -> dict[str, Mount]:
        """By the variable through which scripts find each. Only what is written while `building` is kept."""

        def beneath(kind: str) -> tuple[Path, ...]:
            return self._seeds(kind, component) if self.site.sandbox.overlays else ()

        testbed, cache = self.folder / "testbed", self._own("build-cache", component)
        return self.environments[component.name].mounts | {
            "PATCHMILL_WORKSPACE": Mount(
                testbed, "/testbed", "write" if building else "throwaway", beneath("workspace")
            ),
            "PATCHMILL_BUILT": Mount(self._own("built", component), "/built", "write" if building else "read"),
            "PATCHMILL_BUILD_CACHE": Mount(cache, "/build-cache", "write", beneath("build-cache")),
        }

    def execute(
        self,
        component: Component,
        script: str,
        limits: Limits,
        *,
        building: bool = False,
        report: Path | None = None,
    ) -> Finished:
        environment, mounts = self.environments[component.name], self.mounts(component, building=building)
        prelude = language_named(component.language).scripts(component, None).activate
        if report:
            mounts["PATCHMILL_REPORT"] = Mount(report, "/report", "write")
            if not environment.toolchain.image:
                mounts |= services.mounts(component.services, self.site.environments.toolchains, self.site.stop)
            prelude += services.start(component.services)
        script = prelude + script
        command = command_in(self.site.sandbox, component, mounts, script, limits, environment.toolchain)
        return self.site.sandbox.run(command, self.site.stop)

    def run(self, side: Side, targets: Sequence[str], seconds: float, *, early: bool = False) -> Run:
        """Runs these test files, or with none the whole suite, within `seconds` in all."""
        session = _Session(self, Limits(seconds))
        whole = run_components(self.recipe, targets, self.files, session.enter, early=early)
        timed_out = whole.problem is not None and whole.problem.reason is Reason.TIMEOUT
        return Run(
            side=side,
            results=whole.results,
            load_errors=whole.load_errors,
            problem=whole.problem,
            early=early,
            stalled=timed_out and whole.finished_seconds < seconds / 2,
            log=b"".join(each.output for each in session.finished),
            seconds=sum(each.seconds for each in session.finished),
            cpu_seconds=sum(each.cpu_seconds for each in session.finished),
        )

    def run_one(self, component: Component, start: Callable[[Execute], Report], seconds: float) -> Run:
        """A run of one component that the caller starts in a way of its own. It is no part of the contract."""
        session = _Session(self, Limits(seconds))
        session.component = component
        report = start(session.execute)
        log, took = b"".join(each.output for each in session.finished), sum(each.seconds for each in session.finished)
        return Run("candidate", report.results, report.load_errors, report.problem, log=log, seconds=took)

    def dated_tests(self, tests: Sequence[str], seconds: float) -> set[str]:
        """Most files have the same ids from one commit to the next, and are checked once."""
        known = self.site.dated_tests
        by_file = [tuple(ids) for _, ids in groupby(sorted(tests), file_of)]
        unchecked = [test for ids in by_file if ids not in known for test in ids]
        session = _Session(self, Limits(seconds))
        dated = set()
        for component in self.recipe.components:
            session.component = component
            suffixes = tuple(language_named(component.language).SUFFIXES)
            own = [test for test in unchecked if file_of(test).endswith(suffixes)]
            dated |= RUNNERS[component.runner].dated_tests(component, own, self.files, session.execute)
        return {test for ids in by_file for test in known.setdefault(ids, dated.intersection(ids))}


@dataclass
class _Session:
    """The commands of one run, which share its time limit."""

    workspace: Workspace
    limits: Limits
    component: Component = field(init=False)
    finished: list[Finished] = field(default_factory=list)

    def enter(self, component: Component) -> Execute:
        self.component = component
        return self.execute

    def execute(self, script: str, files: Mapping[str, bytes]) -> Execution:
        folder = self.workspace.folder / "report"
        folder.mkdir()
        for name, content in files.items():
            (folder / name).write_bytes(content)
        left = Limits(self.limits.seconds - sum(each.seconds for each in self.finished))
        finished = self.workspace.execute(self.component, script, left, report=folder)
        self.finished.append(finished)
        report = read_left(folder / "report", _LARGEST_REPORT)
        remove_tree(folder)
        distrust_if_full(self.workspace.folder)
        problem = None
        if finished.exceeded:
            reason = Reason.TIMEOUT if finished.exceeded == "time" else Reason.NO_RESULTS
            problem = Problem(reason, f"The tests went over {self.limits.describe(finished.exceeded)}.")
        elif self.component.services and (why := services.failed_to_start(finished)):
            problem = Problem(Reason.ENVIRONMENT, printable(why))
        return Execution(finished.exit_code, finished.output, report, problem)
