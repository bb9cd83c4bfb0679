"""All that one viewer may see of a task's review. The page and the API both show this, and nothing else of it."""

from dataclasses import dataclass

from curation.models import Task, Unfinished, User
from curation.services.leaks.seen import Seen, findings_of
from curation.services.review.decisions import Opinions, opinions


@dataclass(frozen=True)
class Bench:
    task: Task
    opinions: Opinions
    findings: list[Seen]
    draft: Unfinished | None
    known_answer: str
    """Empty until a reviewer has given their own. Curators set it, so they always see it."""

    @property
    def leaks(self) -> bool:
        return any(each.leaks for each in self.findings)


def bench(task: Task, viewer: User) -> Bench:
    said = opinions(task, viewer)
    return Bench(
        task=task,
        opinions=said,
        findings=findings_of(task, viewer, sealed=said.sealed),
        draft=task.unfinished.filter(reviewer=viewer).first(),
        known_answer=task.known_answer if viewer.may_curate or not said.sealed else "",
    )
