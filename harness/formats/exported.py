"""What the writer of a format is given."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from harness.formats.published import Claim
from harness.records import Gold
from harness.states import States


@dataclass(frozen=True)
class Exported:
    id: str
    source: str
    origin: str
    repo: str
    gold: Gold
    states: States
    """Open only while the task is being added."""
    reviewed: bool = False
    """Whether a person saw it."""
    accepted_by: str = ""
    statement_origin: str = "commit"
    fields: Mapping[str, Any] = field(default_factory=dict)
    """Of an imported task: what its row held besides. Some of it tells the fix."""
    source_id: str = ""
    claim: Claim = field(default_factory=Claim)
    test_orders: Callable[[], Sequence[Sequence[str]]] = tuple
    """Reads, for each of the contract's runs with the fix, its tests in the order that they ran in."""


@dataclass(frozen=True)
class WriterOptions:
    model_hosts: tuple[str, ...] = ()
    """harbor: all that the agent may reach."""
    bundle: bool = False
    """Hold each starting state, so that no repository is needed."""
    card: str = ""
    """patchbench: a release's sections for the dataset card."""


class Writer(Protocol):
    """Made with an empty folder and the WriterOptions. The same tasks must give the same bytes."""

    def add(self, task: Exported) -> None:
        """Raises PatchmillError, having written nothing, for a task that the format cannot hold."""

    def finish(self) -> None:
        """Called once, after at least one task."""
