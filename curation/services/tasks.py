"""Creating tasks, and finding them again."""

from collections.abc import Sequence

from curation.models import Repository, Revision, Task, Verification
from curation.services import ranking
from curation.services.leaks import screening
from harness import diffs, records
from harness.errors import PatchmillError
from harness.screening.leaks import verdict
from harness.statements.thin import thinness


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
    task = Task.objects.create(
        repository=repository,
        language=candidate.language,
        source=source,
        origin=origin,
        change_hash=change_hash,
        verification=verification,
        verified=True,
        leaks=verdict(findings) == "leak",
        thin=bool(thinness(candidate.statement)),
        size=sum(file.added + file.removed for file in diffs.parse(candidate.gold_patch)),
        draw=int(candidate.code_hash[:8], 16) / 16**8,
        public_id=verification.code_hash,
    )
    task.revision = Revision.objects.create(
        task=task,
        statement=candidate.statement,
        origin=statement_origin,
        base_commit=candidate.base_commit,
        fix_commit=candidate.commit,
        fixed_at=candidate.date,
        bug_patch=candidate.bug_patch,
        test_patch=candidate.test_patch,
        gold_patch=candidate.gold_patch,
        code_hash=candidate.code_hash,
        statement_hash=records.digest(candidate.statement),
    )
    task.public_id = f"patchbench-{task.language}-{task.source}-{task.pk:04d}"
    task.save(update_fields=["public_id", "revision"])
    screening.store(task.revision, findings)
    ranking.place(task, candidate, verification.evidence.fail_to_pass)
    return task


def find_task(task_id: str) -> Task:
    tasks = Task.objects.select_related("repository", "revision", "verification__environment")
    if task := tasks.filter(public_id=records.printable(task_id)).first():
        return task
    raise PatchmillError(
        f"There is no task {task_id!r} in this home. Ids look like patchbench-python-real-0001; "
        "check the id, and PATCHMILL_HOME."
    )


def failed_recheck(task: Task) -> Verification | None:
    """The latest try to verify the task again, if it could not tell."""
    later = Verification.objects.filter(code_hash=task.current.code_hash, pk__gt=task.verification_id or 0)
    return later.filter(outcome=records.Outcome.ERROR).order_by("pk").last()


def setup_of(task: Task) -> records.Setup:
    if task.verification is None or task.verification.environment is None:
        raise PatchmillError(f"{task} has no environment. Mine its commit again with --retry.")
    return task.verification.environment.setup


def gold_of(task: Task) -> records.Gold:
    if not task.verified or task.verification is None:
        raise PatchmillError(f"{task} failed its last verification. Run `patchmill verify {task}` to see why.")
    return records.Gold(task.current.candidate, setup_of(task), task.verification.evidence)
