"""Writing tasks out as a dataset."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Literal

from django.db.models import QuerySet

from curation.models import Finding, Task, User
from curation.services import sites
from curation.services.failures import explain
from curation.services.gates import Gatekeeper, Gates
from curation.services.review.policy import Rules
from curation.services.review.spot import overturned_tasks
from curation.services.tasks import gold_of
from harness.context import MAX_LINES, ContextFile, context_window
from harness.environments import plain
from harness.errors import PatchmillError
from harness.formats import patchbench
from harness.git.store import open_store
from harness.runners.base import file_of
from harness.states import States

Status = Literal["accepted", "verified"]

LEAKS = "its statement gives the fix away"
EXIT_CODE_ONLY = "it is judged by an exit code alone (--keep-exit-code keeps it)"
UNDER_REVIEW = "its blind review is under way"
OVERTURNED = "the spot review that accepted it has shown faults since"
NO_STATEMENT = "its statement is empty"
TOO_WIDE = f"the lines that its fix changes do not fit a context window of {MAX_LINES:,} lines"


@dataclass(frozen=True)
class LeftOut:
    id: str
    why: str


@dataclass(frozen=True)
class ExportReport:
    written: int
    left_out: tuple[LeftOut, ...]


def selection(status: Status) -> QuerySet[Task]:
    """Before leaking tasks are left out. `verified` adds the tasks that nobody has reviewed."""
    reviews = [Task.Review.ACCEPTED, *([Task.Review.PENDING] if status == "verified" else [])]
    return Task.objects.filter(verified=True, review__in=reviews).order_by("pk")


def export(
    directory: Path,
    *,
    status: Status = "accepted",
    keep_leaks: bool = False,
    keep_exit_code: bool = False,
    gates: Gates | None = None,
) -> ExportReport:
    """Raises PatchmillError, and writes nothing, when no task can be exported."""
    left_out: list[LeftOut] = []
    rules, overturned = Rules.now(), overturned_tasks()
    keeper = Gatekeeper(gates or Gates())

    def rows() -> Iterator[patchbench.ExportedTask]:
        tasks = selection(status).select_related("repository", "revision", "verification__environment")
        for task in tasks.iterator(chunk_size=100):
            if rules.is_blind(task) and _is_begun(task):
                left_out.append(LeftOut(task.public_id, UNDER_REVIEW))
            elif task.pk in overturned:
                left_out.append(LeftOut(task.public_id, OVERTURNED))
            elif task.leaks and not keep_leaks:
                left_out.append(LeftOut(task.public_id, LEAKS))
            elif task.verification and task.verification.exit_code_only and not keep_exit_code:
                left_out.append(LeftOut(task.public_id, EXIT_CODE_ONLY))
            elif not task.current.statement:
                left_out.append(LeftOut(task.public_id, NO_STATEMENT))
            elif why := keeper.objection(task):
                left_out.append(LeftOut(task.public_id, why))
            else:
                try:
                    yield _exported(task)
                    keeper.admit(task)
                except Exception as error:
                    left_out.append(LeftOut(task.public_id, explain(error)))

    remaining = rows()
    first = next(remaining, None)
    if first is None:
        raise PatchmillError(_why_nothing(status, left_out))
    return ExportReport(patchbench.write(directory, chain([first], remaining)), tuple(left_out))


def _is_begun(task: Task) -> bool:
    """To export it or not by what its reviewers have said so far would tell the others."""
    ruled_on = task.current.findings.filter(orphaned=False).exclude(state=Finding.State.OPEN)
    return bool(task.opinions or task.known_answer) or ruled_on.exists()


def _why_nothing(status: Status, left_out: list[LeftOut]) -> str:
    if left_out:
        reasons = Counter(each.why for each in left_out)
        advice = " Repair them (`patchmill repair`), dismiss wrong findings, or keep the leaks (--keep-leaks)."
        counted = "; ".join(f"{number}: {why}" for why, number in reasons.items())
        return f"Every task was left out ({counted}).{advice * (LEAKS in reasons)}"
    if status == "accepted" and selection("verified").exists():
        return "No task has been accepted yet. Accept some, or export the verified ones (--status verified)."
    return "There is no verified task to export. Run `patchmill mine REPO` first."


def window_for(task: Task, viewer: User) -> tuple[ContextFile, ...]:
    """The context that an export gives a solver. Raises PatchmillError if there can be none."""
    try:
        with _states(task) as states:
            return _window(states, task.verification.evidence.fail_to_pass if task.verification else ())
    except PatchmillError as error:
        why = str(error) if viewer.may_curate else str(error).replace(task.repository.location, task.repository.name)
        raise PatchmillError(f"There is no context window: {why}") from error


@contextmanager
def _states(task: Task) -> Iterator[States]:
    mirror = sites.mirror_holding(task.repository.name, task.current.base_commit, {}, task.repository)
    with open_store(mirror, sites.scratch()) as store:
        yield States(store, task.current.candidate)


def _window(states: States, fail_to_pass: tuple[str, ...]) -> tuple[ContextFile, ...]:
    start, with_tests = states.store.files(states.start), states.store.files(states.before)
    window = context_window(start, with_tests, states.candidate.gold_patch, states.buggy_files, fail_to_pass)
    if window is None:
        raise PatchmillError(TOO_WIDE)
    return window


def _exported(task: Task) -> patchbench.ExportedTask:
    gold = gold_of(task)
    with _states(task) as states:
        store = states.store
        with_tests, fail_to_pass = store.files(states.before), gold.evidence.fail_to_pass
        window = _window(states, fail_to_pass)
        # A manifest that the fix also changes is left to the test patch: written whole, it could undo the fix.
        paths = {*states.test_roles} - {change.path for change in states.fix_changes}
        paths |= {*states.changed_tests, *map(file_of, fail_to_pass)}
        texts = ((path, _as_text(with_tests[path])) for path in sorted(paths) if path in with_tests)
        return patchbench.ExportedTask(
            id=task.public_id,
            source=task.source,
            origin=task.origin,
            repo=task.repository.name,
            gold=gold,
            context_files=window,
            buggy_files=states.buggy_files,
            test_files=[ContextFile(path, text) for path, text in texts if text is not None],
            test_cmds=plain.test_commands(gold, store.files(states.after)),
            env_setup_cmds=plain.setup_commands(gold),
            reviewed=task.basis in (Task.Basis.REVIEW, Task.Basis.ADJUDICATION),
            accepted_by=task.basis,
            statement_origin=task.current.origin,
        )


def _as_text(content: bytes) -> str | None:
    """None for a file that only the test patch can carry exactly."""
    try:
        return None if b"\0" in content else content.decode()
    except UnicodeDecodeError:
        return None
