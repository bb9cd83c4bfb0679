"""The queue of tasks that runs cast doubt on, and rulings on them."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any, Literal

from django.db.models import Case, Q, QuerySet, When
from django.utils import timezone
from pydantic import BaseModel

from curation.errors import ConflictError
from curation.exclusion import writing
from curation.models import Revision, Sample, Suspect, Task, User, Verdict
from curation.services import trail
from curation.services.evaluations.options import Label
from curation.services.review.decisions import require_curator
from curation.services.review.policy import Rules
from curation.services.review.settling import reread, settle
from curation.services.texts import typed
from harness.errors import PatchmillError
from harness.records import digest, printable
from harness.wording import count

FEWEST_RUNS = 2
TESTED = ("resolved", "unresolved", "timeout")
"""The verdicts of patches that applied. Only those say anything about a task."""
_FAILED_UNTESTED = ("empty_patch", "patch_failed")


class SuspectFilter(BaseModel):
    kind: Literal["far", "unsolved", "trivial"] | None = None
    state: Literal["open", "kept", "rejected"] = "open"
    task: Label | None = None


def seen_by(viewer: User | None) -> QuerySet[Suspect]:
    """A colleague's ruling is hidden while the task's review is blind. A command has no viewer."""
    if viewer is None:
        return Suspect.objects.all()
    return Suspect.objects.filter(Q(ruled_by=None) | Q(ruled_by=viewer) | ~Rules.now().sealed(viewer, "task__"))


def suspects(wanted: SuspectFilter, viewer: User | None = None) -> QuerySet[Suspect]:
    """The gravest kind first. A task that was rejected otherwise no longer waits."""
    names = {"kind": wanted.kind, "state": wanted.state, "task__public_id": wanted.task}
    found = seen_by(viewer).filter(**{name: value for name, value in names.items() if value})
    found = found.exclude(Q(state=Suspect.State.OPEN, task__review=Task.Review.REJECTED))
    gravity = Case(*(When(kind=kind, then=place) for place, kind in enumerate(Suspect.Kind.values)))
    whole = found.select_related("task__repository", "revision", "ruled_by").defer(*Revision.patch_fields("revision__"))
    return whole.order_by(gravity, "pk")


@writing()
def reconsider(task: int, revision: int) -> None:
    """After its attempts have changed."""
    found = dict(_doubts(Sample.objects.filter(revision=revision, is_check=False)))
    stored = Suspect.objects.filter(revision=revision)
    stored.filter(state=Suspect.State.OPEN).exclude(kind__in=found).delete()
    for kind, (evidence, grounds) in found.items():
        defaults = {"task_id": task, "evidence": evidence, "grounds": grounds}
        suspect, _ = stored.get_or_create(revision_id=revision, kind=kind, defaults=defaults)
        # A ruling covers the patches that were there to be seen.
        is_news = suspect.state == Suspect.State.KEPT and not {*grounds} <= {*suspect.grounds}
        if suspect.state == Suspect.State.OPEN or is_news:
            stored.filter(pk=suspect.pk).update(state=Suspect.State.OPEN, **defaults)


def _doubts(samples: QuerySet[Sample]) -> Iterator[tuple[str, tuple[str, list[str]]]]:
    by_run = defaultdict(list)
    for run, verdict in samples.filter(verdict__in=TESTED + _FAILED_UNTESTED).values_list("evaluation", "verdict"):
        by_run[run].append(verdict)
    verdicts = [verdict for each in by_run.values() for verdict in each]
    tested = sum(any(verdict in TESTED for verdict in each) for each in by_run.values())
    tally = f"{count(len(verdicts), 'attempt')} in {count(len(by_run), 'run')}"
    if tested >= FEWEST_RUNS and "resolved" not in verdicts:
        yield Suspect.Kind.UNSOLVED, (f"None of {tally} resolved it.{_always_failing(samples)}", [])
    if tested >= FEWEST_RUNS and {*verdicts} == {"resolved"}:
        yield Suspect.Kind.TRIVIAL, (f"All {tally} resolved it.", [])
    if far := list(samples.exclude(distance="").order_by("-pk").values_list("evaluation__name", "distance", "patch")):
        patches = sorted({digest(bytes(patch or b""))[:16] for _, _, patch in far})
        others = f" {len(patches) - 1:,} more resolved it far from gold." * (len(patches) > 1)
        yield Suspect.Kind.FAR, (f"A patch of {far[0][0]} resolved it. {far[0][1]}{others}", patches)


def _always_failing(samples: QuerySet[Sample]) -> str:
    """One test that stops every patch may ask for what the statement does not."""
    grades = (each.grade for each in samples.filter(verdict__in=TESTED).only("packed_grade"))
    failing = [{*(grade.failures or ())} for grade in grades if grade]
    if not (always := sorted(set.intersection(*failing)) if failing else []):
        return ""
    more = f" and {len(always) - 1:,} more" * (len(always) > 1)
    return f" Every patch that was tested fails {printable(always[0])[:300]}{more}."


@writing()
def rule(task: Task, curator: User, ruling: str, reason: str) -> None:
    """On all the open doubts about it. A rejection stands over every review, and releases that have it keep it."""
    require_curator(curator, "rule on a suspect")
    if ruling not in ("keep", "reject"):
        raise PatchmillError("The ruling must be keep or reject.")
    if not (reason := typed(reason)):
        raise PatchmillError(f"Give a reason to {ruling} the task.")
    reread(task)
    doubts = task.suspicions.filter(state=Suspect.State.OPEN)
    if not (kinds := [each.get_kind_display().lower() for each in doubts]):
        raise ConflictError(f"{task} is not in the queue of suspects. A ruling, or later results, may have cleared it.")
    state = Suspect.State.KEPT if ruling == "keep" else Suspect.State.REJECTED
    if ruling == "reject":
        if task.known_answer:
            raise PatchmillError(f"{task} is a calibration task, and is never exported. Keep it.")
        basis = Task.Basis.ADJUDICATION
        task.current.settlements.create(curator=curator, basis=basis, verdict=Verdict.REJECT, reason=reason)
        settle(task)
    doubts.update(state=state, reason=reason, ruled_by=curator, ruled_at=timezone.now())
    trail.record(curator, "suspect", f"{state} ({', '.join(dict.fromkeys(kinds))}); {reason}", task)


def suspect_json(suspect: Suspect) -> dict[str, Any]:
    facts = {name: getattr(suspect, name) for name in ("kind", "evidence", "state", "reason")}
    ruled_by = suspect.ruled_by.name if suspect.ruled_by else None
    return {"task": suspect.task.public_id, "revision": suspect.revision.number, **facts, "ruled_by": ruled_by}
