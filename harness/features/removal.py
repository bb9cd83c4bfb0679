"""All that goes with a feature: what uses it, the tests that run it, and what only those need."""

import posixpath
from collections.abc import Collection, Iterable, Set
from dataclasses import dataclass

from harness.features.kinds import Unfit
from harness.features.survey import MOST_FAILING, Survey, is_unasked
from harness.features.units import Unit, is_special
from harness.wording import count


@dataclass(frozen=True)
class Removal:
    core: frozenset[Unit]
    """The chosen objects, and the library's units that would not work without them."""
    units: frozenset[Unit]
    """With the helpers and the tests. A file that goes whole is here as its module."""
    hidden: frozenset[str]
    """The tests that go."""
    lines: frozenset[tuple[str, int]]
    """Of the library."""


def removal_of(
    survey: Survey, tops: Iterable[Unit], failing: Collection[str] = (), kept: Set[Unit] = frozenset()
) -> Removal:
    """Raises Unfit. `failing` are tests to hide beyond those that the trace shows, and `kept` are not helpers."""
    index = survey.index
    units = _with_users(survey, tops)
    core = frozenset(unit for unit in units if not index.is_test(unit))
    if copied := min(core & survey.copies.keys(), key=lambda unit: unit.id, default=None):
        raise Unfit("second_copy", f"{copied.name} is also in {survey.copies[copied]}.")
    tests = {test for unit in core for test in survey.run_by.get(unit, ())}.union(failing)
    units = _with_users(survey, units.union(filter(None, map(survey.unit_of, tests))))
    hidden = _tests_in(survey, units)
    # A class or a file that has no test left goes too.
    spent = [unit for unit, own in survey.tests_in.items() if unit.kind == "class" and own <= hidden]
    left = {unit.path for unit, own in survey.tests_in.items() if not own <= hidden}
    files = sorted({unit.path for unit in survey.tests_in} - left)
    for unit in [*spent, *(index.modules[path].itself for path in files)]:
        wider = _with_users_if_possible(survey, unit)
        if _tests_in(survey, wider) <= hidden:
            units |= wider
    units |= _helpers(survey, units, hidden, kept)
    units |= _emptied_modules(survey, units)
    lines = frozenset((unit.path, line) for unit in units if not index.is_test(unit) for line in unit.lines)
    return Removal(core, frozenset(units), frozenset(hidden), lines)


def check_share(survey: Survey, hidden: Set[str]) -> None:
    failing, total = len(hidden & survey.points.keys()), len(survey.points)
    if not failing:
        raise Unfit("untested", "No verified test runs it.")
    if failing > MOST_FAILING * total or total - failing < survey.limits.fewest_passing:
        raise Unfit("too_central", f"{failing:,} of {count(total, 'test')} would fail without it.")


def _tests_in(survey: Survey, units: Iterable[Unit]) -> set[str]:
    return {test for unit in units for test in survey.tests_in.get(unit, ())}


def _with_users(survey: Survey, start: Iterable[Unit]) -> set[Unit]:
    index, found = survey.index, set(start)
    pending = list(found)
    for unit in pending:
        module, others = index.modules[unit.path], set(index.users.get(unit, ()))
        if unit.kind == "module":
            others.update(module.units.values())
        elif index.is_test(unit) and is_unasked(unit):
            others.add(module.itself)
        pending += others - found
        found |= others
    if fixed := min(found & survey.fixed.keys(), key=lambda unit: unit.id, default=None):
        what = "The statement" if fixed.kind == "statement" else fixed.name
        raise Unfit("needed", f"{what} at {fixed.path}:{fixed.line} would have to go, but it {survey.fixed[fixed]}.")
    return found


def _with_users_if_possible(survey: Survey, unit: Unit) -> set[Unit]:
    try:
        return _with_users(survey, [unit])
    except Unfit:
        return set()


def _helpers(survey: Survey, gone: Set[Unit], hidden: Set[str], kept: Set[Unit]) -> set[Unit]:
    """The largest set of what the removed units use, that nothing else uses or runs."""
    index, helpers = survey.index, set[Unit]()
    pending = list(gone)
    for unit in pending:
        members = index.modules[unit.path].methods(unit) if unit.kind == "class" else ()
        for used in {*index.uses.get(unit, ()), *members} - gone - helpers:
            if index.is_test(used) == index.is_test(unit) and used not in kept and _may_help(survey, used, hidden):
                helpers.add(used)
                pending.append(used)

    def is_needed(unit: Unit) -> bool:
        if unit.owner and unit.owner not in helpers and not unit.is_private:
            return True
        return any(user not in gone and user not in helpers for user in index.users.get(unit, ()))

    while needed := set(filter(is_needed, helpers)):
        helpers -= needed
    # What only a helper that stays led to is not the feature's.
    reached = list(gone)
    for unit in reached:
        members = index.modules[unit.path].methods(unit) if unit.kind == "class" else ()
        reached += (found := helpers.intersection([*index.uses.get(unit, ()), *members]))
        helpers -= found
    return set(reached) - gone


def _may_help(survey: Survey, unit: Unit, hidden: Set[str]) -> bool:
    if unit.kind == "module" or unit in survey.fixed or unit in survey.copies or unit in survey.tests_in:
        return False
    if not survey.run_by.get(unit, set()) <= hidden or (is_special(unit.name) and unit.kind != "import"):
        return False
    index = survey.index
    if index.is_test(unit) or unit.owner:
        return True
    # The library's public face is never a helper.
    is_front = len(index.import_name(unit.path)) == 1
    is_listed = unit.name in index.modules[unit.path].exported
    if unit.kind == "import":
        is_offered = is_listed or (unit.path.endswith("__init__.py") and bool(index.uses[unit]) and not unit.is_private)
        return not (is_front and is_offered)
    return not is_listed and (unit.is_private or not is_front or not unit.is_code)


def _emptied_modules(survey: Survey, gone: Set[Unit]) -> set[Unit]:
    """Files with nothing but imports left, and the imports of those files."""
    index, found = survey.index, set(gone)
    # Deepest first, and a package after what it holds.
    for path in sorted({unit.path for unit in gone}, key=lambda p: (-p.count("/"), p.endswith("__init__.py"), p)):
        module = index.modules[path]
        if path.endswith("__init__.py"):
            inside = (other for other in index.tree if other.startswith(posixpath.dirname(path)) and other != path)
            if not all(other in index.modules and index.modules[other].itself in found for other in inside):
                continue
        wider = _with_users_if_possible(survey, module.itself)
        rest = wider - found
        is_dead = all(unit.kind in ("import", "module") or unit.name == "TYPE_CHECKING" for unit in rest)
        # Another file may get something that stays by way of this one.
        passed_on = {used for unit in rest if unit.path != path for used in index.uses[unit]} - wider - found
        if is_dead and all(unit.kind in ("import", "module") for unit in passed_on):
            found |= wider
    return found
