"""What was read of a repository's licence."""

from dataclasses import dataclass

from harness.records import digest

LICENCE_VERSION = 2
"""Raise it when the same files could get another verdict."""


@dataclass(frozen=True)
class Statement:
    """What one file says."""

    path: str
    expression: str = ""
    mentions: tuple[str, ...] = ()
    """Licences that it names loosely, by the start of their ids, such as `BSD`."""
    doubt: str = ""
    """What in it was not understood."""
    key: str = ""
    """A hash of the text, where there is a doubt."""

    @property
    def summary(self) -> str:
        return self.doubt or self.expression or (f"names {', '.join(self.mentions)}" if self.mentions else "no terms")


@dataclass(frozen=True)
class Verdict:
    expression: str
    """Empty exactly when there is a doubt."""
    doubt: str
    statements: tuple[Statement, ...]

    @property
    def fingerprint(self) -> str:
        """The same after a new year in a copyright line, and another after a change of terms."""
        return digest(self.expression, *(each.path + "\0" + (each.key or each.summary) for each in self.statements))
