"""What one try of the agents on one commit leaves behind."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from harness.llm.client import Reply
from harness.records import Recipe

Role = Literal["explorer", "environment manager", "test manager", "analyst"]
Ending = Literal["running", "verified", "rejected", "limit", "model_failed", "gave_up", "stopped"]


class Limits(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    rounds: int = Field(default=5, ge=1, le=100, description="For one commit.")
    minutes: float = Field(default=30, gt=0, le=10**6, description="For one commit.")
    dollars: float = Field(default=0.5, gt=0, le=10**6, description="For one commit.")
    total_rounds: int = Field(default=100, ge=1, le=10**6, description="For the repository, over all minings.")
    total_minutes: float = Field(default=600, gt=0, le=10**6, description="For the repository, over all minings.")
    total_dollars: float = Field(default=10, gt=0, le=10**6, description="For the repository, over all minings.")


@dataclass(frozen=True)
class Spent:
    rounds: int = 0
    seconds: float = 0.0
    calls: int = 0
    tokens_in: int = 0
    tokens_out: int = 0
    dollars: float = 0.0
    unpriced: int = 0
    """Calls whose cost is not known. With any, `dollars` is only a lower bound."""

    @classmethod
    def on(cls, reply: Reply) -> "Spent":
        return cls(0, 0, 1, reply.tokens_in or 0, reply.tokens_out or 0, reply.dollars or 0, int(reply.dollars is None))

    @classmethod
    def total(cls, parts: Iterable["Spent"]) -> "Spent":
        return cls(*map(sum, zip(*(vars(part).values() for part in parts), strict=True)))

    @property
    def cost(self) -> str:
        if self.unpriced:
            return f"at least ${self.dollars:.3f}" if self.dollars else "unknown"
        return f"${self.dollars:.3f}"


@dataclass
class Turn:
    role: Role
    prompt: str
    replies: list[str] = field(default_factory=list)
    error: str = ""


@dataclass
class Round:
    number: int
    turns: list[Turn] = field(default_factory=list)
    recipe_diff: str = ""
    """Against the round before, or for the first against the rules' recipe."""
    outcome: str = ""
    detail: str = ""
    log: str = ""


@dataclass
class Session:
    """Filled in as the agents work, so that another thread can store it at any moment."""

    model: str
    rounds: list[Round] = field(default_factory=list)
    spent: Spent = field(default_factory=Spent)
    ending: Ending = "running"
    detail: str = ""
    amendment: dict[str, Any] = field(default_factory=dict)
    """With `component` and `recipe`: what was last tried."""
    component: str = ""
    recipe: Recipe | None = None


def exceeded(limits: Limits, commit: Spent, repository: Spent, *, starting_round: bool) -> str:
    """The limit that has been reached, in words; "" if none. `repository` includes `commit`."""
    for whose, spent, rounds, minutes, dollars in (
        ("a commit", commit, limits.rounds, limits.minutes, limits.dollars),
        ("the repository", repository, limits.total_rounds, limits.total_minutes, limits.total_dollars),
    ):
        if starting_round and spent.rounds >= rounds:
            return f"the limit on rounds for {whose} ({rounds})"
        if spent.seconds >= minutes * 60:
            return f"the limit on minutes for {whose} ({minutes:g})"
        if spent.dollars >= dollars:
            return f"the limit on money for {whose} (${dollars:g})"
    return ""
