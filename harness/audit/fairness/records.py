"""What the fairness check finds."""

from dataclasses import dataclass
from typing import Literal

Kind = Literal["function", "class", "field", "keyword", "option", "module", "message", "literal"]


@dataclass(frozen=True)
class Place:
    path: str
    line: int
    """In the file as the patch leaves it."""
    code: str


@dataclass(frozen=True)
class Unstated:
    """Something that the tests need, that only the fix introduces, and that the statement does not give."""

    kind: Kind
    name: str
    """Of a message or literal, its text as the test has it."""
    used: Place
    added: Place
    owner: str = ""
    """The class of a member, or the function of a keyword argument."""
    signature: str = ""
    """The declaration, without its body or value."""


@dataclass(frozen=True)
class Phrase:
    """A run of words that a test's text shares with the fix's."""

    words: tuple[str, ...]
    old: tuple[int, ...] = ()
    """The indexes of those that the code before the fix supplies."""


@dataclass(frozen=True)
class Need:
    """What is unstated unless the statement gives it. It holds for any statement, so it can be stored."""

    found: Unstated
    phrases: tuple[Phrase, ...] = ()
    """None for a name. A solver who is given each of them can write the text."""
