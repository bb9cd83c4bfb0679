"""A home of made-up tasks, written straight to the database. Django must have started."""

import random
from datetime import timedelta

from django.core.management.color import no_style
from django.db import connection, transaction
from django.db.models import F
from django.utils import timezone

from curation.models import Commit, Decision, Event, Finding, Repository, Revision, Task
from curation.services import accounts
from curation.services.review.settings import set_policy
from curation.services.verifications import Unsaved
from harness import records
from harness.errors import PatchmillError
from harness.records import Reason, Status, TestResult

_ORIGIN = "benchmark"
_LANGUAGES = ("python", "javascript", "typescript", "go", "rust", "java")
_LOSSES = (Reason.NO_TEST_CHANGE, Reason.NO_TEST_CHANGE, Reason.NO_FAIL_TO_PASS, Reason.ENVIRONMENT)
_SENTENCE = "Summing the prices of a basket leaves the first one out, so that the total comes out too low. "


def _patch(path: str, hunks: int) -> bytes:
    around = "     price = rounded(price, places=2)\n" * 3
    change = f"{around}-    return sum(prices[1:])\n+    return sum(prices)\n{around}"
    parts = (f"@@ -{at},7 +{at},7 @@ def total(prices):\n{change}" for at in range(1, hunks * 20, 20))
    return f"--- a/{path}\n+++ b/{path}\n{''.join(parts)}".encode()


@transaction.atomic
def fill(count: int) -> None:
    """Half are decided on, a third leak, and each has three commits beside it that gave no task."""
    if Task.objects.filter(origin=_ORIGIN).exists():
        return
    if Task.objects.exists():
        raise PatchmillError("This home has real tasks. Give the benchmark a folder of its own.")
    chance, now = random.Random(1), timezone.now()
    people = [accounts.add_user(f"reviewer {number}", "reviewer") for number in range(8)]
    accounts.add_user("curator", "curator")
    set_policy({"share": 0.2}, accounts.owner())
    repositories = [Repository.objects.create(name=f"made/up-{n}", location=f"/made-up/{n}") for n in range(200)]
    candidate = records.Candidate("0" * 40, _patch("tests/test_shop.py", 3), _patch("shop.py", 5), "python")
    failing, *passing = (f"tests/test_shop.py::test_case_{number}" for number in range(500))
    after = dict.fromkeys([failing, *passing], TestResult(Status.PASSED))
    before = after | {failing: TestResult(Status.FAILED, "assert 2 == 3")}
    runs = (records.Run("before", before), records.Run("after", after)) * 2
    found = records.Verification(None, "", records.Evidence((failing,), tuple(passing)), runs=runs)
    verification = Unsaved.of(candidate, found).save(repositories[0])

    def task(pk: int) -> Task:
        review = chance.choices(("pending", "accepted", "rejected", "disputed"), (50, 35, 14, 1))[0]
        language = chance.choice(_LANGUAGES)
        return Task(
            pk=pk,
            public_id=f"patchbench-{language}-real-{pk:04d}",
            repository=chance.choice(repositories),
            language=language,
            origin=_ORIGIN,
            verification=verification,
            verified=True,
            leaks=pk % 3 == 0,
            thin=chance.random() < 0.3,
            size=int(chance.lognormvariate(2.5, 1.2)),
            draw=chance.random(),
            review=review,
            basis="review" if review in ("accepted", "rejected") else "",
            fault="clarity" if review == "rejected" else "",
            opinions=review != "pending",
        )

    tasks = Task.objects.bulk_create(map(task, range(1, count + 1)))
    patches = {"gold_patch": candidate.gold_patch, "test_patch": candidate.test_patch}
    Revision.objects.bulk_create(
        Revision(pk=each.pk, task=each, statement=f"{_SENTENCE * 3}Number {each.pk}.", **patches) for each in tasks
    )
    Task.objects.update(revision=F("pk"))
    Finding.objects.bulk_create(
        Finding(revision_id=each.pk, kind="function", severity="leak", start=0, end=7, text="Summing")
        for each in tasks
        if each.leaks
    )
    decided = [each for each in tasks if each.opinions]
    Decision.objects.bulk_create(
        Decision(
            revision_id=each.pk,
            reviewer=chance.choice(people),
            verdict="accept" if each.review == "accepted" else "reject",
            decided_at=now - timedelta(days=chance.random() * 60),
        )
        for each in decided
    )
    Event.objects.bulk_create(Event(actor=people[0], action="decided", task=each) for each in decided)
    Commit.objects.bulk_create(
        Commit(
            repository_id=each.repository_id,
            sha=f"{each.pk:039x}{other}",
            committed_at=now,
            task=None if other else each,
            reason=chance.choice(_LOSSES) if other else "",
        )
        for each in tasks
        for other in range(4)
    )
    with connection.cursor() as cursor:
        for statement in connection.ops.sequence_reset_sql(no_style(), [Task, Revision]):
            cursor.execute(statement)
        if connection.vendor == "postgresql":
            cursor.execute("ANALYZE")  # As autovacuum would have, over the months of making so many.
