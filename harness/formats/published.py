"""A task as another dataset gives it. Nothing in it is believed until the contract has run."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from harness.records import Candidate, Setup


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
    lacks: tuple[str, ...] = ()
    """What verification needs and the row does not give, in words."""
    fields: Mapping[str, Any] = field(default_factory=dict)
    """The row's other fields, as data. Some tell the fix, and some are code."""
