"""What the pages, the API and the commands say of flaky tests. All of it is read from observations."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.db.models import Count, Max, OuterRef, Q, QuerySet, Subquery, Sum

from curation.models import Commit, FlakyTest, Investigation, Observation, Quarantine, Repository, Run
from curation.services.flaky import excused, history
from harness.records import Status


@dataclass(frozen=True)
class Summary:
    id: int
    test: str
    verifications: int
    pairs: int
    flips: int
    flip_rate: float | None
    """The share of pairs of like runs whose results differ. None without a pair."""
    lost_commits: int
    """Rejected as flaky because of it, and never made tasks."""
    lost_tasks: int
    """Tasks that it has made unverified."""
    quarantined: bool
    in_override: bool
    cause: str | None
    """By the latest investigation."""
    cause_title: str


@dataclass(frozen=True)
class Sighting:
    """An observation, with the commit that it was a try of."""

    observation: Observation
    commit: Commit | None

    @property
    def current(self) -> bool:
        return self.commit is not None and self.commit.verification_id == self.observation.verification_id


def tests_of(repository: Repository, commit: Commit | None) -> QuerySet[FlakyTest]:
    """Those that flip most come first."""
    tests = FlakyTest.objects.filter(repository=repository)
    if commit:
        tests = tests.filter(
            pk__in=Observation.objects.filter(verification__in=history.tries_of(commit)).values("test")
        )
    flips = Observation.objects.filter(test=OuterRef("pk")).values("test").annotate(all=Sum("flips")).values("all")
    return tests.order_by(Subquery(flips).desc(nulls_last=True), "test")


def summaries(repository: Repository, tests: Sequence[FlakyTest]) -> list[Summary]:
    seen = Observation.objects.filter(test__in=tests).values("test")
    totals = {row["test"]: row for row in seen.annotate(n=Count("pk"), paired=Sum("pairs"), flipped=Sum("flips"))}
    blamed = "verification__observations__test"
    is_lost = Q(**{f"{blamed}__in": tests}, verification__observations__blamed=True)
    lost = repository.commits.filter(is_lost)
    unmined = dict(repository.tasks.filter(is_lost, commit=None).values_list(blamed).annotate(tasks=Count("pk")))
    counts = lost.values_list(blamed).annotate(commits=Count("pk", filter=Q(task=None)), tasks=Count("task"))
    costs = {test: (commits, tasks) for test, commits, tasks in counts}
    newest = Investigation.objects.filter(test__in=tests).values("test").annotate(last=Max("pk")).values("last")
    latest = {each.test_id: each for each in Investigation.objects.filter(pk__in=newest).defer("packed_diagnosis")}
    by_curators, by_override = excused.by_curators(repository), excused.by_override(repository)

    def summary(test: FlakyTest) -> Summary:
        total, found = totals.get(test.pk), latest.get(test.pk)
        tries, pairs, flips = (total["n"], total["paired"], total["flipped"]) if total else (0, 0, 0)
        commits, tasks = costs.get(test.pk, (0, 0))
        return Summary(
            id=test.pk,
            test=test.test,
            verifications=tries,
            pairs=pairs,
            flips=flips,
            flip_rate=flips / pairs if pairs else None,
            lost_commits=commits,
            lost_tasks=tasks + unmined.get(test.pk, 0),
            quarantined=test.test in by_curators or test.test in by_override,
            in_override=test.test in by_override,
            cause=found.cause if found else None,
            cause_title=found.title if found else "",
        )

    return list(map(summary, tests))


def summary_of(test: FlakyTest) -> Summary:
    return summaries(test.repository, [test])[0]


def quarantine_of(test: FlakyTest) -> Quarantine | None:
    return test.repository.quarantines.filter(test=test.test).select_related("created_by").first()


def commits_with(test: FlakyTest, **observed: object) -> QuerySet[Commit]:
    """Those in whose latest verification the test ran, and did as given. Newest first."""
    seen = test.observations.filter(**observed).values("verification")
    return test.repository.commits.filter(verification__in=seen).select_related("task").order_by("-committed_at", "-pk")


def observations(test: FlakyTest) -> QuerySet[Observation]:
    rows = test.observations.select_related("verification").defer("verification__packed_evidence")
    return rows.order_by("-verification_id")


def sightings(test: FlakyTest, seen: Sequence[Observation]) -> list[Sighting]:
    hashes = {each.verification.code_hash for each in seen} - {""}
    wanted = Q(verification__in=[each.verification_id for each in seen]) | Q(verification__code_hash__in=hashes)
    rows = test.repository.commits.filter(wanted).select_related("task", "verification")
    commits = list(rows.defer("verification__packed_evidence"))
    by_id = {commit.verification_id: commit for commit in commits}
    by_hash = {commit.verification.code_hash: commit for commit in commits if commit.verification}
    return [Sighting(s, by_id.get(s.verification_id) or by_hash.get(s.verification.code_hash)) for s in seen]


def differing_runs(observation: Observation) -> tuple[Run, Run] | None:
    """A passing run and a like one that did not pass."""
    for side in ("after", "before"):
        ids = {run["status"] == Status.PASSED: run["id"] for run in observation.runs if run["side"] == side}
        if len(ids) == 2:
            return Run.objects.get(pk=ids[True]), Run.objects.get(pk=ids[False])
    return None


def investigations(test: FlakyTest) -> QuerySet[Investigation]:
    return test.investigations.select_related("commit", "test").order_by("-pk")
