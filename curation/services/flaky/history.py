"""Turns stored verifications into each flaky test's history, a bounded number at a time.

Nothing is written when a verification is saved. So old homes, and the past of a test that flips only today, are read
in the same way as new results.
"""

from collections.abc import Iterable, Sequence

from django.db.models import Max, Q, QuerySet

from curation.exclusion import writing
from curation.models import Commit, FlakyTest, Observation, Reading, Repository, Run, Verification
from curation.services.flaky import excused
from curation.services.progress import Progress
from harness.errors import CancelledError
from harness.records import Reason, Status, digest, printable

FOR_A_PAGE = 20
FOR_A_JOB = 500
# Otherwise the test was not run on both sides, or the runs were cut short.
_COMPARED = ("", Reason.FLAKY, Reason.BREAKS_TESTS, Reason.NO_FAIL_TO_PASS)


def verifications_of(repository: Repository) -> QuerySet[Verification]:
    """Those that a later try has replaced are found by their environment."""
    current = Q(pk__in=repository.commits.values("verification"))
    return Verification.objects.filter(current | Q(environment__in=repository.environments.all()))


def tries_of(commit: Commit) -> QuerySet[Verification]:
    code_hash = commit.verification.code_hash if commit.verification else ""
    same = Q(code_hash=code_hash, environment__repository=commit.repository_id) if code_hash else Q(pk=None)
    return Verification.objects.filter(same | Q(pk=commit.verification_id))


def follow(repository: Repository, tests: Iterable[str]) -> None:
    rows = [FlakyTest(repository=repository, test=test, key=digest(test)) for test in sorted(map(printable, tests))]
    known = set(FlakyTest.objects.filter(repository=repository).values_list("key", flat=True)) if rows else ()
    FlakyTest.objects.bulk_create([row for row in rows if row.key not in known], ignore_conflicts=True)


def find(repository: Repository, test: str) -> FlakyTest | None:
    return FlakyTest.objects.filter(repository=repository, key=digest(printable(test))).first()


def catch_up(
    repository: Repository, most: int | None = FOR_A_PAGE, first: Commit | None = None, progress: Progress | None = None
) -> int:
    """Reads at most this many: `first`'s, then the flaky, then the newest. Returns how many are still unread."""
    follow(repository, excused.quarantined(repository))
    every = verifications_of(repository).filter(reason__in=_COMPARED).order_by("-pk")
    own = every.filter(pk__in=tries_of(first)) if first else every.none()
    fresh = Q(reason=Reason.FLAKY, reading=None)
    chosen = _first(most, own.filter(fresh), every.filter(fresh))
    follow(repository, {test for pk in chosen for test in every.get(pk=pk).evidence.flaky})
    last = FlakyTest.objects.filter(repository=repository).aggregate(last=Max("pk"))["last"]
    if last is None:
        return 0
    tests = list(FlakyTest.objects.filter(repository=repository, pk__lte=last))
    stale = Q(reading=None) | Q(reading__last_test__lt=last)
    # A flaky one is marked as read only once its own tests are followed.
    unread = every.filter(stale).exclude(fresh)
    for pk in _first(most, chosen, unread.filter(pk__in=own), unread):
        if progress and progress.stop.is_set():
            raise CancelledError
        _read(Verification.objects.get(pk=pk), tests, last)
    return every.filter(stale).count()


def _first(most: int | None, *groups: QuerySet[Verification] | list[int]) -> list[int]:
    ids = (group if isinstance(group, list) else group.values_list("pk", flat=True)[:most] for group in groups)
    return list(dict.fromkeys(pk for group in ids for pk in group))[:most]


def _read(verification: Verification, tests: Sequence[FlakyTest], last: int) -> None:
    runs = list(verification.runs.filter(early=False, side__in=("before", "after")).order_by("-side", "pk"))
    seen = [_observe(test, verification, runs) for test in tests if any(test.test in r.record.results for r in runs)]
    with writing():
        Observation.objects.bulk_create(seen, ignore_conflicts=True)
        Reading.objects.update_or_create(verification=verification, defaults={"last_test": last})


def _observe(test: FlakyTest, verification: Verification, runs: Sequence[Run]) -> Observation:
    before, after = ([run.record.status(test.test) for run in runs if run.side == s] for s in ("before", "after"))
    pairs = [side for side in (before, after) if len(side) > 1 and Status.MISSING not in side]
    return Observation(
        test=test,
        verification=verification,
        runs=[{"id": run.pk, "side": run.side, "status": run.record.status(test.test).value} for run in runs],
        pairs=len(pairs),
        flips=sum(len({Status.FAILED if status.failing else status for status in side}) > 1 for side in pairs),
        blamed=verification.reason == Reason.FLAKY and test.test in verification.evidence.flaky,
        repaired=all(status.failing for status in before) and Status.PASSED in after,
    )
