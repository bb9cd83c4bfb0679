"""Quarantining a test and lifting that. Both verify again what they affect."""

from dataclasses import dataclass

from django.db.models import Q

from curation.errors import ConflictError
from curation.exclusion import writing
from curation.models import Commit, FlakyTest, Job, Quarantine, Task, User
from curation.services import jobs, trail
from curation.services.flaky import excused, history, reports
from curation.services.options import MineOptions, VerifyOptions
from curation.services.review.decisions import require_curator
from curation.services.texts import typed
from harness.errors import PatchmillError
from harness.records import Outcome
from harness.wording import count

NEVER_FAIL_TO_PASS = (
    "A fail_to_pass test is never quarantined: where this test fails without the fix and passes with it, "
    "it still counts, and a flip still rejects the commit."
)
_LONGEST_ID_BYTES = 2000
"""PostgreSQL's index holds little more."""
_NAMED = 50


@dataclass(frozen=True)
class Affected:
    """What is to be verified again, with the limits of the repository's latest mining."""

    mining: MineOptions | None
    verifying: VerifyOptions | None
    unexcused: tuple[str, ...] = ()
    """The tasks and commits in which the test is fail_to_pass."""

    @property
    def commits(self) -> tuple[str, ...]:
        return self.mining.commits if self.mining else ()

    @property
    def tasks(self) -> tuple[str, ...]:
        return self.verifying.tasks if self.verifying else ()

    def __str__(self) -> str:
        parts = [count(len(own), noun) for own, noun in ((self.commits, "commit"), (self.tasks, "task")) if own]
        words = f"Verifying {' and '.join(parts)} again." if parts else "Nothing needs to be verified again."
        if self.unexcused:
            words += f" It still counts in {_some(self.unexcused, 3)}: a fail_to_pass test is never quarantined."
        return words


def impose(test: FlakyTest, reason: str, user: User) -> Affected:
    """The caller runs or queues what is affected."""
    require_curator(user, "change a quarantine")
    reason = typed(reason)
    if len(test.test.encode()) > _LONGEST_ID_BYTES:
        raise PatchmillError("The test's id is too long. Put it under `quarantine` in the recipe override.")
    if test.test in excused.by_override(test.repository):
        raise ConflictError("The recipe override already quarantines this test.")
    history.catch_up(test.repository)
    repairing = test.observations.filter(repaired=True).values("verification")
    unmined = test.repository.tasks.filter(commit=None, verification__in=repairing).order_by("pk")
    unexcused = (*map(name_of, reports.commits_with(test, repaired=True)), *map(str, unmined))
    affected = _affected(test, Q(outcome=Outcome.REJECTED, pk__in=reports.commits_with(test, blamed=True)), unexcused)
    with writing():
        values = {"reason": reason, "created_by": user}
        if not Quarantine.objects.get_or_create(repository=test.repository, test=test.test, defaults=values)[1]:
            raise ConflictError("This test is already quarantined.")
        _record(user, f"quarantined {test} in {test.repository}" + (f" ({reason})" if reason else ""), affected)
    return affected


def lift(test: FlakyTest, user: User) -> Affected:
    require_curator(user, "change a quarantine")
    row = reports.quarantine_of(test)
    if test.test in excused.by_override(test.repository):
        raise ConflictError("The recipe override quarantines this test. Take it out of the override first.")
    if row is None:
        raise ConflictError("This test is not quarantined.")
    history.catch_up(test.repository)
    since = reports.commits_with(test, pairs__gt=0, repaired=False, verification__created_at__gte=row.created_at)
    affected = _affected(test, Q(pk__in=since))
    with writing():
        if not Quarantine.objects.filter(pk=row.pk).delete()[0]:
            raise ConflictError("This test is not quarantined.")
        _record(user, f"lifted the quarantine of {test} in {test.repository}", affected)
    return affected


def queue(test: FlakyTest, affected: Affected, user: User) -> list[Job]:
    """A job that is already running has read the old quarantine, and will not do."""
    queued = []
    if affected.mining:
        queued.append(jobs.submit_mine(test.repository, affected.mining, user, afresh=True))
    if affected.verifying:
        queued.append(jobs.submit_verify(affected.verifying, user, afresh=True))
    return queued


def name_of(commit: Commit) -> str:
    return commit.task.public_id if commit.task else commit.sha[:10]


def _affected(test: FlakyTest, commits: Q, unexcused: tuple[str, ...] = ()) -> Affected:
    repository = test.repository
    shas = tuple(repository.commits.filter(commits, task=None).order_by("committed_at").values_list("sha", flat=True))
    tasks = _tasks_with(test)
    last = repository.jobs.filter(kind=Job.Kind.MINE).order_by("pk").last()
    limits = {name: last.options[name] for name in ("timeout", "budget") if last and name in last.options}
    mining = MineOptions(commits=shas, retry=True, **limits) if shas else None
    return Affected(mining, VerifyOptions(tasks=tasks, **limits) if tasks else None, unexcused)


def _tasks_with(test: FlakyTest) -> tuple[str, ...]:
    """Verified tasks too: with the test in pass_to_pass, they would fail a good patch now and then."""
    tasks = Task.objects.filter(repository=test.repository)
    seen = test.observations.filter(Q(repaired=False) | Q(blamed=True)).values("verification")
    ids = set(tasks.filter(verification__in=seen).values_list("public_id", flat=True))
    # The lists alone say it for those that the history has not reached.
    unread = tasks.exclude(verification__reading__last_test__gte=test.pk).select_related("verification")
    for task in unread.iterator(100):
        if found := task.verification and task.verification.evidence:
            lists = (found.pass_to_pass, found.flaky, found.broken, found.set_aside)
            ids.update([task.public_id] * any(test.test in each for each in lists))
    return tuple(sorted(ids))


def _record(user: User, action: str, affected: Affected) -> None:
    names = (*(sha[:10] for sha in affected.commits), *affected.tasks)
    trail.record(user, "quarantine", action + (f"; verifying again: {_some(names, _NAMED)}" if names else ""))


def _some(names: tuple[str, ...], most: int) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")
