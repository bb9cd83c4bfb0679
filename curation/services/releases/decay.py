"""Whether the tasks of releases still hold, and the flag on those that do not. See docs/watch.md."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, Literal, get_args

from django.db.models import Case, F, OuterRef, Prefetch, QuerySet, Subquery, Value, When
from django.db.models.functions import Coalesce
from pydantic import BaseModel, Field

from curation.models import Job, Member, Recheck, Release, Task, User, Verification
from curation.models.packing import pack
from curation.services.listings import text_for
from harness import serialise
from harness.records import Outcome, Reason, Status, printable
from harness.runners.base import file_of
from harness.verify.judge import some

State = Literal["decayed", "unknown", "holds", "unchecked"]
STATES: tuple[State, ...] = get_args(State)


class MemberFilter(BaseModel):
    release: str | None = Field(default=None, max_length=100)
    state: State | None = None


@dataclass(frozen=True)
class Watched:
    """One task of one release."""

    id: str
    release: str
    state: State
    reason: str | None
    detail: str
    checked_at: datetime | None
    verification: int | None
    """The one that has the logs."""


@dataclass(frozen=True)
class Standing:
    """How many of a release's tasks are in each state."""

    name: str
    decayed: int
    unknown: int
    holds: int
    unchecked: int


def store(job: Job, task: Task, released: Verification, found: Verification) -> Recheck:
    """What a round found. Call it in a transaction. To be unable to tell neither raises a flag nor clears one."""
    members = Member.objects.filter(task=task, verification=released)
    shown = _against_release(released, found)
    if shown.outcome == Outcome.ERROR:
        state = Recheck.State.UNKNOWN
    elif shown.outcome == Outcome.REJECTED:
        state = Recheck.State.DECAYED
        shown.save()
        members.update(decay=shown)
    else:
        state = Recheck.State.HOLDS
        members.update(decay=None)
    return Recheck.objects.create(
        job=job, task=task, released=released, found=found, state=state, reason=shown.reason, detail=shown.detail
    )


def note(task: Task, found: Verification) -> None:
    """What a plain `verify` found. It may have used a cached environment, so it leaves a round's flag alone."""
    members = Member.objects.filter(task=task, verification__code_hash=found.code_hash)
    for released in Verification.objects.filter(pk__in=members.values("verification")):
        told = released.rechecks.filter(task=task).exclude(state=Recheck.State.UNKNOWN).order_by("pk").last()
        if told and told.state == Recheck.State.DECAYED:
            continue
        own = members.filter(verification=released)
        shown = _against_release(released, found) if same_setup(found, released) else found
        if shown.outcome == Outcome.REJECTED:
            shown.save()
            own.update(decay=shown)
        elif shown.outcome == Outcome.VERIFIED:
            # To pass under another recipe takes back only what was said under that one.
            said = own if same_setup(found, released) else own.filter(decay__environment=found.environment_id)
            said.update(decay=None)


def _against_release(released: Verification, found: Verification) -> Verification:
    """`found`, unless it is verified with lists that the release does not have: then an unsaved row that says so."""
    if found.outcome != Outcome.VERIFIED:
        return found
    then, now = released.evidence, found.evidence
    not_failing = sorted(set(then.fail_to_pass).difference(now.fail_to_pass))
    not_passing = sorted(set(then.pass_to_pass).difference(now.pass_to_pass))
    if not not_failing and not not_passing:
        return found
    # A test may only have been set aside since, so its results decide, not its list.
    runs = [run.record for run in found.runs.filter(early=False, side__in=("before", "after"))]

    def skipped_over(test: str) -> bool:
        narrower = bool(now.targets) and now.targets != then.targets and file_of(test) not in now.targets
        return narrower and all(run.status(test) is Status.MISSING for run in runs)

    def always(test: str, side: str, *statuses: Status) -> bool:
        return skipped_over(test) or all(run.status(test) in statuses for run in runs if run.side == side)

    broken = [test for test in not_failing + not_passing if not always(test, "after", Status.PASSED)]
    if broken:
        reason, detail = Reason.BREAKS_TESTS, f"{some(broken)} stopped passing with the fix."
    elif tests := [test for test in not_failing if not always(test, "before", Status.FAILED, Status.ERROR)]:
        reason, detail = Reason.NO_FAIL_TO_PASS, f"{some(tests)} no longer failed without the fix."
    elif tests := [test for test in not_passing if not always(test, "before", Status.PASSED)]:
        reason, detail = Reason.BREAKS_TESTS, f"{some(tests)} stopped passing without the fix."
    elif tests := list(filter(skipped_over, not_failing + not_passing)):
        reason, detail = Reason.TIMEOUT, f"{some(tests)} did not run, as the whole suite went over the time budget."
    else:
        return found
    return Verification(
        code_hash=found.code_hash,
        outcome=reason.outcome.value,
        reason=reason.value,
        detail=printable(detail),
        environment=found.environment,
        packed_evidence=pack(serialise.dump(replace(now, broken=tuple(broken)))),
        log=found.log.name,
    )


def same_setup(one: Verification, other: Verification) -> bool:
    """By content, since a later version may store the same recipe under another key."""
    if one.environment_id == other.environment_id:
        return True
    return bool(one.environment and other.environment and one.environment.setup == other.environment.setup)


def members(wanted: MemberFilter) -> QuerySet[Any]:
    """Rows for `watched`. Those that need attention come first."""
    found = _with_state(Member.objects.filter(**{"release__name": printable(wanted.release)} if wanted.release else {}))
    if wanted.state:
        found = found.filter(state=wanted.state)
    order = Case(*(When(state=state, then=place) for place, state in enumerate(STATES)))
    related = ("task__repository", Prefetch("decay", Verification.objects.defer("packed_evidence")))
    named: QuerySet[Any] = found.annotate(name=F("release__name")).prefetch_related(*related)
    return named.order_by(order, "-release_id", "task_id")


def watched(page: Iterable[Any], reader: User | None = None) -> list[Watched]:
    """Without a reader, nothing is hidden."""
    rows = list(page)
    checks = Recheck.objects.in_bulk([row.recheck for row in rows if row.recheck])

    def one(row: Any) -> Watched:
        flag, last = row.decay, checks.get(row.recheck)
        if flag and not (last and last.state == Recheck.State.DECAYED):
            reason, detail, at, logs = flag.reason, flag.detail, flag.created_at, flag.pk
            if last and last.state == Recheck.State.UNKNOWN and last.created_at > at:
                detail += f" A later round could not tell: {last.detail}"
        elif last:
            reason, detail, at, logs = last.reason, last.detail, last.created_at, last.found_id
        else:
            reason, detail, at, logs = "", "", None, None
        shown = text_for(reader, detail, row.task.repository) if reader else detail
        return Watched(row.task.public_id, row.name, row.state, reason or None, shown, at, logs)

    return list(map(one, rows))


def standings(release: str | None = None) -> list[Standing]:
    """Of every release, newest first, or of the one that is named."""
    releases = Release.objects.filter(**{"name": release} if release else {})
    found = _with_state(Member.objects.filter(release__in=releases))
    counts = Counter(found.values_list("release", "state"))
    return [
        Standing(name, *(counts[pk, state] for state in STATES))
        for pk, name in releases.order_by("-pk").values_list("pk", "name")
    ]


def _with_state(found: QuerySet[Member]) -> QuerySet[Any]:
    latest = Recheck.objects.filter(task=OuterRef("task"), released=OuterRef("verification")).order_by("-pk")
    told = Coalesce(Subquery(latest.values("state")[:1]), Value("unchecked"))
    return found.annotate(
        recheck=Subquery(latest.values("pk")[:1]),
        state=Case(When(decay__isnull=False, then=Value("decayed")), default=told),
    )
