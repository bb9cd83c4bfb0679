"""Taking spans out of a statement."""

from collections.abc import Iterable

GAP = "[…]"


def redact(statement: str, spans: Iterable[tuple[int, int]]) -> str:
    """Spans that overlap or touch leave one gap. Its length says nothing of what was there."""
    pieces: list[str] = []
    reached = 0
    for start, end in sorted(spans):
        if start > reached or not pieces:
            pieces += [statement[reached:start], GAP]
        reached = max(reached, end)
    return "".join(pieces) + statement[reached:]
