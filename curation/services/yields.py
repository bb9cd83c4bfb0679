"""What injecting bugs, removing features and auditing have made of a repository."""

from collections import Counter, defaultdict
from dataclasses import dataclass

from django.db.models import Count, Q, QuerySet, Sum
from pydantic import BaseModel, Field

from curation.models import Attempt, Repository
from curation.models.packing import unpack
from harness.features import kinds as features
from harness.injection import kinds as bugs
from harness.records import Outcome

_KINDS = {Attempt.Method.INJECTION.value: bugs.KINDS, Attempt.Method.REMOVAL.value: features.KINDS}
_CAUSES = {Attempt.Method.INJECTION.value: bugs.CAUSES, Attempt.Method.REMOVAL.value: features.CAUSES}


@dataclass(frozen=True)
class Drop:
    key: str
    """The cause or, where the contract itself ruled, its reason."""
    meaning: str
    count: int
    error: bool
    """True when the tests could not tell."""


@dataclass(frozen=True)
class Yield:
    method: str
    kind: str
    meaning: str
    tried: int
    verified: int
    seconds: float
    drops: tuple[Drop, ...]


@dataclass(frozen=True)
class Audited:
    tasks: int
    audited: int
    weak: int
    unfair: int


class AttemptFilter(BaseModel):
    method: Attempt.Method | None = None
    kind: str | None = Field(default=None, pattern=r"^\w{1,32}$")
    drop: str | None = Field(default=None, pattern=r"^\w{1,32}$", description="The key of one of a yield's drops.")
    outcome: Outcome | None = None


def yields(repository: Repository) -> list[Yield]:
    """For each kind that has been tried, the most fruitful first."""
    groups = repository.attempts.exclude(kind=Attempt.WHOLE).values("method", "kind", "outcome", "reason", "cause")
    endings: defaultdict[tuple[str, str], Counter[tuple[str, str]]] = defaultdict(Counter)
    seconds: defaultdict[tuple[str, str], float] = defaultdict(float)
    for group in groups.annotate(count=Count("*"), took=Sum("seconds")):
        own = (group["method"], group["kind"])
        endings[own][group["outcome"], group["cause"] or group["reason"]] += group["count"]
        seconds[own] += group["took"]
    found = []
    for (method, kind), counts in endings.items():
        drops = tuple(
            Drop(key, cause_meaning(method, key), count, outcome == Outcome.ERROR)
            for (outcome, key), count in counts.most_common()
            if outcome != Outcome.VERIFIED
        )
        tried, meaning = counts.total(), _KINDS[method].get(kind, "")
        verified = tried - sum(drop.count for drop in drops)
        found.append(Yield(method, kind, meaning, tried, verified, seconds[method, kind], drops))
    return sorted(found, key=lambda each: (-each.verified, -each.tried, each.kind))


def cause_meaning(method: str, cause: str) -> str:
    return _CAUSES[method].get(cause, "")


def attempts(repository: Repository, wanted: AttemptFilter) -> QuerySet[Attempt]:
    rows = repository.attempts.filter(**wanted.model_dump(mode="json", exclude_none=True, exclude={"drop"}))
    if wanted.drop:
        rows = rows.filter(Q(cause=wanted.drop) | Q(cause="", reason=wanted.drop))
    return rows.select_related("task").defer("packed_record").order_by("-pk")


def bug_patch(attempt: Attempt) -> bytes:
    is_kept = attempt.method == Attempt.Method.INJECTION and attempt.packed_record
    return str(unpack(attempt.packed_record).get("bug_patch", "")).encode() if is_kept else b""


def synthetic_tasks(repository: Repository) -> int:
    return repository.attempts.filter(task__verified=True).count()


def audited(repository: Repository) -> Audited:
    counts = repository.tasks.filter(verified=True).aggregate(
        every=Count("pk"),
        known=Count("pk", filter=Q(weak__isnull=False, unfair__isnull=False)),
        weak_ones=Count("pk", filter=Q(weak=True)),
        unfair_ones=Count("pk", filter=Q(unfair=True)),
    )
    return Audited(counts["every"], counts["known"], counts["weak_ones"], counts["unfair_ones"])
