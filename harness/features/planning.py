"""From the objects that each test file is about to the features that are worth a try."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest

from harness.features.kinds import Unfit
from harness.features.removal import LINES_WITH_GAPS, Removal, check_share, removal_of
from harness.features.survey import Survey
from harness.features.units import Unit
from harness.runners.base import file_of
from harness.wording import count

_MOST_SUBJECTS = 60
_MOST_OVERLAP = 0.7


@dataclass(frozen=True)
class Plan:
    seed: str
    """The test file."""
    tops: tuple[Unit, ...]
    """The most central first."""
    unfit: Unfit | None = None
    """Set on the one plan of a file that gives none worth a try."""

    @property
    def kind(self) -> str:
        if len({unit.path for unit in self.tops}) > 1:
            return "modules"
        kinds = {unit.kind for unit in self.tops}
        return "classes" if "class" in kinds else "functions" if "function" in kinds else "methods"

    @property
    def subject(self) -> str:
        names = [unit.name for unit in self.tops]
        return ", ".join(names[:3]) + (f" and {len(names) - 3} more" if names[3:] else "") + f" ({self.seed})"


def seeds_of(survey: Survey) -> list[str]:
    return sorted({file_of(test) for test in survey.points} & survey.index.modules.keys())


def plans_for(survey: Survey, subjects: Callable[[str], Sequence[Unit]]) -> list[Plan]:
    """Every file's first plan comes before any file's second, and those about more code first."""
    by_seed = [list(_plans_of(survey, seed, subjects(seed)[:_MOST_SUBJECTS])) for seed in seeds_of(survey)]
    plans: list[Plan] = []
    taken: list[frozenset[tuple[str, int]]] = []
    for rank in zip_longest(*by_seed):
        for plan, lines in sorted(filter(None, rank), key=lambda each: -_weight(each[0])):
            if not any(len(lines & other) > _MOST_OVERLAP * len(lines | other) for other in taken):
                plans.append(plan)
                taken.append(lines)
    return plans


def _weight(plan: Plan) -> int:
    return 0 if plan.unfit else sum(len(unit.lines) for unit in plan.tops)


def check_size(survey: Survey, lines: int, *, is_whole: bool = True) -> None:
    limits = survey.limits
    if lines > limits.most_lines:
        raise Unfit("too_large", f"It has {count(lines, 'line')}; this repository allows {limits.most_lines:,}.")
    if is_whole and lines < limits.fewest_lines:
        raise Unfit("too_small", f"It has {count(lines, 'line')}; this repository needs {limits.fewest_lines:,}.")


def checked_removal(survey: Survey, tops: Sequence[Unit]) -> Removal:
    removal = removal_of(survey, tops)
    check_size(survey, int(len(removal.lines) * LINES_WITH_GAPS), is_whole=False)
    check_share(survey, removal.hidden)
    functions = [u for u in removal.units if u.kind in ("function", "method") and not survey.index.is_test(u)]
    unrun = sum(len(unit.lines) for unit in functions if not survey.run_by.get(unit))
    if 2 * unrun > sum(len(unit.lines) for unit in functions):
        raise Unfit("untested", f"No test runs {count(unrun, 'line')} of the functions that would go.")
    return removal


def _plans_of(survey: Survey, seed: str, subjects: Sequence[Unit]) -> Iterator[tuple[Plan, frozenset[tuple[str, int]]]]:
    """Fills one plan after another. A subject that takes other features with it does not join one that does not."""
    alone: dict[Unit, Removal] = {}
    unfit: list[Plan] = []
    for unit in subjects:
        try:
            alone[unit] = checked_removal(survey, [unit])
        except Unfit as why:
            unfit.append(Plan(seed, (unit,), why))
    own = {*subjects}
    left = [unit for unit in alone if unit.owner not in alone]
    others = {
        unit: {u.path for u in alone[unit].core if u.is_code and not own & {u, u.owner}} - {unit.path} for unit in left
    }
    made = False
    while left:
        tops, removal = [left[0]], alone[left[0]]
        for unit in left[1:]:
            if unit in removal.core:
                tops.append(unit)
            elif others[unit] <= {each.path for each in removal.core if each.is_code}:
                try:
                    removal = checked_removal(survey, [*tops, unit])
                except Unfit:
                    continue
                tops.append(unit)
        left = [unit for unit in left if unit not in removal.core]
        try:
            check_size(survey, len(removal.lines))
        except Unfit as why:
            unfit.append(Plan(seed, tuple(tops), why))
        else:
            made = True
            yield Plan(seed, tuple(tops)), removal.lines
    if unfit and not made:
        yield unfit[0], frozenset()
