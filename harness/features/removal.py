"""All that goes with a feature: what uses it, the tests that run it, and what only those need."""

import posixpath
from collections.abc import Collection, Iterable, Set
from dataclasses import dataclass

from harness.features.kinds import Unfit
from harness.features.survey import MOST_FAILING, Survey, is_unasked
from harness.features.units import Unit, is_special
from harness.wording import count

LINES_WITH_GAPS = 1.1
"""Of a patch for each line of a unit: it also has the comments and blank lines between them."""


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
    while bare := {owner for unit in units if (owner := unit.owner) and _is_left_bare(survey, owner, units)}:
        units = _with_users(survey, units | bare)
    core = frozenset(unit for unit in units if not index.is_test(unit))
    _check_copies(survey, core)
    units = _with_tests(survey, units, {test for unit in core for test in survey.run_by.get(unit, ())}.union(failing))
    kept, room = set(kept), survey.limits.most_lines / LINES_WITH_GAPS
    while True:
        helpers = _helpers(survey, units, kept)
        optional = (unit for unit in helpers if unit.is_code and not unit.owner and not index.is_test(unit))
        # What a feature that is too large builds on stays, the largest first. Private code never does.
        public = [unit for unit in optional if not unit.is_private]
        if not public or len(_lines(survey, units | helpers)) <= room or len(_lines(survey, core)) > room:
            break
        kept.add(max(public, key=lambda unit: (len(unit.lines), unit.id)))
    units = _with_tests(survey, _emptied_modules(survey, units | helpers), ())
    units |= _helpers(survey, units, kept)
    _check_copies(survey, units)
    return Removal(core, frozenset(units), frozenset(_tests_in(survey, units)), _lines(survey, units))


def _check_copies(survey: Survey, units: Set[Unit]) -> None:
    if copied := min(units & survey.copies.keys(), key=lambda unit: unit.id, default=None):
        raise Unfit("second_copy", f"{copied.name} is also in {survey.copies[copied]}.")


def _lines(survey: Survey, units: Iterable[Unit]) -> frozenset[tuple[str, int]]:
    return frozenset((unit.path, line) for unit in units if not survey.index.is_test(unit) for line in unit.lines)


def _is_left_bare(survey: Survey, owner: Unit, gone: Set[Unit]) -> bool:
    is_library = not survey.index.is_test(owner)
    return is_library and owner not in gone and gone >= set(survey.index.modules[owner.path].methods(owner))


def _with_tests(survey: Survey, units: Set[Unit], tests: Collection[str]) -> set[Unit]:
    holders = {test: unit for test in tests if (unit := survey.unit_of(test))}
    found = _with_users(survey, {*units, *(unit for unit in holders.values() if unit.kind not in ("class", "import"))})
    # An inherited test takes its class only if its method has not gone already.
    hidden = _tests_in(survey, found)
    found = _with_users(survey, found.union(unit for test, unit in holders.items() if test not in hidden))
    hidden = _tests_in(survey, found)
    # A class or a file that has no test left goes too.
    spent = [unit for unit, own in survey.tests_in.items() if unit.kind == "class" and own <= hidden]
    left = {unit.path for unit, own in survey.tests_in.items() if not own <= hidden}
    files = sorted({unit.path for unit in survey.tests_in} - left)
    for unit in [*spent, *(survey.index.modules[path].itself for path in files)]:
        if unit not in found and _tests_in(survey, wider := _with_users_if_possible(survey, unit)) <= hidden:
            found |= wider
    return found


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


def _helpers(survey: Survey, gone: Set[Unit], kept: Set[Unit]) -> set[Unit]:
    """The largest set of what the removed units use, that nothing else uses or runs."""
    index, helpers, hidden = survey.index, set[Unit](), _tests_in(survey, gone)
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
        offers = unit.kind == "import" and unit.path.endswith("__init__.py") and not index.is_test(unit)
        if offers and any(used.is_code and used not in gone and used not in helpers for used in index.uses[unit]):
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
    if unit.kind == "module" or unit in survey.fixed or unit in survey.tests_in:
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
        # The tests that name a file of the library go with it.
        is_dead = all(_is_trimming(unit) or (index.is_test(unit) and path not in index.tests) for unit in rest)
        # Another file may get something that stays by way of this one.
        imports = (unit for unit in rest if unit.kind == "import" and unit.path != path)
        passed_on = {used for unit in imports for used in index.uses[unit]} - wider - found
        if is_dead and all(unit.kind in ("import", "module") for unit in passed_on):
            found |= wider
    return found


def _is_trimming(unit: Unit) -> bool:
    is_setting = unit.kind == "variable" and (is_special(unit.name) or unit.name == "TYPE_CHECKING")
    return is_setting or unit.kind in ("import", "module")
