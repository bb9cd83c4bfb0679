"""Creating tasks, and finding them again."""

from collections.abc import Container, Sequence
from dataclasses import dataclass

from django.db import connection
from django.db.models import F, Q

from curation.models import Entry, Finding, Repository, Revision, Task, Verification
from curation.services import ranking
from curation.services.leaks import screening
from harness import difficulty, diffs, likeness, records
from harness.errors import PatchmillError
from harness.screening.leaks import verdict
from harness.statements.thin import thinness
from harness.wording import count

_MOST_NAMED = 5


@dataclass(frozen=True)
class Draft:
    """A task that is not stored yet. Making it is the slow part, and needs no transaction."""

    task: Task
    revision: Revision
    findings: Sequence[records.Finding]
    sketch: set[int]

    @classmethod
    def of(
        cls,
        candidate: records.Candidate,
        findings: Sequence[records.Finding],
        fail_to_pass: Sequence[str],
        statement_origin: str,
        **columns: object,
    ) -> "Draft":
        spread, code_hash = difficulty.spread_of(candidate.gold_patch), candidate.code_hash
        task = Task(
            language=candidate.language,
            leaks=verdict(findings) == "leak",
            thin=bool(thinness(candidate.statement)),
            size=sum(file.added + file.removed for file in diffs.parse(candidate.gold_patch)),
            files=spread.files,
            places=spread.places,
            difficulty=difficulty.level(spread),
            draw=int(code_hash[:8], 16) / 16**8,
            **columns,
        )
        revision = Revision(
            statement=candidate.statement,
            origin=statement_origin,
            base_commit=candidate.base_commit,
            fix_commit=candidate.commit,
            fixed_at=candidate.date,
            bug_patch=candidate.bug_patch,
            test_patch=candidate.test_patch,
            gold_patch=candidate.gold_patch,
            code_hash=code_hash,
            statement_hash=records.digest(candidate.statement),
        )
        return cls(task, revision, findings, likeness.sketch(candidate, fail_to_pass))


def create_task(
    repository: Repository,
    candidate: records.Candidate,
    change_hash: str,
    verification: Verification,
    findings: Sequence[records.Finding],
    origin: str = "history",
    statement_origin: str = Revision.Origin.COMMIT,
    source: str = "real",
) -> Task:
    """Call it inside a transaction."""
    draft = Draft.of(
        candidate,
        findings,
        verification.evidence.fail_to_pass,
        statement_origin,
        repository=repository,
        source=source,
        origin=origin,
        change_hash=change_hash,
        verification=verification,
        verified=True,
    )
    store_tasks([draft])
    return draft.task


def store_tasks(drafts: Sequence[Draft]) -> None:
    """In a few queries for all of them. A task that has a `pk` keeps that number. Call it inside a transaction."""
    tasks = [draft.task for draft in drafts]
    for position, task in enumerate(tasks):
        task.public_id = f"unnumbered-{position}-{drafts[position].revision.code_hash[:40]}"
    numbered, others = [task for task in tasks if task.pk], [task for task in tasks if not task.pk]
    if numbered:
        Task.objects.bulk_create(numbered)
        _number_from(max(task.pk for task in numbered))
    Task.objects.bulk_create(others)
    for draft in drafts:
        draft.revision.task = draft.task
    Revision.objects.bulk_create(draft.revision for draft in drafts)
    for draft in drafts:
        draft.task.revision = draft.revision
        draft.task.public_id = public_id(draft.task.language, draft.task.source, draft.task.pk)
    # `bulk_update` takes longer to build its query than all the rest of this.
    with connection.cursor() as cursor:
        named = [(task.public_id, task.revision_id, task.pk) for task in tasks]
        cursor.executemany("UPDATE curation_task SET public_id = %s, revision_id = %s WHERE id = %s", named)
    Finding.objects.bulk_create(row for draft in drafts for row in screening.rows(draft.revision, draft.findings))
    ranking.place([(draft.task, draft.sketch) for draft in drafts])


def _number_from(last: int) -> None:
    """Never back, as Django's own reset could go: a number is not to be used twice."""
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute(
                "SELECT setval(name, %s) FROM CAST(pg_get_serial_sequence('curation_task', 'id') AS regclass) AS name "
                "WHERE COALESCE(pg_sequence_last_value(name), 0) < %s",
                [last, last],
            )


def public_id(language: str, source: str, number: int) -> str:
    return f"patchbench-{language}-{source}-{number:04d}"


class NoSuchTaskError(PatchmillError):
    """Nothing has that id."""


def find_task(task_id: str, preferred: Container[int] = ()) -> Task:
    """By its id here, else by the id that an imported row gave it. Of several such, the `preferred` are meant."""
    tasks = Task.objects.select_related("repository", "revision", "verification__environment")
    name = records.printable(task_id)
    if task := tasks.filter(public_id=name).first():
        return task
    entries = Entry.objects.filter(Q(source_id=name) | Q(earlier_id=name)) if name else Entry.objects.none()
    given = sorted(set(entries.exclude(task=None).values_list("task", flat=True)))
    found = list(tasks.filter(pk__in=([pk for pk in given if pk in preferred] or given)[:_MOST_NAMED]).order_by("pk"))
    if len(found) > 1:
        choices = ", ".join(f"{each} (from {each.origin})" for each in found)
        raise PatchmillError(f"Several datasets give the id {task_id!r} to different tasks. Use one of: {choices}.")
    if not found:
        raise NoSuchTaskError(
            f"There is no task {task_id!r} in this home. Ids look like patchbench-python-real-0001; "
            "check the id, and PATCHMILL_HOME."
        )
    return found[0]


def clash_warning(task_ids: Container[str]) -> str:
    """Every home numbers from 1, so predictions for an imported export can name other tasks here. Else ""."""
    renumbered = Entry.objects.filter(source_id__in=Task.objects.values("public_id")).exclude(task=None)
    pairs = (
        renumbered.exclude(task__public_id=F("source_id")).order_by("pk").values_list("source_id", "task__public_id")
    )
    if not (clashes := {theirs: ours for theirs, ours in pairs if theirs in task_ids}):
        return ""
    theirs, ours = next(iter(clashes.items()))
    return (
        f"For {count(len(clashes), 'id')}, this home's own task was taken, though an imported one came in with the "
        f"same id: {theirs} became {ours}. If the predictions are for those, give their new ids."
    )


def failed_recheck(task: Task) -> Verification | None:
    """The latest try to verify the task again, if it could not tell."""
    later = Verification.objects.filter(code_hash=task.current.code_hash, pk__gt=task.verification_id or 0)
    return later.filter(outcome=records.Outcome.ERROR).order_by("pk").last()


def setup_of(task: Task) -> records.Setup:
    _check_tried(task)
    if task.verification is None or task.verification.environment is None:
        raise PatchmillError(f"{task} has no environment. Mine its commit again with --retry.")
    return task.verification.environment.setup


def gold_of(task: Task) -> records.Gold:
    _check_tried(task)
    if not task.verified or task.verification is None:
        raise PatchmillError(f"{task} failed its last verification. Run `patchmill verify {task}` to see why.")
    return records.Gold(task.current.candidate, setup_of(task), task.verification.evidence)


def _check_tried(task: Task) -> None:
    if task.untried:
        raise PatchmillError(f"{task} was imported and has not been verified yet. Run `patchmill verify {task}` first.")
