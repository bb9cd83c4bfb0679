"""One project's tests on the untouched commit: what every bug in that project is measured against."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from queue import Empty, SimpleQueue

from harness.components import selects_files
from harness.environments.cache import Environment
from harness.errors import SetupError
from harness.git.store import open_store
from harness.reach.measure import MOST_GROUPS, Reach, measure_reach
from harness.records import Candidate, Reason, Recipe, Run, Status
from harness.runners.base import last_words
from harness.states import States
from harness.verify.excluded import editable_tests
from harness.verify.trial import Terms
from harness.workspace import Site, Workspace

# Under so many seconds, a run is mostly the start of its tools, however few tests it has.
_START_UP = 1
_JVM_START_UP = 30


@dataclass
class Suite:
    site: Site
    commit: str
    recipe: Recipe
    environments: Mapping[str, Environment]
    terms: Terms
    baseline: Run
    passing: frozenset[str]
    """The tests that could catch a bug."""
    held: ExitStack
    reach: Reach = field(default_factory=Reach)
    _idle: SimpleQueue[Workspace] = field(default_factory=SimpleQueue)

    @property
    def selects_files(self) -> bool:
        return selects_files(self.recipe.components)

    @contextmanager
    def fixed(self) -> Iterator[Workspace]:
        """The untouched commit, which is every bug's fixed state: built once a thread, not once a bug."""
        try:
            workspace = self._idle.get_nowait()
        except Empty:
            store = self.held.enter_context(open_store(self.site.mirror, self.site.scratch))
            workspace = Workspace(self.site, store, self.commit, self.recipe, self.environments)
        yield workspace
        self._idle.put(workspace)


def open_suite(
    site: Site,
    head: Candidate,
    recipes: Sequence[Recipe],
    sources: Sequence[str],
    terms: Terms,
    held: ExitStack,
    wanted: int,
) -> Suite:
    """With the first recipe under which a test passes, for `wanted` tasks. It is good until `held` is closed.

    Raises SetupError.
    """
    store = held.enter_context(open_store(site.mirror, site.scratch))
    states, commit = States(store, head), head.base_commit
    failures = []
    for recipe in recipes:
        try:
            environments = {each.name: site.environments.get(each, store, commit) for each in recipe.components}
            workspace = Workspace(site, store, commit, recipe, environments)
        except SetupError as error:
            failures.append(error)
            continue
        run = workspace.run("base", (), terms.timeout)
        if run.problem and run.problem.reason is Reason.TIMEOUT:
            raise SetupError(
                f"{run.problem.detail} Allow more with --timeout, or narrow the recipe's `paths`.", run.log
            )
        passed = {test for test, result in run.results.items() if result.status is Status.PASSED}
        passing = frozenset(passed - editable_tests(passed, states) - terms.quarantine)
        if passing and not run.problem:
            suite = Suite(site, commit, recipe, environments, terms, run, passing, held)
            suite._idle.put(workspace)
            groups = MOST_GROUPS if _gains_by_narrowing(suite, wanted) else 1
            suite.reach = measure_reach(
                site, store, commit, recipe, environments, sources, terms.timeout, passing=passed, most_groups=groups
            )
            return suite
        failures.insert(0, SetupError(_why_none_passes(run), run.log))
    raise failures[0]


def _gains_by_narrowing(suite: Suite, wanted: int) -> bool:
    """Whether it pays to learn which test files reach each line. That takes a run for each group of them."""
    seconds = suite.baseline.seconds
    start_up = _JVM_START_UP if suite.recipe.components[0].language == "java" else _START_UP
    return seconds > suite.terms.budget or (wanted > MOST_GROUPS and seconds > start_up)


def _why_none_passes(run: Run) -> str:
    messages = [*run.load_errors.values(), *(result.message for result in run.results.values())]
    example = next((last_words(message.encode()) for message in messages if message.strip()), "none was found")
    why = run.problem.detail if run.problem else example
    return f"No test passes on the untouched code ({why.rstrip('.')}), so none could catch a bug."
