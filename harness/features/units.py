"""A Python file as the units that can be taken out of it, each with the names that it mentions."""

import ast
import io
import re
import tokenize
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

Kind = Literal["module", "import", "function", "class", "method", "variable", "statement"]
Function = ast.FunctionDef | ast.AsyncFunctionDef
Definition = Function | ast.ClassDef
Import = ast.Import | ast.ImportFrom

_FILLING = ("add", "append", "extend", "insert", "register", "setdefault", "update")


@dataclass(eq=False)
class Unit:
    """All that binds one name, so overloads and setters too. A statement that binds none is named by its line."""

    path: str
    name: str
    kind: Kind
    owner: "Unit | None" = field(default=None, repr=False)
    nodes: list[ast.stmt] = field(default_factory=list, repr=False)
    aliases: list[ast.alias] = field(default_factory=list, repr=False)
    """Of an import: its own part of each of `nodes`."""

    @property
    def short_name(self) -> str:
        return self.name.rpartition(".")[2]

    @property
    def is_private(self) -> bool:
        return is_private(self.short_name)

    @property
    def is_code(self) -> bool:
        return self.kind in ("function", "class", "method")

    @property
    def line(self) -> int:
        return self.nodes[0].lineno if self.nodes else 0

    @property
    def id(self) -> str:
        """As FeatureBench names a code object."""
        return f"{self.path}::{self.name}::{self.line}"

    @cached_property
    def lines(self) -> frozenset[int]:
        return frozenset(number for node in self.nodes for number in lines_of(node))


def is_private(name: str) -> bool:
    return name.startswith("_") and not is_special(name)


def is_special(name: str) -> bool:
    return name.startswith("__") and name.endswith("__")


def lines_of(node: ast.stmt) -> range:
    first = min(each.lineno for each in (node, *getattr(node, "decorator_list", ())))
    return range(first, (node.end_lineno or node.lineno) + 1)


def blocks_of(node: ast.stmt) -> list[list[ast.stmt]]:
    """Of an `if` or `try`, whose branches bind names as the level around them does."""
    if isinstance(node, ast.If):
        return [block for block in (node.body, node.orelse) if block]
    if isinstance(node, ast.Try):
        return [block for block in (node.body, *(h.body for h in node.handlers), node.orelse, node.finalbody) if block]
    return []


def is_text(node: ast.AST) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant) and isinstance(node.value.value, str)


def is_main_guard(node: ast.stmt) -> bool:
    return isinstance(node, ast.If) and ast.unparse(node.test) == "__name__ == '__main__'"


def assigned_name(node: ast.stmt) -> str:
    match node:
        case ast.Assign(targets=[ast.Name(id=name)]) | ast.AnnAssign(target=ast.Name(id=name)):
            return name
        case ast.AugAssign(target=ast.Name(id=name)):
            return name
    return str(vars(node)["name"].id) if type(node).__name__ == "TypeAlias" else ""


class Module:
    """Raises SyntaxError or ValueError if the source cannot be read."""

    def __init__(self, path: str, source: bytes) -> None:
        self.path = path
        self.encoding = tokenize.detect_encoding(io.BytesIO(source).readline)[0]
        text = source.decode(self.encoding)
        self.lines: list[str] = re.findall(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+", text)
        with warnings.catch_warnings(action="ignore"):
            self.tree = ast.parse(text)
        self._start_decorators_at_their_sign()
        self.itself = Unit(path, "", "module")
        self.units: dict[str, Unit] = {}
        self.guards: dict[ast.stmt, tuple[ast.AST, ...]] = {}
        """The conditions under which each statement runs, and what is done if it is an import that fails."""
        self.fallbacks: set[ast.stmt] = set()
        """The latter. They are no units, and go with their imports."""
        self.exports: dict[ast.stmt, ast.List | ast.Tuple] = {}
        """The statements that fill `__all__`, with their lists."""
        self._read(self.tree.body, ())

    def _start_decorators_at_their_sign(self) -> None:
        """The tree has the line of the expression, which may be below that of `@(`."""
        for node in ast.walk(self.tree):
            for decorator in getattr(node, "decorator_list", ()):
                while decorator.lineno > 1 and not self.lines[decorator.lineno - 1].lstrip().startswith("@"):
                    decorator.lineno -= 1

    @cached_property
    def exported(self) -> frozenset[str]:
        listed = (each for names in self.exports.values() for each in names.elts)
        return frozenset(str(each.value) for each in listed if isinstance(each, ast.Constant))

    def methods(self, owner: Unit) -> list[Unit]:
        return [unit for unit in self.units.values() if unit.owner is owner]

    def unit_at(self, line: int) -> Unit | None:
        return self._by_line.get(line)

    @cached_property
    def _by_line(self) -> dict[int, Unit]:
        return {line: unit for unit in self.units.values() for line in unit.lines}

    def text(self, first: int, last: int) -> str:
        return "".join(self.lines[first - 1 : last])

    def column(self, line: int, offset: int) -> int:
        """The syntax tree counts bytes of UTF-8."""
        return len(self.lines[line - 1].encode()[:offset].decode())

    def stands_alone(self, node: ast.stmt) -> bool:
        """Whether it has its lines to itself."""
        last = node.end_lineno or node.lineno
        before = self.lines[node.lineno - 1][: self.column(node.lineno, node.col_offset)]
        after = self.lines[last - 1][self.column(last, node.end_col_offset or 0) :]
        return not before.strip() and after.strip(" \t\r\n;")[:1] in ("", "#")

    def _add(self, name: str, kind: Kind, node: ast.stmt, owner: Unit | None = None) -> Unit:
        unit = self.units.setdefault(name, Unit(self.path, name, kind, owner))
        if kind in ("function", "class"):
            unit.kind = kind
        unit.nodes.append(node)
        return unit

    def _read(self, block: Sequence[ast.stmt], guards: tuple[ast.AST, ...]) -> None:
        for node in block:
            self.guards[node] = guards
            if isinstance(node, Import):
                for alias in node.names:
                    name = f"*{node.lineno}" if alias.name == "*" else alias.asname or alias.name
                    self._add(name, "import", node).aliases.append(alias)
            elif isinstance(node, Function):
                self._add(node.name, "function", node)
            elif isinstance(node, ast.ClassDef):
                owner = self._add(node.name, "class", node)
                for method in (each for each in node.body if isinstance(each, Function)):
                    self._add(f"{node.name}.{method.name}", "method", method, owner)
            elif names := _exports(node):
                self.exports[node] = names
            elif name := assigned_name(node):
                self._add(name, "variable", node)
            elif blocks_of(node) and not is_main_guard(node):
                self.fallbacks.update(fallbacks := _fallbacks(node))
                for inner in blocks_of(node):
                    self._read(inner, (*guards, node.test) if isinstance(node, ast.If) else (*guards, *fallbacks))
            elif not is_text(node) and not isinstance(node, ast.Pass) and node not in self.fallbacks:
                if completed := self._completed_by(node):
                    completed.nodes.append(node)
                else:
                    self._add(f"<{node.lineno}>", "statement", node)

    def _completed_by(self, node: ast.stmt) -> Unit | None:
        """`f.cache = {}` and `_TABLE.update(a=1)` are more of a definition, and no use of it."""
        match node:
            case ast.Assign(targets=targets):
                changed = targets
            case ast.AnnAssign(target=target) | ast.AugAssign(target=target):
                changed = [target]
            case ast.Expr(ast.Call(func=ast.Attribute(value=target, attr=method))) if method in _FILLING:
                changed = [target]
            case ast.Expr(ast.Call(func=ast.Name(id="setattr"), args=[target, *_])):
                changed = [target]
            case _:
                return None
        names = set(map(_root_of, changed))
        unit = self.units.get(names.pop()) if len(names) == 1 else None
        return unit if unit and (unit.is_code or (unit.kind == "variable" and unit.is_private)) else None


def _root_of(node: ast.expr) -> str:
    while isinstance(node, ast.Attribute | ast.Subscript):
        node = node.value
    return node.id if isinstance(node, ast.Name) else ""


def _fallbacks(node: ast.stmt) -> list[ast.stmt]:
    if not isinstance(node, ast.Try) or not all(isinstance(each, Import) for each in node.body):
        return []
    return [each for handler in node.handlers for each in handler.body if isinstance(each, ast.Expr | ast.Raise)]


def _exports(node: ast.stmt) -> ast.List | ast.Tuple | None:
    value = getattr(node, "value", None)
    if isinstance(value, ast.Call) and ast.unparse(value.func) == "__all__.extend" and value.args:
        value = value.args[0]
    elif assigned_name(node) != "__all__":
        return None
    return value if isinstance(value, ast.List | ast.Tuple) else None


def own_parts(unit: Unit, module: Module) -> Iterator[ast.AST]:
    """The syntax that is the unit's own: a class without its methods, and any statement with its conditions."""
    for node in unit.nodes:
        yield from module.guards.get(node, ())
        if isinstance(node, ast.ClassDef):
            yield from (part for part in ast.iter_child_nodes(node) if not isinstance(part, Function))
        elif not isinstance(node, Import):
            yield node
