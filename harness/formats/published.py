"""A task as another dataset gives it. Nothing in it is believed until the contract has run."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from harness.records import Candidate, Setup

NOWHERE = "/dev/null/"
"""Starts the location of a repository that a row names and gives no safe address for. No path can be under it."""
BLOCKERS = ("repository", "base commit", "gold patch", "test patch")
"""What the contract cannot run without. It makes its own test lists, and reads no statement."""


@dataclass(frozen=True)
class Claim:
    """The dataset's test lists. Its ids are labels to match, never arguments for a runner."""

    fail_to_pass: tuple[str, ...] = ()
    pass_to_pass: tuple[str, ...] = ()


@dataclass(frozen=True)
class Published:
    source_id: str
    repo: str
    candidate: Candidate
    """Parts that the row lacks are empty."""
    claim: Claim = field(default_factory=Claim)
    source: str = "real"
    setup: Setup | None = None
    """Only our own rows have one."""
    fields: Mapping[str, Any] = field(default_factory=dict)
    """The row's other fields, as data. Some tell the fix, and some are code."""
    origin: str = ""
    """With `statement_origin`: what our own rows say of themselves."""
    statement_origin: str = ""
    earlier_id: str = ""
    """With `earlier_claim`: of our own row, whose task came from a dataset in its turn."""
    earlier_claim: Claim = field(default_factory=Claim)

    @property
    def lacks(self) -> tuple[str, ...]:
        """The parts of a task that the row does not give, in words."""
        candidate = self.candidate
        # An injected bug is caught by tests that the repository already has.
        needed = (self.repo, candidate.base_commit, candidate.gold_patch, candidate.test_patch or candidate.bug_patch)
        parts: dict[str, object] = dict(zip(BLOCKERS, needed, strict=True))
        parts |= {"fail-to-pass tests": self.claim.fail_to_pass, "statement": candidate.statement.strip()}
        return tuple(name for name, part in parts.items() if not part)
