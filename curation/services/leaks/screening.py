"""Screening a task's statement, and carrying its findings over to a new one."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from functools import partial

from curation.exclusion import writing
from curation.models import Commit, Entry, Finding, Revision, Task, User
from curation.services import sites, trail
from curation.services.builder.settings import model_for
from curation.services.review.settling import reread, settle
from harness import records
from harness.git.store import open_store
from harness.git.tree import Tree
from harness.screening.files import pull_request_of
from harness.screening.judge import judge
from harness.screening.leaks import screen
from harness.statements.anchors import Move, find_quote
from harness.wording import count

_PULL_REQUEST = re.compile(r"^Merge pull request #(\d{1,9})|\(#(\d{1,9})\)$")

Screen = Callable[[str], Sequence[records.Finding]]


def screen_for(
    candidate: records.Candidate, start: Tree | None, fail_to_pass: Sequence[str], subject: str = ""
) -> Screen:
    """`subject` is the commit's own, which still has the number of its pull request."""
    number = _PULL_REQUEST.search(subject)
    return partial(
        screen,
        gold_patch=candidate.gold_patch,
        start=start,
        commit=candidate.commit,
        pull_request=int(number[1] or number[2]) if number else None,
        test_patch=candidate.test_patch,
        fail_to_pass=fail_to_pass,
    )


@contextmanager
def screen_of(task: Task) -> Iterator[Screen]:
    """Without the repository's mirror it goes by the patch alone: a page does not wait for a clone."""
    candidate, mirror = task.current.candidate, sites.mirror_of(task.repository.location)
    fail_to_pass = task.verification.evidence.fail_to_pass if task.verification else ()
    subject = Commit.objects.filter(task=task).values_list("subject", flat=True).first() or ""
    if entry := task.entries.filter(outcome=Entry.Outcome.IMPORTED).first():
        number = pull_request_of(entry.first_id, entry.fields.get("pull_number"))
        subject, fail_to_pass = f"(#{number})" if number else "", fail_to_pass or entry.claim.fail_to_pass
    # A row's patches may not apply as they are, until a run has shown that they do.
    if (task.untried and candidate.bug_patch) or not mirror.has(candidate.base_commit):
        yield screen_for(candidate, None, fail_to_pass, subject)
        return
    with open_store(mirror, sites.scratch()) as store:
        start = store.files(store.apply(candidate.base_commit, candidate.bug_patch))
        yield screen_for(candidate, start, fail_to_pass, subject)


def store(revision: Revision, findings: Sequence[records.Finding], origin: str = Finding.Origin.SCREEN) -> None:
    Finding.objects.bulk_create(rows(revision, findings, origin))


def rows(
    revision: Revision, findings: Sequence[records.Finding], origin: str = Finding.Origin.SCREEN
) -> Iterator[Finding]:
    for finding in findings:
        values = {k: records.printable(v) if isinstance(v, str) else v for k, v in asdict(finding).items()}
        yield Finding(revision=revision, origin=origin, **values)


def carry_over(old: Revision, new: Revision, screened: Sequence[records.Finding]) -> None:
    """What the screen finds again keeps its rulings. Other spans follow their text, or are orphaned."""
    unmatched = list(screened)
    move = Move(old.statement, new.statement)
    for row in Finding.objects.filter(revision__task=new.task_id).order_by("orphaned", "start"):
        span: tuple[int, int] | None = (row.start, row.end)
        if row.target == Finding.Target.STATEMENT:
            span = _new_place(row, move, new.statement)
        if row.origin == Finding.Origin.SCREEN:
            same = (row.kind, row.severity, span)
            if again := next((f for f in unmatched if (f.kind, f.severity, (f.start, f.end)) == same), None):
                unmatched.remove(again)
            elif row.state != Finding.State.CONFIRMED:
                span = None
        row.orphaned = span is None
        if span:
            row.revision, (row.start, row.end) = new, span
            row.text = new.statement[slice(*span)] if row.target == Finding.Target.STATEMENT else row.text
        if row.orphaned and row.state == Finding.State.OPEN:
            row.delete()
        else:
            row.save()
    store(new, unmatched)


def _new_place(row: Finding, move: Move, statement: str) -> tuple[int, int] | None:
    """A name that was harmless in one sentence may point at the fault in another, so a dismissal stays with its own."""
    is_dismissed = row.state == Finding.State.DISMISSED
    if row.orphaned:
        return None if is_dismissed else find_quote(statement, row.text)
    span = move.follow(row.start, row.end)
    return None if span and is_dismissed and not move.keeps_sentence((row.start, row.end), span) else span


def ask_the_judge(task: Task, user: User | None) -> int:
    """Adds the configured model's findings, and returns how many were new. Raises ModelError."""
    model, revision = model_for(task.repository), task.current
    findings = judge(model, revision.statement, bytes(revision.gold_patch))
    with writing():
        reread(task, revision.number)
        machine = revision.findings.filter(orphaned=False).exclude(origin=Finding.Origin.PERSON)
        known = set(machine.values_list("start", "end", "severity"))
        new = [each for each in findings if (each.start, each.end, each.severity) not in known]
        store(revision, new, Finding.Origin.MODEL)
        settle(task)
        trail.record(user, "judged", f"{model.name} added {count(len(new), 'finding')}", task)
    return len(new)
