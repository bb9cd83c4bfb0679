"""The arguments of `setup()`, as far as they can be known without running setup.py."""

import ast
from typing import Any

UNKNOWN = object()


def setup_arguments(source: bytes) -> dict[str, Any]:
    """A value that only running the script could tell is UNKNOWN; so is `**`, when it is such a value.

    A list that the script may add to holds what is known, and UNKNOWN.
    """
    try:
        module = ast.parse(source)
    except (SyntaxError, ValueError, RecursionError):
        return {"**": UNKNOWN}
    names: dict[str, Any] = {}
    for statement in module.body:
        match statement:
            case ast.Assign(targets=[ast.Name(id=name)], value=value):
                names[name] = _evaluate(value, names)
            case ast.Assign(targets=[ast.Subscript(value=ast.Name(id=name), slice=ast.Constant(value=str(key)))]):
                if isinstance(names.get(name), dict):
                    names[name] = names[name] | {key: _evaluate(statement.value, names)}
            case _:
                names.update({name: _partly_known(names.get(name)) for name in _modified_names(statement)})
    for node in ast.walk(module):
        if isinstance(node, ast.Call) and ast.unparse(node.func).rpartition(".")[2] == "setup":
            return _keywords(node, names)
    return {"**": UNKNOWN}


def _partly_known(value: object) -> object:
    if isinstance(value, list):
        return [*value, UNKNOWN]
    return value | {"**": UNKNOWN} if isinstance(value, dict) else UNKNOWN


def _modified_names(statement: ast.stmt) -> list[str]:
    modified = []
    for node in ast.walk(statement):
        match node:
            case (
                ast.Name(id=name, ctx=ast.Store())
                | ast.Subscript(value=ast.Name(id=name), ctx=ast.Store())
                | ast.Attribute(value=ast.Name(id=name), attr="append" | "extend" | "insert" | "update")
            ):
                modified.append(name)
    return modified


def _keywords(call: ast.Call, names: dict[str, Any]) -> dict[str, Any]:
    arguments: dict[str, Any] = {}
    for keyword in call.keywords:
        value = _evaluate(keyword.value, names)
        if keyword.arg:
            arguments[keyword.arg] = value
        else:
            arguments.update(value if isinstance(value, dict) else {"**": UNKNOWN})
    return arguments


def _evaluate(node: ast.expr | None, names: dict[str, Any]) -> Any:
    match node:
        case ast.Constant(value=value):
            return value
        case ast.Name(id=name):
            return names.get(name, UNKNOWN)
        case ast.List(elts=elements) | ast.Tuple(elts=elements) | ast.Set(elts=elements):
            return [_evaluate(element, names) for element in elements]
        case ast.Subscript(value=container, slice=ast.Constant(value=str(key))):
            found = _evaluate(container, names)
            return found.get(key, UNKNOWN) if isinstance(found, dict) else UNKNOWN
        case ast.Dict(keys=keys, values=entries):
            pairs = ((_evaluate(k, names), _evaluate(v, names)) for k, v in zip(keys, entries, strict=True))
            return {key: value for key, value in pairs if isinstance(key, str)}
        case ast.Call(func=ast.Name(id="dict"), args=[]):
            return _keywords(node, names)
        case ast.BinOp(left=left, op=ast.Add(), right=right):
            first, second = _evaluate(left, names), _evaluate(right, names)
            both_lists = isinstance(first, list) and isinstance(second, list)
            return first + second if both_lists and len(first) < 1000 else UNKNOWN
    return UNKNOWN
