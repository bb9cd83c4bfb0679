"""From one commit to an environment record: the recipes in order, until one passes validation."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from harness.environments.dockerfile import image_tag, project_dockerfile
from harness.environments.overrides import Override
from harness.environments.planning import plan
from harness.environments.projects import Project, touched_projects
from harness.errors import SetupError
from harness.git.mirror import Commit
from harness.git.store import Store, open_store
from harness.languages.registry import language_named, task_languages
from harness.records import Candidate, Component, Recipe, Setup
from harness.sources.history import main_language
from harness.stages.bench import Bench
from harness.stages.scripts import image_steps
from harness.stages.shapes import Failure, environment_record, runtime_record
from harness.stages.validation import PHASES, verified_points
from harness.states import States
from harness.workspace import Site


@dataclass(frozen=True)
class Order:
    name: str
    url: str
    """As the record gives it, and the image clones it."""
    commit: Commit
    override: Override
    timeout: float
    remembered: Sequence[Recipe] = ()
    """To try after the rules' recipes."""
    quarantined: frozenset[str] = frozenset()


def build_environment(site: Site, order: Order, log: bytearray) -> dict[str, Any]:
    """Raises the Failure of the recipe that came furthest. A fault of the host is a PatchmillError."""
    with open_store(site.mirror, site.scratch) as store:
        return validated_bench(site, store, order, log)[1]


def validated_bench(
    site: Site, store: Store, order: Order, log: bytearray, known: Mapping[str, Any] | None = None
) -> tuple[Bench, dict[str, Any]]:
    """As `build_environment`. A `known` record is not validated again if a recipe gives its very Dockerfile."""
    language, components = _components(site, store, order)
    failures: list[Failure] = []
    for attempt, component in enumerate(components, 1):
        log += f"=== Recipe {attempt}: {component.name} {component.version}, with {component.runner}\n".encode()
        try:
            bench = Bench(site, store, order.commit.sha, component, order.timeout, log)
            return bench, _record(bench, order, language, known)
        except SetupError as error:
            log += error.log
            failures.append(Failure("failed", "environment", "setup_failed", str(error)))
        except Failure as failure:
            failures.append(failure)
        log += f"\n{failures[-1].error}\n\n".encode(errors="replace")
        # Another recipe would take as long, and find no more tests.
        if failures[-1].category in ("tests_timeout", "too_few_tests"):
            break
    raise replace(max(failures, key=lambda each: PHASES.index(each.phase)), attempts=len(failures))


def _record(bench: Bench, order: Order, language: str, known: Mapping[str, Any] | None) -> dict[str, Any]:
    commit, component = bench.commit, bench.component
    setup = Setup(Recipe((component,)), {component.name: bench.lock})
    dockerfile = project_dockerfile(setup, order.url, commit, image_steps(component, bench.lock))
    if known and known["dockerfile"] == dockerfile:
        return dict(known)
    points = verified_points(bench, order.quarantined)
    image, runtime = image_tag(order.name, commit, dockerfile), runtime_record(bench.scripts, order.timeout)
    return environment_record(order.url, commit, language, image, dockerfile, runtime, points)


def _rejection(category: str, error: str) -> Failure:
    return Failure("rejected", "analysis_policy", category, error)


def _components(site: Site, store: Store, order: Order) -> tuple[str, list[Component]]:
    """An environment has one project: of those in the main language, the one with the most files of tests."""
    commit = order.commit
    if not (language := main_language(store.files(commit.sha))):
        error = f"It has no code in a supported language ({', '.join(task_languages())})."
        raise _rejection("missing_language_evidence", error)
    states = States(store, Candidate(commit.sha, b"", b"", language, date=commit.date))
    main = language_named(language)
    project = max(touched_projects(states), key=lambda each: (each.language is main, len(each.changed)))
    if project.language is not main:
        language = main_language(project.changed) or project.language.NAME
    recipes: list[Recipe] = []
    why = "No file of it holds tests."
    if project.changed or order.override.components:
        try:
            recipes = _planned(site, states, order.override, project)
        except SetupError as error:
            why = str(error)
    own = (project.language.NAME, project.folder)
    found = [c for recipe in (*recipes, *order.remembered) for c in recipe.components if (c.language, c.folder) == own]
    if not found:
        raise _rejection("no_unit_test_framework", why)
    if not (alone := [component for component in found if not component.services]):
        raise _rejection("needs_services", "Its recipe starts servers for the tests, which a runner script does not.")
    return language, [component for index, component in enumerate(alone) if component not in alone[:index]]


def _planned(site: Site, states: States, override: Override, project: Project) -> list[Recipe]:
    with suppress(SetupError):
        return plan(states, override, site.environments)
    # It may be another project for which the rules have no recipe.
    return plan(states, override, site.environments, project.changed[:200])
