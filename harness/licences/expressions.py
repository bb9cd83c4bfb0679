"""SPDX licence expressions. `packaging` knows the identifiers and the syntax; this says what an expression allows."""

import re
from collections.abc import Callable, Collection, Iterable

from packaging.licenses import InvalidLicenseExpression, canonicalize_license_expression

from harness.errors import PatchmillError

LONGEST = 200
PERMISSIVE = (
    "0BSD",
    "Apache-2.0",
    "Apache-2.0 WITH LLVM-exception",
    "BSD-2-Clause",
    "BSD-3-Clause",
    "BSL-1.0",
    "CC-BY-4.0",
    "CC0-1.0",
    "ISC",
    "MIT",
    "MIT-0",
    "PostgreSQL",
    "Unlicense",
    "Zlib",
)
"""They ask for credit at most."""

_TOKEN = re.compile(r"[()]|[^\s()]+(?: WITH [^\s()]+)?")
_OPERATORS = ("AND", "OR", "(", ")")


def canonical(text: str) -> str:
    """As SPDX spells it, or "" if it is no expression."""
    try:
        return canonicalize_license_expression(text.strip()) if len(text) <= LONGEST else ""
    except InvalidLicenseExpression:
        return ""


def checked(text: str) -> str:
    """As `canonical`, for what a person typed. Raises PatchmillError."""
    if found := canonical(text):
        return found
    raise PatchmillError(
        f"{text[:LONGEST]!r} is not an SPDX licence. Write it like MIT, CC-BY-NC-4.0 or `MIT OR Apache-2.0`, "
        "or like LicenseRef-acme for terms that SPDX does not list."
    )


def terms(expression: str) -> list[str]:
    """Its licences, each with its exception."""
    return [token for token in _TOKEN.findall(expression) if token not in _OPERATORS]


def family(term: str) -> str:
    """Without what a licence's own text cannot say: whether later versions apply."""
    return re.sub(r"(?<=\.\d)-or-later\b|\+", "", _strict(term))


def holds(expression: str, is_met: Callable[[str], bool]) -> bool:
    """Whether some choice among its ORs has only terms that are met. What is no expression never holds."""
    tokens = _TOKEN.findall(canonical(expression))[::-1]

    def any_of() -> bool:
        choices = [one()]
        while tokens and (operator := tokens.pop()) != ")":
            if operator == "AND":
                choices[-1] &= one()
            else:
                choices.append(one())
        return any(choices)

    def one() -> bool:
        token = tokens.pop()
        return any_of() if token == "(" else is_met(token)

    return bool(tokens) and any_of()


def is_allowed(expression: str, allowed: Collection[str]) -> bool:
    """An exception changes the terms, so `X WITH Y` must be listed whole."""
    listed = {_strict(each) for each in allowed}
    # What is offered under "this version or later" may be taken under this version.
    return holds(expression, lambda term: _strict(term) in listed or family(term) in listed)


def all_of(expressions: Iterable[str]) -> str:
    parts = sorted({part for each in expressions if each for part in ([each] if " OR " in each else terms(each))})
    return " AND ".join(f"({part})" if " OR " in part and len(parts) > 1 else part for part in parts)


def _strict(term: str) -> str:
    return re.sub(r"(?<=\.\d)-only\b", "", term)
