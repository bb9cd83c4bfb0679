"""The names that a piece of syntax mentions, before it is known what they mean."""

import ast
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field

from harness.features.units import Function, Import

Chain = tuple[str, ...]
"""`a.b.c`."""

_DOTTED = re.compile(r"[^\W\d]\w*(\.\w+)+")
_BY_NAME = ("getattr", "setattr", "delattr", "hasattr", "object")


@dataclass
class Mentions:
    chains: set[Chain] = field(default_factory=set)
    """They start at a name of the module, or at one of `imports`."""
    imports: list[Import] = field(default_factory=list)
    dotted: set[Chain] = field(default_factory=set)
    """Strings that may name something from the top, as the target of a mock does."""
    attributes: set[str] = field(default_factory=set)
    parameters: set[str] = field(default_factory=set)
    """What a test asks for as fixtures."""


def mentions_in(parts: Iterable[ast.AST]) -> Mentions:
    found = Mentions()
    for part in parts:
        _collect(part, frozenset(), found)
        if isinstance(part, Function):
            found.parameters.update(each.arg for each in (*part.args.args, *part.args.kwonlyargs))
    return found


def chain_of(node: ast.AST) -> Chain:
    if isinstance(node, ast.Attribute):
        return (*base, node.attr) if (base := chain_of(node.value)) else ()
    return (node.id,) if isinstance(node, ast.Name) else ()


def _locals(node: Function | ast.Lambda) -> set[str]:
    names = {each.arg for each in ast.walk(node.args) if isinstance(each, ast.arg)}
    inner = list(ast.walk(node))
    names |= {each.id for each in inner if isinstance(each, ast.Name) and isinstance(each.ctx, ast.Store)}
    return names - {name for each in inner if isinstance(each, ast.Global) for name in each.names}


def _collect(root: ast.AST, local: frozenset[str], found: Mentions) -> None:
    pending = [(root, local)]
    while pending:
        node, local = pending.pop()
        if chain := chain_of(node):
            found.attributes.update(chain[1:])
            if chain[0] not in local:
                found.chains.add(chain)
            continue
        match node:
            case ast.Import() | ast.ImportFrom():
                found.imports.append(node)
            case ast.Attribute(attr=name):
                found.attributes.add(name)
            case ast.Constant(value=str(text)) if _DOTTED.fullmatch(text):
                found.dotted.add(tuple(text.split(".")))
            case ast.Call(func=called, args=[target, ast.Constant(value=str(name)), *_]):
                if chain_of(called)[-1:] and chain_of(called)[-1] in _BY_NAME:
                    found.attributes.add(name)
                    if (chain := chain_of(target)) and chain[0] not in local:
                        found.chains.add((*chain, name))
        if isinstance(node, ast.Call) and chain_of(node.func)[-1:] == ("usefixtures",):
            found.parameters.update(str(each.value) for each in node.args if isinstance(each, ast.Constant))
        for annotation in filter(None, (getattr(node, name, None) for name in ("annotation", "returns"))):
            pending += [(each, frozenset()) for each in _quoted_types(annotation)]
        body: list[ast.AST] = []
        if isinstance(node, Function | ast.Lambda):
            body = list(node.body) if isinstance(node.body, list) else [node.body]
            inside = local | _locals(node)
            pending += [(each, inside) for each in body]
        pending += [(each, local) for each in ast.iter_child_nodes(node) if each not in body]


def _quoted_types(annotation: ast.AST) -> list[ast.AST]:
    types: list[ast.AST] = []
    for node in ast.walk(annotation):
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            with suppress(SyntaxError, ValueError):
                types.append(ast.parse(node.value, mode="eval"))
    return types
