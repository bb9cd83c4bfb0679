"""One bare build and run of a task's tests: the commands that a developer would type, and nothing of ours.

It has the toolchain, dependencies and warm caches that scoring has. Like all repository code it runs in the sandbox,
but the clock is inside: the checkout, the patches, the sandbox's start and its supervision cost it nothing.
"""

import re
from dataclasses import dataclass, replace

from harness.components import targets_by_component
from harness.environments.cache import SETUP_LIMITS
from harness.git.store import open_store
from harness.grade.restore import with_tests_restored
from harness.languages.registry import language_named
from harness.records import Component, Gold, Recipe
from harness.runners.registry import RUNNERS
from harness.states import States
from harness.workspace import Site, Workspace

# Their test command compiles too, so a build before it would start the tool twice.
_BUILD_FOR_THEMSELVES = ("maven", "gradle")
# An export's commands name each test that passes, which nobody needs here.
_VERBOSE = re.compile(r" (-rA|-v)(?= |$)")
_TIMED = """export PATCHMILL_STAGE=bare
TIMEFORMAT='took %R %U %S'
time {{ ( {build} ) && ( {test} ); }} > "$TMPDIR/bare.log" 2>&1
status=$?; tail -n 30 "$TMPDIR/bare.log"; exit $status
"""


@dataclass(frozen=True)
class Cost:
    wall: float = 0.0
    cpu: float = 0.0

    def __add__(self, other: "Cost") -> "Cost":
        return Cost(self.wall + other.wall, self.cpu + other.cpu)


def run_bare(site: Site, gold: Gold, patch: bytes, *, passes: bool) -> Cost:
    """Raises RuntimeError unless the tests end as `passes` says: a run that broke off would seem cheap."""
    recipe, evidence = gold.setup.recipe, gold.evidence
    cost, outputs, passed = Cost(), b"", True
    with open_store(site.mirror, site.scratch) as store:
        states = States(store, gold.candidate)
        environments = {
            each.name: site.environments.get(each, store, states.to_install(each), gold.setup.locks[each.name])
            for each in recipe.components
        }
        unbuilt = {each.name: replace(each, build=()) for each in recipe.components}
        tree, _ = with_tests_restored(states, store.apply(states.start, patch), recipe)
        workspace = Workspace(site, store, tree, Recipe(tuple(unbuilt.values())), environments)
        for component, targets in targets_by_component(recipe, evidence.targets, workspace.files):
            test = RUNNERS[component.runner].plain_command(component, targets, workspace.files, evidence)
            script = _TIMED.format(build=_build(component), test=_VERBOSE.sub("", test))
            report = store.new_path("report")
            report.mkdir()
            finished = workspace.execute(unbuilt[component.name], script, SETUP_LIMITS, building=True, report=report)
            if not (took := re.search(rb"(?m)^took (\S+) (\S+) (\S+)$", finished.output)):
                raise RuntimeError(f"The bare run did not end:\n{finished.output.decode(errors='replace')}")
            cost += Cost(float(took[1]), float(took[2]) + float(took[3]))
            outputs, passed = outputs + finished.output, passed and not finished.exit_code
    if passed != passes:
        raise RuntimeError(f"The bare run should {'fail' if passed else 'pass'}:\n{outputs.decode(errors='replace')}")
    return cost


def _build(component: Component) -> str:
    if not component.build or component.runner in _BUILD_FOR_THEMSELVES:
        return "true"
    return language_named(component.language).scripts(component, None).build
