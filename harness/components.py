"""Which of a recipe's components a file belongs to, and one report from those of several."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from harness.git.tree import Tree
from harness.languages.layout import Layout
from harness.languages.registry import language_named
from harness.records import Component, Recipe, TestResult
from harness.runners.base import Execute, Report, file_of, within
from harness.runners.registry import RUNNERS


def selects_files(components: Iterable[Component]) -> bool:
    """False if one of their runners can only run its whole suite."""
    return all(RUNNERS[component.runner].SELECTS_FILES for component in components)


def targets_by_component(recipe: Recipe, targets: Sequence[str], tree: Tree) -> Iterator[tuple[Component, list[str]]]:
    """Innermost first. No targets means every whole suite."""
    for component, own in files_by_component(recipe, targets, tree):
        if own or not targets:
            chosen = [within(component, path) or path for path in own]
            yield component, chosen if RUNNERS[component.runner].SELECTS_FILES else []


def files_by_component(recipe: Recipe, paths: Iterable[str], tree: Tree) -> Iterator[tuple[Component, list[str]]]:
    """Each path goes to the innermost component of its language."""
    layout = Layout(tree, language_named(recipe.components[0].language))
    left = dict.fromkeys(paths)
    for component in sorted(recipe.components, key=lambda each: -len(each.folder.lstrip("."))):
        language = language_named(component.language)
        own = [path for path in left if within(component, path) and layout.language(path) is language]
        for path in own:
            del left[path]
        yield component, own


def run_components(
    recipe: Recipe, targets: Sequence[str], tree: Tree, enter: Callable[[Component], Execute], *, early: bool = False
) -> Report:
    """Each runs its share of the targets, until one has a problem."""
    reports = []
    for component, own in targets_by_component(recipe, targets, tree):
        report = RUNNERS[component.runner].run(component, own, tree, enter(component), early=early)
        reports.append((component, report))
        if report.problem:
            break
    return combined(recipe, reports, tree)


def combined(recipe: Recipe, reports: Sequence[tuple[Component, Report]], tree: Tree) -> Report:
    """`reports` are innermost first. A component's word on a file stands, whatever an outer one makes of it."""
    results: dict[str, TestResult] = {}
    load_errors: dict[str, str] = {}
    for component, report in reports:
        spoken_for = {*map(file_of, results), *load_errors}
        results |= {test: result for test, result in report.results.items() if file_of(test) not in spoken_for}
        for scope, error in report.load_errors.items():
            scopes = _kept_to_own(scope, component, recipe, tree)
            load_errors |= {each: error for each in scopes if each not in spoken_for}
    problem = reports[-1][1].problem if reports else None
    return Report(results, load_errors, problem, sum(report.finished_seconds for _, report in reports))


def _kept_to_own(scope: str, component: Component, recipe: Recipe, tree: Tree) -> list[str]:
    """That a folder cannot be compiled says nothing of another component's tests in it."""
    if len(recipe.components) == 1 or scope in tree:
        return [scope]
    suffixes = tuple(suffix for each in recipe.components for suffix in language_named(each.language).SUFFIXES)
    covered = (path for path in tree if path.endswith(suffixes) and (not scope or path.startswith(f"{scope}/")))
    owned = {each.name: own for each, own in files_by_component(recipe, covered, tree)}
    own = owned.pop(component.name)
    return own if any(owned.values()) else [scope]
