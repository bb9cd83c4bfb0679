"""Repairing a task's statement. Each repair is a new revision: the verification holds, and the reviews go stale."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from django.db.models import QuerySet

from curation.errors import NotAllowedError
from curation.exclusion import writing
from curation.models import Finding, Revision, Task, User
from curation.services import audits, sites, trail
from curation.services.builder.settings import model_for
from curation.services.leaks import screening
from curation.services.leaks.seen import findings_of
from curation.services.review.policy import Rules
from curation.services.review.settling import reread, settle
from curation.services.texts import typed
from harness import records
from harness.audit.fairness.interface import with_interface
from harness.errors import PatchmillError
from harness.git.store import open_store
from harness.injection.symptoms import as_if_new
from harness.statements import drafts
from harness.statements.redaction import redact
from harness.statements.thin import thinness
from harness.states import States

LONGEST_STATEMENT = 100_000
Drafter = Literal["tests", "model"]


@dataclass(frozen=True)
class Proposal:
    """A statement that has been screened, and not saved."""

    statement: str
    origin: str
    findings: Sequence[records.Finding]
    leaks: bool
    thin: str
    """Why it says too little, if it does."""
    withheld: tuple[str, ...] = ()
    """What an added interface leaves out, because to name it would give the fix away."""

    @property
    def caveat(self) -> str:
        return f" Left out, as it would give the fix away: {', '.join(self.withheld)}." if self.withheld else ""


def revisions(task: Task) -> QuerySet[Revision]:
    return task.revisions.select_related("author").defer(*Revision.patch_fields()).order_by("number")


def propose(task: Task, statement: str, origin: str = Revision.Origin.EDIT) -> Proposal:
    with screening.screen_of(task) as screen:
        return _screened(statement, origin, screen)


def _screened(statement: str, origin: str, screen: screening.Screen) -> Proposal:
    if origin not in Revision.Origin.values or origin == Revision.Origin.COMMIT:
        raise PatchmillError("The origin must be edit, redaction, tests, model or interface.")
    statement = typed(statement, "statement", LONGEST_STATEMENT)
    findings = screen(statement)
    return Proposal(statement, origin, findings, any(f.severity == "leak" for f in findings), thinness(statement))


def propose_redaction(task: Task, viewer: User | None, only: Sequence[int] = ()) -> Proposal:
    """Without the findings `only`, or else without every leak that the viewer can see."""
    rules = Rules.now()
    sealed = rules.is_sealed(task, viewer) if viewer else rules.is_blind(task)
    seen = findings_of(task, viewer or User(pk=0), sealed=sealed)
    chosen = (each.finding for each in seen if (each.finding.pk in only if only else each.leaks))
    spans = [(each.start, each.end) for each in chosen if each.target == Finding.Target.STATEMENT and not each.orphaned]
    if not spans:
        raise PatchmillError("The statement has no such leak to redact. Mark the text first, or edit the statement.")
    return propose(task, redact(task.current.statement, spans), Revision.Origin.REDACTION)


def propose_draft(task: Task, drafter: Drafter) -> Proposal:
    """Raises ModelError, and PatchmillError if the tests say nothing to write from."""
    candidate = task.current.candidate
    failures = _failures(task)
    tests = candidate.test_patch or _old_tests(task, failures)
    with screening.screen_of(task) as screen:
        material = drafts.Material(candidate.statement, task.language, candidate.gold_patch, tests, failures, screen)
        text = (
            drafts.draft_from_tests(material)
            if drafter == "tests"
            else drafts.draft_with_model(model_for(task.repository), material)
        )
        if not text:
            raise PatchmillError("The failing tests say too little for a draft. Write the statement, or ask a model.")
        return _screened(text, drafter, screen)


def propose_interface(task: Task) -> Proposal:
    """With the names and texts that the audit found unstated."""
    needed = audits.report(task).unstated
    if needed is None:
        raise PatchmillError(f"Its fairness has not been audited. Run `patchmill audit {task} --fairness-only` first.")
    if not task.current.statement.strip():
        raise PatchmillError("The statement is empty, and names alone do not make one. Write or draft it first.")
    if not needed:
        raise PatchmillError("The statement already gives all that the tests need.")
    with screening.screen_of(task) as screen:
        stated = with_interface(task.current.statement, needed, screen)
        withheld = tuple(each.name for each in stated.withheld)
        if len(withheld) == len(needed):
            raise PatchmillError(f"To state {', '.join(withheld)} would give the fix away. Edit or reject the task.")
        return replace(_screened(stated.statement, Revision.Origin.INTERFACE, screen), withheld=withheld)


def _old_tests(task: Task, failures: Mapping[str, str]) -> bytes:
    """An injected bug has no test patch."""
    base, repository = task.current.base_commit, task.repository
    with open_store(sites.mirror_holding(repository.name, base, {}, repository), sites.scratch()) as store:
        return as_if_new(States(store, task.current.candidate), failures)


def _failures(task: Task) -> dict[str, str]:
    run = task.verification.runs.filter(side="before", early=False).first() if task.verification else None
    if run is None or task.verification is None:
        return {}
    evidence = task.verification.evidence
    dragged_down = set(evidence.dragged_down)
    return {test: run.record.result(test).message for test in evidence.fail_to_pass if test not in dragged_down}


@writing()
def save(
    task: Task, author: User | None, proposal: Proposal, *, revision: int | None, by_hand: bool = True
) -> Revision:
    """`revision` is the number that the author started from. Saving the same text changes nothing."""
    reread(task, revision)
    old = task.current
    if not proposal.statement:
        raise PatchmillError("The statement is empty. Write one, or reject the task.")
    if proposal.statement == old.statement:
        return old
    if author and not author.may_curate:
        _check_open_to(task, author)
    kept = ("base_commit", "fix_commit", "fixed_at", "bug_patch", "test_patch", "gold_patch", "code_hash")
    new = Revision.objects.create(
        task=task,
        number=old.number + 1,
        statement=proposal.statement,
        statement_hash=records.digest(proposal.statement),
        origin=proposal.origin,
        author=author if by_hand else None,
        **{name: getattr(old, name) for name in kept},
    )
    screening.carry_over(old, new, proposal.findings)
    task.revision, task.thin, task.review = new, bool(proposal.thin), Task.Review.PENDING
    # Known answers and skips were about the old text.
    task.known_answer = task.known_reason = ""
    task.save(update_fields=["revision", "thin", "known_answer", "known_reason"])
    task.unfinished.update(skipped=False)
    settle(task)
    audits.settle(task)
    trail.record(author, "edited", f"revision {new.number}: {new.get_origin_display().lower()}", task)
    return new


def _check_open_to(task: Task, reviewer: User) -> None:
    """An edit makes every verdict stale, which must not be a way around a colleague's rejection or a ruling."""
    is_against = task.review in (Task.Review.REJECTED, Task.Review.DISPUTED)
    only_own = task.basis == Task.Basis.REVIEW and not task.current.decisions.filter(stands=True).exclude(
        reviewer=reviewer
    )
    if task.known_answer or task.basis == Task.Basis.ADJUDICATION or (is_against and not only_own):
        raise NotAllowedError("Ask a curator to edit it: it is disputed, adjudicated, rejected or for calibration.")
