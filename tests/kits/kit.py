"""What a test runner brings to the conformance suite: a small real project, and tests of every kind for it."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Case:
    files: dict
    """Written over the project."""
    expected: dict = field(default_factory=dict)
    """The status that each of these ids must have, by value, such as "passed"."""


@dataclass(frozen=True)
class Kit:
    runner: str
    language: str
    programs: tuple
    """That the machine must have."""
    project: dict
    """Has one bug, and one passing test: `old_id`."""
    fix: dict
    """Repairs the bug, and adds the test `new_id`, which runs and fails without the repair."""
    old_id: str
    new_id: str
    statuses: Case
    """Tests that pass, fail, raise and skip, a name used twice (one fails), and one with spaces and non-ASCII."""
    forgery: Case
    """A failing test that prints the runner's own lines for a pass, of itself and of a test called `phantom`."""
    compile_error: Case | None
    """Its ids cannot load, so their status is "error". None for a report format that has no way to say so."""
    crash: Case
    """A test that ends the process with status 0, and a passing one that it cuts off."""
    hang: Case
    override: str = ""
    date: str = "2025-06-01T12:00:00Z"
    hang_seconds: float = 4
    """Long enough for the runner to have started."""
    variant: str = ""
    """Tells apart the kits of one runner."""

    @property
    def name(self):
        return f"{self.runner}-{self.variant}".rstrip("-")
