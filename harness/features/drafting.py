"""From a plan to a candidate whose starting state passes the rest of the suite, repairing the plan as needed."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from harness.errors import SetupError
from harness.features.cutting import without
from harness.features.ground import Ground
from harness.features.kinds import Unfit
from harness.features.needs import Needs
from harness.features.planning import check_size
from harness.features.removal import Removal, check_share, removal_of
from harness.features.statement import statement_of
from harness.features.units import Module, Unit
from harness.git.store import Entry, Store
from harness.git.tree import Tree
from harness.records import Candidate, Finding, Reason, Recipe, Run, Status
from harness.runners.base import last_words
from harness.stages.tasks import added_lines
from harness.workspace import Workspace

ROUNDS = 6

ScreenFor = Callable[[Candidate, Tree, Sequence[str]], Callable[[str], Sequence[Finding]]]


@dataclass(frozen=True)
class Draft:
    candidate: Candidate
    tops: tuple[Unit, ...]
    hidden: frozenset[str]


@dataclass
class _Repairs:
    tops: tuple[Unit, ...]
    failing: set[str] = field(default_factory=set)
    """Tests that need the feature in a way that the trace did not show."""
    kept: set[Unit] = field(default_factory=set)
    """Helpers that something else turned out to need."""


def draft(ground: Ground, store: Store, tops: Sequence[Unit], screen_for: ScreenFor) -> Draft:
    """Raises Unfit, with the first gate that the plan failed."""
    repairs, first = _Repairs(tuple(tops)), None
    for _ in range(ROUNDS):
        try:
            if found := _round(ground, store, repairs, screen_for):
                return found
        except Unfit as unfit:
            first = first or unfit
            if len(repairs.tops) == 1 or unfit.cause in ("too_small", "undocumented", "too_slow"):
                break
            size = len(repairs.tops)
            left = size - max(1, size // 4) if unfit.cause == "too_large" else size // 2
            repairs = _Repairs(repairs.tops[:left], kept=repairs.kept)
    raise first or Unfit("breaks_suite", f"Other tests still failed after {ROUNDS} rounds of repair.")


def _round(ground: Ground, store: Store, repairs: _Repairs, screen_for: ScreenFor) -> Draft | None:
    """None if it has changed `repairs` for another round."""
    survey = ground.survey
    removal = removal_of(survey, repairs.tops, repairs.failing, repairs.kept)
    check_share(survey, removal.hidden)
    start, candidate = _candidate(ground, store, removal)
    check_size(survey, added_lines(candidate.gold_patch.decode()))
    screen = screen_for(candidate, store.files(start), sorted(removal.hidden))
    statement = statement_of(Needs(survey, removal), repairs.tops, screen)
    run = _run(ground, store, start)
    # A doctest goes with its function.
    visible = (test for test in survey.verified.keys() - removal.hidden if test in survey.points or test in run.results)
    failing = {test for test in visible if run.status(test) is not Status.PASSED} - ground.order.quarantined
    if not failing and not run.load_errors:
        return Draft(replace(candidate, statement=statement), repairs.tops, removal.hidden)
    messages = [*run.load_errors.values(), *(run.result(test).message for test in sorted(failing))]
    missed = set(re.findall(r"(?:name|attribute|named|fixture|Error:) '(?:[\w.]+\.)?(\w+)'", "\n".join(messages)))
    if needed := {unit for unit in removal.units - removal.core if unit.short_name in missed} - repairs.kept:
        repairs.kept |= needed
    elif failing and failing <= survey.points.keys() and not failing <= repairs.failing:
        repairs.failing |= failing
    else:
        what = min(failing - survey.points.keys() or failing or run.load_errors) or "The suite"
        why = last_words((run.load_errors.get(what) or run.result(what).message).encode())
        raise Unfit("breaks_suite", f"{what} fails without it, and cannot be hidden: {why}")
    return None


def _candidate(ground: Ground, store: Store, removal: Removal) -> tuple[str, Candidate]:
    """Also the starting state."""
    index, commit = ground.survey.index, ground.order.commit
    entries = store.files(commit.sha).entries
    edits: dict[str, Entry | None] = {unit.path: None for unit in removal.units if unit.kind == "module"}
    # A package's `__all__` may name its modules, and what it takes from them with a star.
    names: dict[str, set[str]] = {}
    for path, module in index.modules.items():
        for name in module.exported - module.units.keys():
            if not index.meanings(module, name).isdisjoint(removal.units):
                names.setdefault(path, set()).add(name)
    for path in {*names, *(unit.path for unit in removal.units)} - edits.keys():
        try:
            content = without(index.modules[path], removal.units, names.get(path, set()))
            Module(path, content)
        except (SyntaxError, ValueError) as error:
            raise Unfit("breaks_suite", f"{path} cannot be parsed without it: {error}.") from None
        edits[path] = store.write(content, entries[path].mode)
    before = store.edit(commit.sha, {path: entry for path, entry in edits.items() if path not in index.tests})
    start = store.edit(commit.sha, edits)
    tests, gold, removing = store.diff(start, before), store.diff(before, commit.sha), store.diff(commit.sha, start)
    return start, Candidate(commit.sha, tests, gold, "python", bug_patch=removing, date=commit.date)


def _run(ground: Ground, store: Store, tree: str) -> Run:
    site, component = ground.site, ground.component
    environments = {component.name: site.environments.get(component, store, ground.order.commit.sha)}
    try:
        run = Workspace(site, store, tree, Recipe((component,)), environments).run("base", (), ground.order.timeout)
    except SetupError as error:
        raise Unfit("breaks_suite", f"The project cannot be built without it. {error}") from None
    if run.problem and run.problem.reason is Reason.TIMEOUT:
        raise Unfit("too_slow", f"{run.problem.detail} Raise --timeout.")
    if run.problem:
        raise Unfit("breaks_suite", f"The suite does not run without it. {run.problem.detail}")
    return run
