"""Taking whole lines out so that what is left looks as if they had never been written."""

import re

from tree_sitter import Node

from harness.mutation.grammars import COMMENTS
from harness.mutation.nodes import ancestors

_REST_OF_LINE = re.compile(rb"[ \t]*((//|#)[^\n]*|/\*[^\n]*\*/[ \t]*)?\r?(\n|\Z)")
_BLANK_LINES = re.compile(rb"([ \t]*\r?\n)*")
_OPENS = re.compile(rb"[{:][ \t]*((//|#)[^\n]*)?\r?\n\Z")


def without_lines(source: bytes, node: Node) -> tuple[int, int] | None:
    """The bytes to delete: the node's lines, its comments and spare blank lines. None if it shares a line."""
    start = _line_start(source, node.start_byte)
    # Some grammars end a case or a clause after its line break.
    last = node.start_byte + len(source[node.start_byte : node.end_byte].rstrip())
    rest = _REST_OF_LINE.match(source, last)
    if source[start : node.start_byte].strip() or not rest:
        return None
    indent = node.start_byte - start
    start = _with_comments(source, start, indent, [*ancestors(node)][-1])
    end = rest.end()
    above = _blank_above(source, start)
    below = blank.end() if (blank := _BLANK_LINES.match(source, end)) else end
    following = source[below : below + indent]
    if len(following) < indent or following.strip():
        return above, end  # It was the last of its block.
    if above < start or _OPENS.search(source[_line_start(source, start - 1) : start]):
        return start, below
    return start, end


def _line_start(source: bytes, position: int) -> int:
    return source.rfind(b"\n", 0, max(position, 0)) + 1


def _blank_above(source: bytes, start: int) -> int:
    while start and not source[(earlier := _line_start(source, start - 1)) : start].strip():
        start = earlier
    return start


def _with_comments(source: bytes, start: int, indent: int, root: Node) -> int:
    while start:
        line = source[(earlier := _line_start(source, start - 1)) : start]
        first = earlier + len(line) - len(line.lstrip())
        comment = root.named_descendant_for_byte_range(first, first + 1) if line.strip() else None
        if comment is None or comment.type not in COMMENTS or source[comment.end_byte : start].strip():
            break
        opening = _line_start(source, comment.start_byte)
        if comment.start_byte - opening != indent or source[opening : comment.start_byte].strip():
            break
        start = opening
    return start
