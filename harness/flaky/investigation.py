"""Why a test is flaky: see docs/flaky.md."""

from collections.abc import Sequence
from typing import Literal

from harness.flaky.bench import Bench
from harness.flaky.records import Diagnosis, Plan
from harness.flaky.search import Search, Watcher
from harness.records import Setup
from harness.states import States
from harness.workspace import Site, Workspace


def build(site: Site, states: States, setup: Setup, side: Literal["before", "after"]) -> Workspace:
    """One state, in the environment that verified it. Raises SetupError."""
    environments = {
        component.name: site.environments.get(
            component, states.store, states.to_install(component), setup.locks.get(component.name)
        )
        for component in setup.recipe.components
    }
    return Workspace(site, states.store, getattr(states, side), setup.recipe, environments)


def investigate(
    workspace: Workspace,
    test: str,
    targets: Sequence[str],
    plan: Plan,
    watch: Watcher = lambda done, total, activity: None,
) -> Diagnosis:
    """`targets` are the files that verification ran; none means the whole suite.

    Raises SandboxError, CancelledError when the site is stopped, and PatchmillError if no component has the test.
    """
    return Search(Bench(workspace, test, targets, plan.seed), plan, watch).run()
