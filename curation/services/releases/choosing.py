"""Which tasks a cut takes, and why it leaves the others."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import UTC
from itertools import chain
from typing import Any

from django.db.models import Count, QuerySet

from curation.models import Repository, Task
from curation.services import listings, selecting
from curation.services.licences.gate import PublicGate
from curation.services.licences.reading import read_missing
from curation.services.plan.filling import fill
from curation.services.progress import Progress
from curation.services.releases.options import AuditResult, Wanted
from curation.services.releases.states import unreachable
from harness.errors import PatchmillError

UNTRIED = "it is imported, and `patchmill verify` has not run it"
UNVERIFIED = "it failed its last verification"
UNDATED = "it has no date"
BEYOND_PLAN = "the sourcing plan has no place for it"
_BY_REVIEW: dict[str, str] = {
    Task.Review.PENDING: "it is not reviewed yet",
    Task.Review.DISPUTED: "its reviewers disagree",
    Task.Review.REJECTED: "it was rejected in review",
}
AUDIT_RESULTS: dict[AuditResult, Callable[[Task], bool]] = {
    "strong": lambda task: task.weak is False,
    "weak": lambda task: task.weak is True,
    "fair": lambda task: task.unfair is False,
    "unfair": lambda task: task.unfair is True,
    "unaudited": lambda task: task.weak is None or task.unfair is None,
}
_COLUMNS = (
    *("public_id", "language", "source", "origin", "basis", "repository", "verified"),
    *(f"revision__{name}" for name in ("base_commit", "fixed_at", "code_hash", "statement_hash")),
)


@dataclass(frozen=True)
class Chosen:
    tasks: list[Task]
    """Oldest first, and all as they were at one moment."""
    left_out: dict[str, int]
    """How many of the home's other tasks are out for each reason, the commonest first."""
    gate: PublicGate | None
    """The one that they passed, if the release is public."""
    targets: dict[str, int] = field(default_factory=dict)
    shortfall: tuple[str, ...] = ()

    def as_json(self) -> dict[str, Any]:
        return {"tasks": len(self.tasks), "left_out": self.left_out, "shortfall": list(self.shortfall)}


def choose(wanted: Wanted, repos: Mapping[str, str] | None = None, progress: Progress | None = None) -> Chosen:
    """Without `progress` it reads no repository, so it knows only the licences that have been read before."""
    check_filters(wanted)
    left_out = _never_considered(wanted.status)
    names = Repository.objects.in_bulk()
    tasks = []
    for task in _considered(wanted.status).iterator(chunk_size=5000):
        task.repository = names.get(task.repository_id) or task.repository
        if why := _filtered_out(task, wanted):
            left_out[why] += 1
        else:
            tasks.append(task)
    lost = _consult_repositories(tasks, wanted, repos or {}, progress) if progress else {}
    gate = PublicGate(bundled=wanted.bundle) if wanted.public else None
    sifted = list(
        selecting.sift(tasks, wanted, lambda task: lost.get(task.pk) or (gate.objection(task) if gate else ""))
    )
    left_out.update(why for _, why in sifted if why)
    tasks = [task for task, why in sifted if not why]
    if not wanted.plan:
        return Chosen(tasks, dict(left_out.most_common()), gate)
    filled = fill(tasks)
    left_out[BEYOND_PLAN] = len(tasks) - len(filled.tasks)
    shortfall = tuple(map(str, filled.shortfall))
    return Chosen(filled.tasks, dict((+left_out).most_common()), gate, filled.targets, shortfall)


def _consult_repositories(
    tasks: list[Task], wanted: Wanted, repos: Mapping[str, str], progress: Progress
) -> dict[int, str]:
    """Reads the licences that the gate needs. Returns, by task, why it cannot be bundled."""
    if not (wanted.bundle or wanted.public):
        return {}
    # All of a group of near-duplicates, since the next stands in for one that fails.
    lenient = wanted.model_copy(update={"one_per_group": False})
    hopeful = [task for task, why in selecting.sift(tasks, lenient) if not why]
    lost = unreachable(hopeful, repos, progress) if wanted.bundle else {}
    if wanted.public:
        read_missing([task for task in hopeful if task.pk not in lost], repos, progress)
    return lost


def check_filters(wanted: Wanted) -> None:
    """A misspelt name would otherwise make a smaller release, for good."""
    known = Repository.objects.filter(name__in=wanted.repositories).values_list("name", flat=True)
    if unknown := sorted({*wanted.repositories} - {*known}):
        raise PatchmillError(f"There is no repository {unknown[0]!r} in this home. Give its name as tasks show it.")
    languages = listings.task_languages() if wanted.languages else []
    if unknown := sorted({*wanted.languages} - {*languages}):
        raise PatchmillError(f"No task is in {unknown[0]!r}. This home has: {', '.join(languages) or 'no tasks'}.")


def why_nothing(wanted: Wanted, chosen: Chosen) -> str:
    outside = {UNTRIED, UNVERIFIED, *_BY_REVIEW.values()}
    reasons = chain.from_iterable([why] * tasks for why, tasks in chosen.left_out.items() if why not in outside)
    advice = " `patchmill licences` shows what keeps a task out of a public release." * wanted.public
    return f"No release was cut. {selecting.why_nothing(wanted.status, reasons)}{advice}"


def _considered(status: selecting.Status) -> QuerySet[Task]:
    return selecting.selection(status).select_related("revision").only(*selecting.COLUMNS, *_COLUMNS)


def _never_considered(status: selecting.Status) -> Counter[str]:
    others = Task.objects.exclude(pk__in=selecting.selection(status).values("pk"))
    found = Counter[str]()
    for verified, untried, review, tasks in others.values_list("verified", "untried", "review").annotate(Count("pk")):
        found[_BY_REVIEW[review] if verified else UNTRIED if untried else UNVERIFIED] += tasks
    return found


def _filtered_out(task: Task, wanted: Wanted) -> str:
    return next(_objections(task, wanted), "")


def _objections(task: Task, wanted: Wanted) -> Iterator[str]:
    if wanted.repositories and task.repository.name not in wanted.repositories:
        yield "it is of another repository"
    if wanted.languages and task.language not in wanted.languages:
        yield "it is in another language"
    if wanted.sources and task.source not in wanted.sources:
        yield f"it is {task.source}"
    if wanted.after:
        if (moment := task.current.fixed_at) is None:
            yield UNDATED
        elif moment.astimezone(UTC).date() <= wanted.after:
            yield f"it is dated {wanted.after} or earlier"
    for result in wanted.audit:
        if not AUDIT_RESULTS[result](task):
            yield "it has been audited" if result == "unaudited" else f"no audit has found it {result}"
