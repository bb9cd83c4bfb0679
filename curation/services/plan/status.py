"""How far the home is from its sourcing plan, and what would close the gap."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Literal

from django.db.models import Count, QuerySet

from curation.exclusion import writing
from curation.models import Task, User
from curation.services import selecting
from curation.services.plan.filling import allot, tally
from curation.services.plan.targets import SOURCES, aims, changed, key_of, quotas, title
from curation.services.review.policy import Rules
from curation.services.review.settings import set_policy
from harness.wording import count

Step = Literal["", "review", "verify", "repair", "mine", "inject"]
Stock = Counter[tuple[str, str]]
Row = tuple[str, str, int]
"""A language, a source, and how many tasks."""


@dataclass(frozen=True)
class Line:
    key: str
    title: str
    target: int
    real: int
    """Ready: an export of accepted tasks would hold them."""
    synthetic: int
    in_review: int
    unverified: int
    """Imported, and not run yet."""
    leaking: int
    """Accepted, and held back by a leak."""
    chosen: int
    """What a release that is filled to the plan would take."""
    missing: int
    step: Step
    advice: str

    @property
    def ready(self) -> int:
        return self.real + self.synthetic


@dataclass(frozen=True)
class Plan:
    targets: dict[str, int]
    version: int
    total: int
    chosen: int
    missing: int
    lines: list[Line]
    held_back: dict[str, int]
    """Verified and accepted tasks that are not ready, by the reason."""


@writing()
def set_targets(changes: Mapping[str, int], admin: User, *, version: int | None = None) -> None:
    """Those that are not named stay. 0 removes one."""
    set_policy(changed(Rules.now().policy.targets, changes), admin, version=version)


def plan() -> Plan:
    rules = Rules.now()
    targets, accepted = rules.policy.plan, _accepted()
    ready, leaking = (_stock(targets, accepted.get(why, ())) for why in ("", selecting.LEAKS))
    held_back = {why: sum(tasks for *_, tasks in rows) for why, rows in accepted.items() if why}
    waiting = Task.objects.filter(review__in=(Task.Review.PENDING, Task.Review.DISPUTED), verified=True)
    in_review = _stock(targets, _counted(waiting.filter(known_answer="")))
    unverified = _stock(targets, _counted(Task.objects.filter(untried=True).exclude(review=Task.Review.REJECTED)))
    taken = allot(targets, ready)
    chosen = tally(taken)
    groups = [quota.key for quota in quotas(targets)]
    # A step is advised only if the plan would take what it gives.
    gifts: dict[Step, Stock] = {
        "review": in_review,
        "verify": unverified,
        "repair": leaking,
        "mine": Counter((group, "real") for group in groups or [""]),
        "inject": Counter((group, "synthetic") for group in groups or [""]),
    }
    gains = {step: tally(allot(targets, ready + gift)) - chosen for step, gift in gifts.items()}
    wanted = aims(targets)
    unplanned = sorted({group for group, _ in ready + in_review + unverified + leaking} - set(groups))

    def line(key: str) -> Line:
        missing = max(0, wanted.get(key, 0) - chosen[key])
        steps = {step: tally(gifts[step])[key] for step in gifts if missing and gains[step][key]}
        real, synthetic = (tally(Counter({at: n for at, n in ready.items() if at[1] == s}))[key] for s in SOURCES)
        return Line(
            key=key,
            title=title(key),
            target=wanted.get(key, 0),
            real=real,
            synthetic=synthetic,
            in_review=tally(in_review)[key],
            unverified=tally(unverified)[key],
            leaking=tally(leaking)[key],
            chosen=chosen[key],
            missing=missing,
            step=next(iter(steps), ""),
            advice=_advice(steps) if missing else "",
        )

    keys = [key for key in wanted if key not in SOURCES] + unplanned + list(SOURCES)
    total = sum(wanted.get(key, 0) for key in groups or SOURCES)
    return Plan(targets, rules.version, total, taken.total(), total - taken.total(), list(map(line, keys)), held_back)


def _accepted() -> dict[str, list[Row]]:
    """By why an export would leave them out. Those that are ready are under ""."""
    tasks = selecting.selection("accepted").only("language", "source", *selecting.COLUMNS)
    sifted = Counter((why, t.language, t.source) for t, why in selecting.sift(tasks.iterator(), selecting.Choice()))
    found: dict[str, list[Row]] = {}
    for (why, language, source), number in sorted(sifted.items()):
        found.setdefault(why, []).append((language, source, number))
    return found


def _counted(tasks: QuerySet[Task]) -> Iterable[Row]:
    return tasks.values_list("language", "source").annotate(tasks=Count("*"))


def _stock(targets: Mapping[str, int], rows: Iterable[Row]) -> Stock:
    stock: Stock = Counter()
    for language, source, tasks in rows:
        stock[key_of(language, targets) or "unknown", source] += tasks
    return stock


def _advice(steps: Mapping[Step, int]) -> str:
    if "review" in steps:
        return f"Review the {count(steps['review'], 'verified task')} in the queue."
    if "verify" in steps:
        return f"Verify the {count(steps['verify'], 'imported task')} with `patchmill verify`."
    if "repair" in steps:
        return f"Repair the {count(steps['repair'], 'leaking statement')} with `patchmill repair`."
    if "mine" in steps:
        top_up = ", or top up with `patchmill inject REPO`" if "inject" in steps else ""
        return f"Get real tasks with `patchmill mine REPO` or `patchmill import FILE`{top_up}."
    if "inject" in steps:
        return "Make synthetic tasks with `patchmill inject REPO`."
    return "The other targets leave no room for these. Raise a language's target, or lower a source's."
