"""What another tool's format has no field for, carried along so that importing our export loses nothing."""

import json
from dataclasses import asdict, dataclass, replace
from datetime import datetime

from harness import serialise
from harness.formats.exported import Exported
from harness.formats.published import Claim, Published
from harness.formats.row import RowError
from harness.records import Setup

FIELD = "patchmill"
SIDE_FILE = "patchmill.jsonl"
"""For a format that allows no other field. Each line has a `task_id` and the field."""


@dataclass(frozen=True)
class _Note:
    id: str
    repo: str
    language: str
    source: str
    origin: str
    statement_origin: str
    base_commit: str
    bug_patch: str
    commit: str
    date: datetime | None
    claim: Claim
    setup: Setup
    earlier_id: str
    earlier_claim: Claim


def note(task: Exported) -> str:
    """One JSON string. The statement, the fix and the tests are left to the format's own fields."""
    candidate, evidence = task.gold.candidate, task.gold.evidence
    known = _Note(
        id=task.id,
        repo=task.repo,
        language=candidate.language,
        source=task.source,
        origin=task.origin,
        statement_origin=task.statement_origin,
        base_commit=candidate.base_commit,
        bug_patch=candidate.bug_patch.decode(errors="surrogateescape"),
        commit=candidate.commit,
        date=candidate.date,
        claim=Claim(evidence.fail_to_pass, evidence.pass_to_pass),
        setup=task.gold.setup,
        earlier_id=task.source_id,
        earlier_claim=task.claim,
    )
    values = asdict(known) | {"fields": dict(task.fields)}
    return json.dumps(values, sort_keys=True, default=datetime.isoformat)


def restored(task: Published, text: str) -> Published:
    """The task as it was before the export. Raises RowError."""
    try:
        values = json.loads(text)
        known, fields = serialise.load(_Note, values), dict(values["fields"])
        bug_patch = known.bug_patch.encode(errors="surrogateescape")
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise RowError(f"its {FIELD} field is damaged. Export it again, or remove that field") from error
    candidate = replace(
        task.candidate,
        language=known.language,
        base_commit=known.base_commit,
        bug_patch=bug_patch,
        commit=known.commit,
        date=known.date,
    )
    return Published(
        source_id=known.id,
        repo=known.repo,
        candidate=candidate,
        claim=known.claim,
        source=known.source,
        setup=known.setup,
        fields=fields,
        origin=known.origin,
        statement_origin=known.statement_origin,
        earlier_id=known.earlier_id,
        earlier_claim=known.earlier_claim,
    )
