"""A task's findings as one viewer may see them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from operator import attrgetter

from django.db.models import Prefetch

from curation.models import Finding, Ruling, Task, User

SAME_FINDING = ("origin", "author_id", "target", "kind", "severity", "text", "evidence", "orphaned")
NEVER_LEAKS = ("file", "note")


@dataclass(frozen=True)
class Seen:
    finding: Finding
    state: str
    rulings: Sequence[Ruling]
    own: str
    """The viewer's ruling; `open` if there is none."""

    @property
    def leaks(self) -> bool:
        return gives_away(self.finding, self.state)

    @property
    def severity(self) -> str:
        """A hint that someone confirms is a leak."""
        return "leak" if _is_confirmed_leak(self.finding, self.state) else self.finding.severity


def gives_away(finding: Finding, state: str) -> bool:
    is_open_leak = state == Finding.State.OPEN and finding.severity == "leak"
    return not finding.orphaned and (is_open_leak or _is_confirmed_leak(finding, state))


def _is_confirmed_leak(finding: Finding, state: str) -> bool:
    """A solver never sees the gold patch."""
    return state == Finding.State.CONFIRMED and finding.kind not in NEVER_LEAKS and finding.target != "gold"


def state_by(rulings: Iterable[Ruling]) -> str:
    """One confirmation outweighs any dismissal, as a leak that gets out costs more than a task held back."""
    states = {ruling.state for ruling in rulings}
    return Finding.State.CONFIRMED if Finding.State.CONFIRMED in states else min(states, default=Finding.State.OPEN)


def as_seen(finding: Finding, viewer: User, *, sealed: bool = False) -> Seen:
    rulings = [each for each in finding.rulings.all() if not sealed or each.reviewer_id == viewer.pk]
    own = state_by(each for each in rulings if each.reviewer_id == viewer.pk)
    return Seen(finding, finding.state if finding.author_id else state_by(rulings), rulings, own)


def findings_of(task: Task, viewer: User, *, sealed: bool) -> list[Seen]:
    found = Finding.objects.filter(revision__task=task).select_related("author")
    revisions = Prefetch("revision", task.revisions.only("task", "number", "statement_hash"))
    found = found.prefetch_related("rulings__reviewer", revisions)
    every = (as_seen(finding, viewer, sealed=sealed) for finding in found)
    if not sealed:
        return list(every)
    # An orphan is kept only because someone marked or ruled on it.
    return [
        each
        for each in every
        if each.finding.author_id == viewer.pk or each.rulings or not (each.finding.author_id or each.finding.orphaned)
    ]


def group_repeats(findings: Iterable[Seen]) -> list[list[Seen]]:
    """The machine's findings that differ only in their place, and so are ruled on together."""
    groups = defaultdict(list)
    for each in findings:
        groups[each.finding.pk if each.finding.author_id else attrgetter(*SAME_FINDING)(each.finding)].append(each)
    return list(groups.values())
