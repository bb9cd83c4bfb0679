"""Repairing or judging many statements, with nobody looking at each."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from curation.exclusion import writing
from curation.models import Job, Task, User
from curation.services import statements
from curation.services.failures import explain
from curation.services.leaks.screening import ask_the_judge
from curation.services.options import Repair, RepairOptions
from curation.services.progress import Progress
from curation.services.review.decisions import require_curator
from curation.services.review.settling import reread
from curation.services.tasks import find_task
from harness.errors import CancelledError, PatchmillError
from harness.llm.errors import ModelError
from harness.llm.settings import require_model
from harness.wording import count

_MOST_MODEL_FAILURES = 3


@dataclass(frozen=True)
class Repaired:
    id: str
    changed: bool
    detail: str
    leaks: bool
    thin: bool


class Repairer:
    """Raises ModelError when no model is set, or it fails for several tasks in a row."""

    def __init__(self, how: Repair, user: User | None = None) -> None:
        if user:
            require_curator(user)
        self._how, self._user, self._model_failures = how, user, 0
        if how in ("model", "judge"):
            require_model()

    def __call__(self, task: Task) -> Repaired:
        try:
            changed, detail = self._judge(task) if self._how == "judge" else self._rewrite(task)
        except ModelError as error:
            self._model_failures += 1
            if self._model_failures >= _MOST_MODEL_FAILURES:
                raise
            changed, detail = False, str(error)
        except Exception as error:
            changed, detail = False, explain(error)
        return Repaired(task.public_id, changed, detail, task.leaks, task.thin)

    def _judge(self, task: Task) -> tuple[bool, str]:
        added = ask_the_judge(task, self._user)
        self._model_failures = 0
        return bool(added), f"The model added {count(added, 'finding')}."

    def _rewrite(self, task: Task) -> tuple[bool, str]:
        """Only a statement that needs it, that no person has worked on, and only for one that is better."""
        is_needed = task.leaks or (task.thin and self._how != "redact")
        if not (task.unfair is not False if self._how == "interface" else is_needed):
            return False, "Its statement needs no such repair."
        _require_untouched(task)
        number = task.current.number
        if self._how == "redact":
            proposal = statements.propose_redaction(task, None)
        elif self._how == "interface":
            proposal = statements.propose_interface(task)
        else:
            proposal = statements.propose_draft(task, "tests" if self._how == "tests" else "model")
            self._model_failures = 0
        if (proposal.leaks or proposal.thin) and self._how != "interface":
            return False, "The new statement would leak too." if proposal.leaks else f"Not saved. {proposal.thin}"
        with writing():
            reread(task, number)
            _require_untouched(task)
            saved = statements.save(task, self._user, proposal, revision=number, by_hand=False)
        return saved.number != number, f"{saved.get_origin_display()}.{proposal.caveat}"


def _require_untouched(task: Task) -> None:
    is_edited = task.revisions.exclude(author=None).exists()
    if task.opinions or task.known_answer or task.review != Task.Review.PENDING or is_edited:
        raise PatchmillError("Someone has decided on it or edited it, so it is repaired only from its own page.")


def work(job: Job, repos: Mapping[str, str], progress: Progress) -> Iterator[Repaired]:
    return repair(RepairOptions.model_validate(job.options), progress, job.created_by)


def repair(options: RepairOptions, progress: Progress, user: User | None = None) -> Iterator[Repaired]:
    ids = [find_task(task_id).public_id for task_id in dict.fromkeys(options.tasks)]
    ids = ids or list(Task.objects.filter(Task.STANDING).order_by("pk").values_list("public_id", flat=True))
    repairer = Repairer(options.how, user)
    for done, task_id in enumerate(ids):
        if progress.stop.is_set():
            raise CancelledError
        progress.report(done, len(ids), task_id)
        yield repairer(find_task(task_id))
    progress.report(len(ids), len(ids), "")


def write(task_id: str, statement: str, author: User) -> Repaired:
    task = find_task(task_id)
    number = task.current.number
    saved = statements.save(task, author, statements.propose(task, statement), revision=number)
    return Repaired(task.public_id, saved.number != number, f"Revision {saved.number}.", task.leaks, task.thin)
