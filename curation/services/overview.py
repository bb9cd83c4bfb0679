"""The whole home in figures. Most are counted from an index alone, so that it stays quick on a large one."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.db.models import Count
from django.utils import timezone

from curation.models import Attempt, Commit, Decision, Entry, Task
from curation.services.funnel import NOT_RUN
from curation.services.plan.targets import SOURCES, aims
from curation.services.review.policy import Rules
from harness.records import NOT_CANDIDATES

DAYS = 14
_SIZES = {"1–2": (0, 2), "3–10": (3, 10), "11–30": (11, 30), "31–100": (31, 100), "101–300": (101, 300)}
_SIZES["over 300"] = (301, 2**31 - 1)
_TALLIED = ("language", "source", "verified", "review", "leaks", "thin", "basis", "fault")


@dataclass(frozen=True)
class Bar:
    key: str
    count: int


@dataclass(frozen=True)
class Goal:
    key: str
    accepted: int
    """Accepted, verified and without a leak. The plan says which of them an export would still leave out."""
    in_review: int
    target: int


@dataclass(frozen=True)
class Overview:
    funnel: list[Bar]
    mining_losses: list[Bar]
    review_faults: list[Bar]
    languages: list[Goal]
    sources: list[Goal]
    sizes: list[Bar]
    progress: list[Bar]
    decisions_by_day: list[Bar]
    leaking: int
    thin: int
    untried: int
    """Imported and not run yet: candidates that are neither verified nor lost."""


def overview() -> Overview:
    reasons = Counter(dict(Commit.objects.values_list("reason").annotate(commits=Count("*"))))
    commits = reasons.total()
    reasons.update(
        dict(Attempt.objects.exclude(kind=Attempt.WHOLE).values_list("reason").annotate(attempts=Count("*")))
    )
    reasons.update(_reasons_of_imports())
    groups = [each for each in Task.objects.values(*_TALLIED).annotate(tasks=Count("*")) if each["verified"]]

    def tally(key: Callable[[Mapping[str, Any]], object]) -> Counter[Any]:
        counts = Counter[Any]()
        for group in groups:
            counts[key(group)] += group["tasks"]
        return counts

    stored = Rules.now().policy.targets
    targets = aims(stored)

    def goals(column: str, keys: Iterable[str]) -> list[Goal]:
        counts = tally(lambda each: (each[column], each["review"], each["leaks"]))
        waiting = tally(lambda each: each["review"] in ("pending", "disputed") and each[column])
        every = dict.fromkeys([*keys, *(key for key, *_ in counts)])
        return [Goal(key, counts[key, "accepted", False], waiting[key], targets.get(key, 0)) for key in every]

    leaking = tally(lambda each: each["leaks"])
    named = (key.partition(".")[0] for key in stored if stored[key] and key not in SOURCES)
    languages = goals("language", named)
    untried = list(Task.objects.filter(untried=True).values("review", "basis").annotate(tasks=Count("*")))
    not_run = sum(each["tasks"] for each in untried)
    candidates = reasons.total() - sum(reasons[reason] for reason in NOT_CANDIDATES)
    funnel = {
        "commits": commits,
        "candidates": candidates,
        "ran": candidates - not_run - sum(reasons[reason] for reason in NOT_RUN),
        "verified": leaking.total(),
        "clean": leaking[False],
        "accepted": sum(goal.accepted for goal in languages),
    }
    unseen = (Task.Basis.SPOT, Task.Basis.BULK)
    states = Counter[str]()
    for each in (*groups, *untried):
        state = "unseen" if each["review"] == "accepted" and each["basis"] in unseen else each["review"]
        states[state] += each["tasks"]
    return Overview(
        funnel=[Bar(*each) for each in funnel.items()],
        mining_losses=[Bar(*each) for each in reasons.most_common() if each[0] not in ("", *NOT_CANDIDATES)],
        review_faults=[Bar(*each) for each in tally(lambda each: each["fault"]).most_common() if each[0]],
        languages=languages,
        sources=goals("source", SOURCES),
        sizes=[Bar(key, Task.objects.filter(size__range=lines).count()) for key, lines in _SIZES.items()],
        progress=[Bar(key, states[key]) for key in ("accepted", "unseen", "rejected", "disputed", "pending")],
        decisions_by_day=_decisions_by_day(),
        leaking=leaking[True],
        thin=tally(lambda each: each["thin"])[True],
        untried=not_run,
    )


def _reasons_of_imports() -> Counter[str]:
    """Those that no run has rejected are under "", as verified commits are."""
    imported = Entry.objects.filter(outcome=Entry.Outcome.IMPORTED)
    rejected = Task.objects.filter(verified=False, untried=False, pk__in=imported.values("task"))
    lost = Counter[str](dict(rejected.values_list("verification__reason").annotate(tasks=Count("*"))))
    return lost + Counter({"": imported.count() - lost.total()})


def _decisions_by_day() -> list[Bar]:
    today = timezone.now().replace(hour=0, minute=0, second=0, microsecond=0)
    days = (today - timedelta(days=back) for back in reversed(range(DAYS)))
    return [
        Bar(f"{day:%Y-%m-%d}", Decision.objects.filter(decided_at__gte=day, decided_at__lt=day + timedelta(1)).count())
        for day in days
    ]
