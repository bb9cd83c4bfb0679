"""People's work on leaks: marking a span, and ruling on what the machine found."""

from itertools import takewhile
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from curation.errors import NotAllowedError
from curation.exclusion import writing
from curation.models import Finding, Task, User
from curation.services import trail
from curation.services.leaks.seen import NEVER_LEAKS, SAME_FINDING, state_by
from curation.services.review.policy import Rules
from curation.services.review.settling import reread, settle
from curation.services.texts import typed
from harness import diffs
from harness.errors import PatchmillError
from harness.records import printable
from harness.statements.anchors import find_quote

Kind = Literal["function", "line", "solution", "pointer", "file", "note"]


class Mark(BaseModel):
    model_config = ConfigDict(extra="forbid")

    kind: Kind = Field(description="`file` and `note` never make a task leak.")
    text: str = Field(min_length=1, max_length=10_000, description="The marked text, which is checked.")
    comment: str = ""
    start: int | None = Field(default=None, ge=0, le=10**9, description="In code points. Default: its first place.")
    end: int | None = Field(default=None, ge=0, le=10**9)
    target: Literal["statement", "gold", "test"] = "statement"
    path: str = Field(default="", description="In a patch, offsets count from the start of `line` of this file.")
    side: Literal["old", "new"] = "new"
    line: int = Field(default=0, ge=0, le=10**9)
    revision: int | None = Field(default=None, description="If given, it is refused for any other revision.")


@writing()
def mark(task: Task, author: User, wanted: Mark) -> Finding:
    reread(task, wanted.revision)
    in_patch = wanted.target != "statement"
    source = _patch_text(task, wanted) if in_patch else task.current.statement
    start, end = _span(source, wanted)
    rules = Rules.now()
    finding, is_new = task.current.findings.get_or_create(
        origin=Finding.Origin.PERSON,
        author=author,
        kind=wanted.kind,
        target=wanted.target,
        start=start,
        end=end,
        evidence=typed(wanted.comment, "comment"),
        orphaned=False,
        **({"path": wanted.path, "side": wanted.side, "line": wanted.line} if in_patch else {}),
        defaults={
            "text": source[start:end],
            "severity": "hint" if wanted.kind in NEVER_LEAKS or wanted.target == "gold" else "leak",
            "state": Finding.State.CONFIRMED,
            "blind": rules.is_first_look(task, author),
        },
    )
    if is_new:
        settle(task, rules)
        trail.record(author, "marked", f"{_describe(finding)}; {finding.evidence}".rstrip("; "), task)
    return finding


def _span(source: str, wanted: Mark) -> tuple[int, int]:
    """Forms change line ends, so those are not compared."""
    quote = wanted.text.replace("\r\n", "\n")
    start = wanted.start
    if start is None:
        start, _ = find_quote(source, quote) or (source.find(quote), 0)
    end = start + len(quote) if wanted.end is None else wanted.end
    if not quote.strip():
        raise PatchmillError("Mark some text, not only spaces.")
    if start < 0 or end > len(source) or source[start:end].replace("\r\n", "\n") != quote:
        where = "" if wanted.start is None else f" from {start} to {end}, counting code points"
        raise PatchmillError(f"The {_TITLES[wanted.target]} does not have that text{where}. Select it again.")
    return start, end


_TITLES = {"statement": "statement", "gold": "gold patch", "test": "test patch"}


def _patch_text(task: Task, wanted: Mark) -> str:
    """One side of a hunk, from the marked line on."""
    for diff in diffs.parse(bytes(getattr(task.current, f"{wanted.target}_patch"))):
        for hunk in diff.hunks if printable(diff.path) == wanted.path else ():
            side = {number: line.text for line in hunk.lines if (number := getattr(line, f"{wanted.side}_number"))}
            if wanted.line in side:
                numbers = takewhile(side.__contains__, range(wanted.line, wanted.line + len(side)))
                return printable("\n".join(side[number] for number in numbers))
    raise PatchmillError(f"The {_TITLES[wanted.target]} shows no {wanted.side} line {wanted.line} of {wanted.path!r}.")


@writing()
def unmark(finding: Finding, user: User) -> None:
    task = finding.revision.task
    reread(task)
    if finding.origin != Finding.Origin.PERSON:
        raise PatchmillError("Only a person's mark can be removed. Dismiss this finding instead.")
    if finding.author_id != user.pk and not user.may_curate:
        raise NotAllowedError("Only its author, a curator or an admin can remove a mark.")
    trail.record(user, "unmarked", f"{_describe(finding)}, by {finding.author}", task)
    Finding.objects.filter(pk=finding.pk).delete()
    settle(task)


@writing()
def rule(finding: Finding, reviewer: User, state: str, *, overrule: bool = False) -> None:
    """On the finding and its repeats. `open` takes the ruling back. A curator can `overrule` all the others."""
    task = finding.revision.task
    reread(task)
    if state not in Finding.State.values:
        raise PatchmillError(f"The state must be one of {', '.join(Finding.State.values)}.")
    if finding.origin == Finding.Origin.PERSON:
        raise PatchmillError("A person's mark needs no ruling. Its author or a curator can remove it.")
    if overrule and (not reviewer.may_curate or Rules.now().is_sealed(task, reviewer)):
        raise NotAllowedError("Only a curator or an admin who can see the other rulings can overrule them.")
    same = {name: getattr(finding, name) for name in SAME_FINDING}
    for repeat in Finding.objects.filter(revision__task=task, **same):
        (repeat.rulings.all() if overrule else repeat.rulings.filter(reviewer=reviewer)).delete()
        if state != Finding.State.OPEN:
            repeat.rulings.create(reviewer=reviewer, state=state)
        repeat.state = state_by(repeat.rulings.all())
        repeat.save(update_fields=["state"])
    settle(task)
    trail.record(reviewer, "ruled", f"{state}{', over all others' * overrule}: {_describe(finding)}", task)


def _describe(finding: Finding) -> str:
    return f"{finding.kind} “{finding.text[:200]}” in the {_TITLES[finding.target]}"
