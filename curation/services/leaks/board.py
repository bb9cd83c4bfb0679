"""All tasks' findings in one place, and how right the machine's have been."""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

from django.db.models import Count, Q, QuerySet
from pydantic import BaseModel, Field

from curation.models import Finding, Revision, Ruling, User
from curation.services.leaks.marks import Kind
from curation.services.leaks.seen import Seen, as_seen
from curation.services.review.policy import Rules


class BoardFilter(BaseModel):
    state: Literal["open", "confirmed", "dismissed"] | None = None
    severity: Literal["leak", "hint"] | None = Field(default=None, description="As it was found or marked.")
    kind: Kind | None = None
    origin: Literal["screen", "model", "person"] | None = None
    orphaned: bool | None = Field(default=None, description="Whether an edit has taken its text out.")
    repository: int | None = Field(default=None, ge=1, lt=2**63)
    by: str | None = Field(default=None, max_length=150, description="Who marked it or ruled on it.")
    q: str | None = Field(default=None, max_length=200, description="Text in the span or its evidence.")


@dataclass(frozen=True)
class Precision:
    origin: str
    kind: str
    """`all` for the origin's total."""
    confirmed: int
    dismissed: int
    precision: float


def _visible(viewer: User) -> QuerySet[Finding]:
    """Of a task that awaits the viewer's blind review, only their own marks."""
    return Finding.objects.filter(~Rules.now().sealed(viewer, "revision__task__") | Q(author=viewer))


def findings(viewer: User, wanted: BoardFilter) -> QuerySet[Finding]:
    found = _visible(viewer).filter(**wanted.model_dump(exclude_none=True, exclude={"repository", "by", "q"}))
    if wanted.repository:
        found = found.filter(revision__task__repository=wanted.repository)
    if wanted.by:
        ruled = Ruling.objects.filter(reviewer__name=wanted.by).values("finding")
        found = found.filter(Q(author__name=wanted.by) | Q(pk__in=ruled))
    if wanted.q:
        found = found.filter(Q(text__icontains=wanted.q) | Q(evidence__icontains=wanted.q))
    patches = Revision.patch_fields("revision__")
    found = found.select_related("author", "revision__task__repository").defer(*patches)
    return found.prefetch_related("rulings__reviewer").order_by("-pk")


def precision(viewer: User) -> list[Precision]:
    """Of the machine's findings of severity `leak` that people have ruled on, the share that they confirmed."""
    ruled = _visible(viewer).filter(state__in=("confirmed", "dismissed"), origin__in=("screen", "model"))
    counts = Counter[tuple[str, str, str]]()
    for origin, kind, state, number in (
        ruled.filter(severity="leak").values_list("origin", "kind", "state").annotate(Count("pk"))
    ):
        counts.update({(origin, kind, state): number, (origin, "all", state): number})
    rows = []
    for origin, kind in sorted({key[:2] for key in counts}, key=lambda key: (key[0] != "screen", key[1])):
        confirmed, dismissed = counts[origin, kind, "confirmed"], counts[origin, kind, "dismissed"]
        rows.append(Precision(origin, kind, confirmed, dismissed, confirmed / (confirmed + dismissed)))
    return rows


def annotation_lines(viewer: User, wanted: BoardFilter) -> Iterator[str]:
    for finding in findings(viewer, wanted).reverse().iterator(chunk_size=500):
        yield json.dumps(annotation(as_seen(finding, viewer))) + "\n"


def annotation(seen: Seen) -> dict[str, Any]:
    """A line of the JSON Lines export, and a finding in the API."""
    finding, revision = seen.finding, seen.finding.revision
    plain = ("origin", "kind", "target", "start", "end", "text", "evidence", "path", "side", "line", "code", "orphaned")
    return {
        "id": finding.pk,
        "task": revision.task.public_id,
        "revision": revision.number,
        "statement_hash": revision.statement_hash,
        **{name: getattr(finding, name) for name in plain},
        "severity": seen.severity,
        "state": seen.state,
        "author": finding.author.name if finding.author else None,
        "rulings": {ruling.reviewer.name: ruling.state for ruling in seen.rulings},
    }
