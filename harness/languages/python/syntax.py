"""Python's definitions, references and imports, read with tree-sitter so that any version's source parses."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from pathlib import PurePosixPath
from typing import Literal

import tree_sitter_python
from tree_sitter import Language, Node, Parser, Query, QueryCursor
from tree_sitter import Tree as SyntaxTree

from harness.git.tree import Tree
from harness.languages.syntax import Definition, Import, Reference

_DECLARATION = re.compile(r"\s*(?:async\s+)?(def|class)\s+(\w+)")
_IMPORTS = "[(import_statement) (import_from_statement)] @node"
_IDENTIFIERS = "(identifier) @node"
# Statements whose bodies are still at the top of the file or class, as in `if WINDOWS: def f(): ...`.
_TRANSPARENT = {
    "block",
    "if_statement",
    "elif_clause",
    "else_clause",
    "try_statement",
    "except_clause",
    "finally_clause",
    "with_statement",
    "for_statement",
    "while_statement",
    "ERROR",
}


def definitions(source: bytes) -> list[Definition]:
    return list(_definitions(_parse(source).root_node, ""))


def variables(source: bytes) -> list[Definition]:
    found = []
    for statement in _statements(_parse(source).root_node):
        assignment = statement.named_child(0) if statement.type == "expression_statement" else statement
        if assignment and assignment.type == "assignment":
            target = assignment.named_children[0]
            names = target.named_children if target.type == "pattern_list" else [target]
            lines = _lines(statement)
            found += [Definition(_text(name), "variable", *lines) for name in names if name.type == "identifier"]
    return found


def references(source: bytes, first_line: int, last_line: int) -> list[Reference]:
    found = []
    cursor = QueryCursor(_query(_IDENTIFIERS))
    cursor.set_point_range((first_line - 1, 0), (last_line, 0))
    for node in _find(cursor, source):
        parent = node.parent
        if parent is None or parent.type in ("dotted_name", "aliased_import"):
            continue
        if parent.type == "attribute" and node == parent.child_by_field_name("attribute"):
            owner = parent.child_by_field_name("object")
            if owner is None or owner.type in ("identifier", "attribute"):
                continue  # Reported with the start of its chain.
            parts = ["", _text(node)]
            node, parent = parent, parent.parent
        elif node == parent.child_by_field_name("name"):
            continue
        else:
            parts = [_text(node)]
        while parent is not None and parent.type == "attribute":
            parts.append(_text(parent.child_by_field_name("attribute")))
            parent = parent.parent
        found.append(Reference(tuple(parts), _lines(node)[0]))
    return found


def may_provide(source: bytes, name: str) -> bool:
    # The name comes first in the pattern, since searching for a literal is many times faster.
    word = re.escape(name.encode())
    binding = rb"%s\b(?:(?<=def %s)|(?<=class %s)|(?<=\s%s)\s*[:=,)#\r\n])" % (word, word, word, word)
    return b"import *" in source or re.search(binding, b"\n" + source + b"\n") is not None


def runs_unasked(method: str) -> bool:
    return method.startswith(("setUp", "setup_")) or (method.startswith("__") and method.endswith("__"))


def imports(source: bytes, path: str, tree: Tree) -> list[Import]:
    found = []
    for statement in _find(QueryCursor(_query(_IMPORTS)), source):
        module = _text(statement.child_by_field_name("module_name"))
        names = [_name_and_alias(node) for node in statement.children_by_field_name("name")]
        if any(child.type == "wildcard_import" for child in statement.children):
            names = [("*", "*")]
        for name, alias in names:
            dotted = f"{module}.{name}" if module.strip(".") else module + name
            if name != "*" and (target := _module_path(dotted, path, tree)):
                found.append(Import(alias, target))
            if module and (target := _module_path(module, path, tree)):
                found.append(Import(alias, target, "" if name == "*" else name))
            # `import a.b` binds `a` too.
            elif alias == name and "." in name and (target := _module_path(name.split(".")[0], path, tree)):
                found.append(Import(name.split(".")[0], target))
    return found


def implicit_imports(path: str, tree: Tree) -> list[Import]:
    """pytest hands a test the fixtures of every conftest.py above it."""
    if "test" not in path:
        return []
    conftests = (str(folder / "conftest.py") for folder in PurePosixPath(path).parents)
    return [Import("*", conftest) for conftest in conftests if conftest != path and conftest in tree]


def declared_name(line: str) -> tuple[str, Literal["function", "class"]] | None:
    match = _DECLARATION.match(line)
    return (match[2], "function" if match[1] == "def" else "class") if match else None


@cache
def _language() -> Language:
    return Language(tree_sitter_python.language())


@cache
def _query(pattern: str) -> Query:
    return Query(_language(), pattern)


@lru_cache(maxsize=32)
def _parse(source: bytes) -> SyntaxTree:
    return Parser(_language()).parse(source)


def _find(cursor: QueryCursor, source: bytes) -> list[Node]:
    nodes = cursor.captures(_parse(source).root_node).get("node", [])
    return sorted(nodes, key=lambda node: node.start_byte)


def _text(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


def _lines(node: Node) -> tuple[int, int]:
    (first, _), (last, column) = node.start_point, node.end_point
    return first + 1, max(first + 1, last + 1 if column else last)


def _statements(node: Node) -> Iterator[Node]:
    for child in node.named_children:
        if child.type in _TRANSPARENT:
            yield from _statements(child)
        else:
            yield child


def _definitions(scope: Node, prefix: str) -> Iterator[Definition]:
    for statement in _statements(scope):
        node = statement.child_by_field_name("definition") or statement
        if node.type not in ("function_definition", "class_definition"):
            continue
        name = prefix + _text(node.child_by_field_name("name"))
        if node.type == "function_definition":
            yield Definition(name, "function", *_lines(statement))
        else:
            yield Definition(name, "class", *_lines(statement))
            yield from _definitions(node, f"{name}.")


def _name_and_alias(node: Node) -> tuple[str, str]:
    name = _text(node.child_by_field_name("name") or node)
    return name, _text(node.child_by_field_name("alias")) or name


def _module_path(module: str, importer: str, tree: Tree) -> str | None:
    folders = importer.split("/")[:-1]
    name = module.lstrip(".")
    if level := len(module) - len(name):
        roots = [folders[: len(folders) - level + 1]] if level <= len(folders) + 1 else []
    else:
        above = (folders[:depth] for depth in range(len(folders), -1, -1))
        outside_packages = (root for root in above if not root or "/".join([*root, "__init__.py"]) not in tree)
        roots = [root + layout for root in outside_packages for layout in ([], ["src"], ["lib"], ["python"])]
    for root in roots:
        parts = [*root, *name.split(".")] if name else root
        for candidate in ("/".join([*parts, "__init__.py"]), "/".join(parts) + ".py"):
            if candidate in tree:
                return candidate
    return None
