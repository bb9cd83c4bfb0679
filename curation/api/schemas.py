"""What several routes answer with."""

from datetime import datetime

from ninja import Field, Schema
from pydantic import BaseModel, ConfigDict

from curation.models import Finding, Revision, Task, Verdict


class Strict(BaseModel):
    """A request body. A misspelt field would otherwise be dropped unnoticed."""

    model_config = ConfigDict(extra="forbid")


class SpanOut(Schema):
    kind: str
    severity: str
    start: int = Field(description="In code points, as is `end`.")
    end: int
    text: str
    evidence: str = Field(description="What it gives away, or a person's comment.")
    path: str
    side: str
    line: int
    code: str


class FindingOut(SpanOut):
    id: int
    task: str
    revision: int
    statement_hash: str
    origin: Finding.Origin
    target: Finding.Target
    state: Finding.State
    orphaned: bool
    author: str | None
    rulings: dict[str, str]


class DecisionOut(Schema):
    reviewer: str = Field(alias="reviewer.name")
    revision: int = Field(alias="revision.number")
    code_hash: str = Field(alias="revision.code_hash")
    statement_hash: str = Field(alias="revision.statement_hash")
    verdict: Verdict
    reason: str
    ratings: dict[str, int]
    rubric: int
    blind: bool
    decided_at: datetime


class SettlementOut(Schema):
    id: int
    curator: str = Field(alias="curator.name")
    basis: Task.Basis
    verdict: Verdict
    reason: str
    settled_at: datetime


class TaskOut(Schema):
    id: str = Field(alias="public_id")
    repository_id: int
    repo: str = Field(alias="repository.name")
    language: str
    source: str
    origin: str
    revision: int = Field(alias="revision.number")
    statement: str = Field(alias="revision.statement")
    statement_origin: Revision.Origin = Field(alias="revision.origin")
    verified: bool
    untried: bool = Field(description="Imported, and neither verified nor rejected by a run yet.")
    leaks: bool
    thin: bool
    weak: bool | None = Field(description="A wrong patch passes its tests. Null: not known.")
    unfair: bool | None = Field(description="Its tests need what the statement does not give. Null: not known.")
    difficulty: str
    size: int
    files: int
    places: int
    solve_rate: float | None
    first_alike: str | None = Field(
        None, alias="first_alike.public_id", description="The first task of its group of near-duplicates, if any."
    )
    review: Task.Review
    basis: str
    created_at: datetime
