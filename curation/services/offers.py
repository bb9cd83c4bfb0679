"""A statement from an issue or a file, for a task that is new or that was mined before."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from curation.exclusion import writing
from curation.models import Commit, Revision, Task
from curation.models.github import PullRequest
from curation.services import statements
from curation.services.results import Result
from curation.services.review.settling import reread
from curation.services.tasks import find_task


@dataclass(frozen=True)
class Offer:
    statement: str
    origin: Revision.Origin
    pull: PullRequest | None = None


def origins(offer: Offer | None) -> tuple[str, str]:
    """Of a new task and of its statement. Both are exported, so neither may name the pull request."""
    return "pull_request" if offer and offer.pull else "history", offer.origin if offer else Revision.Origin.COMMIT


def is_whole(landed: Sequence[str], base: str, fix: str) -> bool:
    """Whether the change from `base` to `fix` is all of a pull request, and not just one of its commits."""
    return base not in landed and fix not in landed[:-1]


def apply(offer: Offer, task_id: str, result: Result) -> Result:
    """Gives the task its statement as a new revision, unless it has had it or that would undo a person's work."""
    task = find_task(task_id)
    if pull := offer.pull:
        PullRequest.objects.filter(pk=pull.pk).update(task=task)
        # Every later screening takes the pull request's number from there.
        Commit.objects.filter(task=task).update(subject=pull.subject)
        result = replace(result, statement=" ".join(pull.warnings))
    if not _is_news(task, offer):
        return result
    number, source = task.current.number, "the issue" if offer.origin == Revision.Origin.ISSUE else "the file"
    proposal = statements.propose(task, offer.statement, offer.origin)
    with writing():
        reread(task)
        if task.current.number != number or _is_worked_on(task):
            return replace(result, statement=f"Someone has edited or decided on {task}, so {source} is not used.")
        saved = statements.save(task, None, proposal, revision=number, by_hand=False)
    news = f"{task} now has its statement from {source}, as revision {saved.number}."
    result = replace(result, statement=f"{news} {result.statement}".strip())
    return replace(result, leaks=task.leaks, thin=task.thin) if result.id else result


def _is_news(task: Task, offer: Offer) -> bool:
    """A draft or a redaction of the same text stands, and so does a file against an issue."""
    if offer.origin == Revision.Origin.COMMIT or offer.statement == task.current.statement:
        return False
    supplied = statements.revisions(task).filter(origin__in=(Revision.Origin.ISSUE, Revision.Origin.FILE)).last()
    if supplied is None:
        return True
    is_outranked = supplied.origin == Revision.Origin.FILE and offer.origin == Revision.Origin.ISSUE
    return supplied.statement != offer.statement and not is_outranked


def _is_worked_on(task: Task) -> bool:
    is_edited = task.revisions.exclude(author=None).exists()
    return bool(is_edited or task.opinions or task.known_answer or task.review != Task.Review.PENDING)


@dataclass(frozen=True)
class Provenance:
    """A task's pull request, for its reviewers. No export holds it."""

    number: int
    url: str
    began_at: datetime
    issues: list[dict[str, str]]
    notes: list[str]
    warnings: list[str]
    unused_statement: str
    """The issues' text, if no revision of the task has had it."""


def provenance(task: Task) -> Provenance | None:
    pull = task.pulls.select_related("link").order_by("merged_at").first()
    if pull is None:
        return None
    link, warnings = pull.link, list(pull.warnings)
    issues = [
        {"label": f"{'' if name == link.name.lower() else name}#{n}", "url": f"{link.web_url}/{name}/issues/{n}"}
        for name, n in pull.issues or ()
    ]
    if pull.statement and not is_whole(pull.landed, task.current.base_commit, task.current.fix_commit):
        warnings.append(
            f"The task is one of the pull request's {len(pull.landed)} commits. The issue may ask for more."
        )
    unused = "" if task.revisions.filter(statement=pull.statement).exists() else pull.statement
    return Provenance(pull.number, pull.url, pull.began_at, issues, pull.notes, warnings, unused)
