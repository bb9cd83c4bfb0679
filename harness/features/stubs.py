"""A definition as a statement shows it: its signature and its docstring, without its body."""

import ast
import copy
import io
import re
import tokenize
from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass

from harness.features.units import Definition, Function, Module, assigned_name, blocks_of, is_private, lines_of

_STEP = "    "
_PLAIN_VALUE = re.compile(r"""-?[\d.]+|True|False|None|(["'])[\w .-]*\1""")


@dataclass(frozen=True)
class Line:
    text: str
    instead: "tuple[Line, ...] | None" = None
    """What takes its place if it gives code away. None if the statement cannot do without it."""


def stub(module: Module, node: ast.stmt, attributes: Set[str], indent: str = "") -> Iterator[Line]:
    """Private members of a class are left out, unless they are among `attributes`."""
    if not isinstance(node, Definition):
        if name := assigned_name(node):
            yield Line(f"{indent}{name} = ...")
        return
    yield from header(module, node, indent)
    inner = indent + _STEP
    body = list(docstring(node, inner))
    shown: list[list[Line]] = []
    for member in members(node.body) if isinstance(node, ast.ClassDef) else ():
        name = name_of(member)
        if not name or (is_private(name) and name not in attributes) or name == "__slots__":
            continue
        is_definition = isinstance(member, Definition)
        lines = list(stub(module, member, attributes, inner)) if is_definition else [_field(member, name, inner)]
        # The branches of an `if` may declare the same.
        if lines not in shown:
            shown.append(lines)
            body += [Line("")] * (bool(body) and (is_definition or body[-1].text.endswith(('"""', "  ...")))) + lines
    yield from body
    if not body or isinstance(node, Function):
        yield Line(f"{inner}...")


def members(block: Sequence[ast.stmt]) -> Iterator[ast.stmt]:
    """Of a class's body, with those under an `if` or `try`."""
    for node in block:
        yield node
        for inner in blocks_of(node):
            yield from members(inner)


def name_of(member: ast.stmt) -> str:
    return member.name if isinstance(member, Definition) else assigned_name(member)


def header(module: Module, node: Definition, indent: str = "") -> Iterator[Line]:
    """A decorator's arguments may be code, and then they go."""
    for each in node.decorator_list:
        bare = (Line(f"{indent}@{ast.unparse(each.func)}(...)", ()),) if isinstance(each, ast.Call) else ()
        yield Line(f"{indent}@{ast.unparse(each)}", bare)
    yield from (Line(indent + line) for line in _signature(module, node))


def _signature(module: Module, node: Definition) -> list[str]:
    """As it is written, but for comments."""
    first = node.body[0]
    if not module.stands_alone(first):
        bare = copy.copy(node)
        bare.body, bare.decorator_list = [ast.Pass()], []
        return ast.unparse(bare).splitlines()[:-1]
    lines = [line.rstrip() for line in module.lines[node.lineno - 1 : lines_of(first).start - 1]]
    for token in tokenize.generate_tokens(io.StringIO("\n".join(lines) + "\n").readline):
        if token.type == tokenize.COMMENT:
            lines[token.start[0] - 1] = lines[token.start[0] - 1][: token.start[1]].rstrip()
    return [line[min(node.col_offset, len(line) - len(line.lstrip())) :] for line in lines if line]


def docstring(node: Definition | ast.Module, indent: str) -> Iterator[Line]:
    """Of a module, only its first paragraph."""
    text = (ast.get_docstring(node) or "").strip()
    lines = (text.partition("\n\n")[0] if isinstance(node, ast.Module) else text).splitlines()
    quotes = Line(f'{indent}"""')
    if len(lines) == 1:
        yield Line(f'{quotes.text}{lines[0]}"""', ())
    elif lines:
        yield Line(quotes.text + lines[0], (quotes,))
        yield from (Line((indent + line).rstrip(), ()) for line in lines[1:])
        yield quotes


def _field(node: ast.stmt, name: str, indent: str) -> Line:
    value = getattr(node, "value", None)
    typed = f"{name}: {ast.unparse(node.annotation)}" if isinstance(node, ast.AnnAssign) else name
    written = ast.unparse(value) if value else ""
    ending = "" if value is None else f" = {written if _PLAIN_VALUE.fullmatch(written) else '...'}"
    return Line(indent + typed + ending, (Line(f"{indent}{name} = ..."),))
