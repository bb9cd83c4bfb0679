"""One verdict for many tasks that nobody has looked at."""

from collections.abc import Iterator

from django.db.models import QuerySet

from curation.exclusion import writing
from curation.models import Event, Finding, Settlement, SpotMember, SpotReview, Task, User, Verdict
from curation.services.review.decisions import check_verdict, require_curator
from curation.services.review.settling import REVIEW_OF, settle
from curation.services.texts import typed
from harness.errors import PatchmillError

_AT_A_TIME = 500


def open_samples() -> QuerySet[SpotMember]:
    """Tasks that a person must see."""
    return SpotMember.objects.filter(spot__state=SpotReview.State.OPEN, sampled=True)


def untouched(tasks: QuerySet[Task]) -> QuerySet[Task]:
    return tasks.filter(review=Task.Review.PENDING, opinions=0, known_answer="")


@writing()
def settle_unseen(tasks: QuerySet[Task], curator: User, verdict: str, reason: str, basis: str = Task.Basis.BULK) -> int:
    """Returns how many it settled. It passes over a task that anyone has decided on, and a later decision wins."""
    require_curator(curator)
    check_verdict(verdict)
    if not (reason := typed(reason)):
        raise PatchmillError(f"Give a reason to {verdict} tasks in bulk.")
    if verdict == Verdict.ACCEPT:
        tasks = tasks.filter(Task.STANDING).exclude(pk__in=open_samples().values("task"))
    chosen = list(untouched(tasks).order_by().values_list("pk", "revision"))
    for rows in _in_parts(chosen):
        Settlement.objects.bulk_create(
            Settlement(revision_id=revision, curator=curator, basis=basis, verdict=verdict, reason=reason)
            for revision in rows.values()
        )
        fault = "other" if verdict == Verdict.REJECT else ""
        _change(rows, curator, f"{verdict}, unseen; {reason}", review=REVIEW_OF[verdict], basis=basis, fault=fault)
    return len(chosen)


@writing()
def reopen(tasks: QuerySet[Task], curator: User) -> int:
    """Puts those that were settled unseen back in the queue, and returns how many."""
    require_curator(curator)
    chosen = list(tasks.filter(basis__in=(Task.Basis.SPOT, Task.Basis.BULK)).order_by().values_list("pk", "revision"))
    for rows in _in_parts(chosen):
        Settlement.objects.filter(revision__in=rows.values()).delete()
        _change(rows, curator, "reopened", review=Task.Review.PENDING, basis="", fault="")
    return len(chosen)


def _in_parts(chosen: list[tuple[int, int]]) -> Iterator[dict[int, int]]:
    return (dict(chosen[at : at + _AT_A_TIME]) for at in range(0, len(chosen), _AT_A_TIME))


def _change(rows: dict[int, int], curator: User, detail: str, **columns: str) -> None:
    """`rows` has each task's revision."""
    Event.objects.bulk_create(Event(actor=curator, action="settled", task_id=pk, detail=detail) for pk in rows)
    Task.objects.filter(pk__in=rows).update(**columns)
    # People's marks count only outside a blind review.
    ruled_on = Finding.objects.filter(revision__in=rows.values()).exclude(state=Finding.State.OPEN)
    for task in Task.objects.filter(revision__in=ruled_on.values("revision")):
        settle(task)
