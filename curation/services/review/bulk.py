"""One verdict for many tasks that nobody has looked at."""

from itertools import islice

from django.db import transaction
from django.db.models import QuerySet

from curation.models import Event, Finding, Settlement, Task, User, Verdict
from curation.services.review.decisions import check_verdict, require_curator
from curation.services.review.settling import REVIEW_OF, settle
from curation.services.texts import typed
from harness.errors import PatchmillError

_AT_A_TIME = 500


def untouched(tasks: QuerySet[Task]) -> QuerySet[Task]:
    return tasks.filter(review=Task.Review.PENDING, opinions=0, known_answer="")


@transaction.atomic
def settle_unseen(tasks: QuerySet[Task], curator: User, verdict: str, reason: str, basis: str = Task.Basis.BULK) -> int:
    """Returns how many it settled. It passes over a task that anyone has decided on, and a later decision wins."""
    require_curator(curator)
    check_verdict(verdict)
    if not (reason := typed(reason)):
        raise PatchmillError(f"Give a reason to {verdict} tasks in bulk.")
    tasks = untouched(tasks.filter(verified=True) if verdict == Verdict.ACCEPT else tasks)
    chosen = list(tasks.order_by().values_list("pk", "revision"))
    remaining = iter(chosen)
    while rows := dict(islice(remaining, _AT_A_TIME)):
        Settlement.objects.bulk_create(
            Settlement(revision_id=revision, curator=curator, basis=basis, verdict=verdict, reason=reason)
            for revision in rows.values()
        )
        detail = f"{verdict}, unseen; {reason}"
        Event.objects.bulk_create(Event(actor=curator, action="settled", task_id=pk, detail=detail) for pk in rows)
        fault = "other" if verdict == Verdict.REJECT else ""
        Task.objects.filter(pk__in=rows).update(review=REVIEW_OF[verdict], basis=basis, fault=fault)
        # Marks that a blind review held back now count.
        ruled_on = Finding.objects.filter(revision__in=rows.values()).exclude(state=Finding.State.OPEN)
        for task in Task.objects.filter(revision__in=ruled_on.values("revision")):
            settle(task)
    return len(chosen)
