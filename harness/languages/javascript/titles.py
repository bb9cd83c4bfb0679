"""Finds the `it` or `test` call behind the titles in a test's id."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache

from tree_sitter import Node

from harness.languages.outline import MAX_NESTING
from harness.languages.parsing import field_text, find, lines_of, text_of
from harness.languages.syntax import Definition, FoundTest

_SEPARATOR = " > "
_CALLEE = re.compile(r"(?:[\w$]+\.(?=test\b|describe\b|it\b))?[xf]?(describe|context|suite|it|test|specify)\b")
_REPEAT = re.compile(r"(.*) #(\d{1,6})", re.DOTALL)
_PLACEHOLDER = re.compile(r"%[a-zA-Z#$]|\$[\w.#]+")
_ESCAPE = re.compile(r"\\(?:u\{([0-9a-fA-F]{1,5})\}|u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|(.))", re.DOTALL)
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "\n": ""}
_GAP = "\0"
_MAX_SET_UP = 20


@dataclass
class _Call:
    node: Node
    title: list[str]
    """Its literal parts. Between them goes text that is known only when the test runs."""
    inner: list["_Call"] = field(default_factory=list)


def find_test(grammar: str, source: bytes, name: str) -> FoundTest:
    """A title that is computed matches any text, so literal ones are preferred."""
    calls = _calls(grammar, source)
    matches = _best(list(_matches(calls, _spaced(name))))
    if (repeat := _REPEAT.fullmatch(name)) and (repeated := _best(list(_matches(calls, _spaced(repeat[1]))))):
        if not matches or _exactness(repeated[0]) >= _exactness(matches[0]):
            number = int(repeat[2])
            matches = repeated[number - 1 : number] or repeated
    elif matches and _exactness(matches[0])[1]:
        matches = matches[:1]
    if not matches:
        return FoundTest(())
    own = tuple(_definition(chain[-1].node) for chain, _ in matches)
    set_up = [each for suite in reversed(matches[0][0][:-1]) for each in _set_up(suite)]
    return FoundTest(own, tuple(set_up[:_MAX_SET_UP]))


# The calls from the outermost suite inwards, and whether they account for the whole name.
_Match = tuple[tuple[_Call, ...], bool]


def _exactness(match: _Match) -> tuple[bool, bool, int]:
    chain, complete = match
    literal = all(len(call.title) == 1 for call in chain)
    return complete, complete and literal, sum(len(part) for call in chain for part in call.title)


def _best(matches: list[_Match]) -> list[_Match]:
    best = max(map(_exactness, matches), default=None)
    return [match for match in matches if _exactness(match) == best]


def _matches(calls: list[_Call], name: str, around: tuple[_Call, ...] = ()) -> Iterator[_Match]:
    # A title may itself hold the separator, so any of them can be where it ends.
    ends = [match.start() for match in re.finditer(_SEPARATOR, name)][:MAX_NESTING]
    for call in calls:
        chain = (*around, call)
        if not call.inner and _fits(call.title, name):
            yield chain, True
        elif (end := next((end for end in ends if _fits(call.title, name[:end])), None)) is not None:
            # If a helper declares the test, the suite that calls the helper is the nearest thing to it.
            yield chain, False
            yield from _matches(call.inner, name[end + len(_SEPARATOR) :], chain)
        elif call.title == [name]:
            yield chain, True


def _fits(parts: list[str], title: str) -> bool:
    if len(parts) == 1:
        return parts[0] == title
    position = len(parts[0])
    for part in parts[1:-1]:
        if (position := title.find(part, position)) < 0:
            return False
        position += len(part)
    return title.startswith(parts[0]) and title[position:].endswith(parts[-1])


@lru_cache(maxsize=8)
def _calls(grammar: str, source: bytes) -> list[_Call]:
    top: list[_Call] = []
    around: list[_Call] = []
    for node in find(grammar, source, "(call_expression arguments: (arguments . (_) (_))) @node"):
        while around and around[-1].node.end_byte <= node.start_byte:
            around.pop()
        callee = field_text(node, "function")
        arguments = node.child_by_field_name("arguments")
        if not arguments or not _CALLEE.match(callee) or len(around) > MAX_NESTING:
            continue
        # The inner call of `it.each(a, b)(...)` starts where the outer does.
        if any(call.node == node or call.node.start_byte == node.start_byte for call in around[-1:]):
            continue
        values = [each for each in arguments.named_children if each.type != "comment"]
        if len(values) > 1:
            title = _title(values[0])
            title = _PLACEHOLDER.sub(_GAP, title) if re.search(r"\.(each|for)\b", callee) else title
            call = _Call(node, _spaced(title).split(_GAP))
            (around[-1].inner if around else top).append(call)
            around.append(call)
    return top


def _title(node: Node, depth: int = 0) -> str:
    if node.type in ("string", "template_string"):
        parts = (_GAP if each.type == "template_substitution" else text_of(each) for each in node.named_children)
        return _ESCAPE.sub(_unescaped, "".join(parts))
    if node.type == "binary_expression" and field_text(node, "operator") == "+" and depth < MAX_NESTING:
        return "".join(_title(each, depth + 1) for each in node.named_children if each.type != "comment")
    return _GAP


def _unescaped(escape: re.Match[str]) -> str:
    code = escape[1] or escape[2] or escape[3]
    return chr(int(code, 16)) if code else _ESCAPED.get(escape[4], escape[4])


def _spaced(title: str) -> str:
    """Runners differ in what they do to line breaks and to spaces at the ends."""
    return " ".join(title.split())


def _set_up(suite: _Call) -> Iterator[Definition]:
    """The hooks, helpers and data in a suite's body."""
    arguments = suite.node.child_by_field_name("arguments")
    body = arguments.named_children[-1].child_by_field_name("body") if arguments else None
    tests = {call.node.start_byte for call in suite.inner}
    for statement in body.named_children if body else []:
        if statement.type != "comment" and statement.start_byte not in tests:
            yield _definition(statement)


def _definition(node: Node) -> Definition:
    return Definition("(test)", "function", *lines_of(node))
