"""Python's definitions, references and imports, read with tree-sitter so that any version's source parses."""

import re
from collections.abc import Iterator
from functools import lru_cache
from pathlib import PurePosixPath

from tree_sitter import Node

from harness.git.tree import Tree
from harness.languages.outline import named_test
from harness.languages.parsing import find, lines_of, parse, text_of
from harness.languages.syntax import Definition, FoundTest, Import, Kind, Reference

OPEN_SCOPES: tuple[Kind, ...] = ()
COMMON_METHODS: frozenset[str] = frozenset()
METHODS_IN_OTHER_FILES = False
TESTS_IN_SOURCE_FILES = False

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
    return list(_outline(source))


def variables(source: bytes) -> list[Definition]:
    found = []
    for statement in _statements(parse("python", source)):
        assignment = statement.named_child(0) if statement.type == "expression_statement" else statement
        if assignment and assignment.type == "assignment":
            target = assignment.named_children[0]
            names = target.named_children if target.type == "pattern_list" else [target]
            lines = lines_of(statement)
            found += [Definition(text_of(name), "variable", *lines) for name in names if name.type == "identifier"]
    return found


def references(source: bytes, first_line: int, last_line: int) -> list[Reference]:
    found = []
    for node in find("python", source, _IDENTIFIERS, (first_line, last_line)):
        parent = node.parent
        if parent is None or parent.type in ("dotted_name", "aliased_import"):
            continue
        if parent.type == "attribute" and node == parent.child_by_field_name("attribute"):
            owner = parent.child_by_field_name("object")
            if owner is None or owner.type in ("identifier", "attribute"):
                continue  # Reported with the start of its chain.
            parts = ["", text_of(node)]
            node, parent = parent, parent.parent
        elif node == parent.child_by_field_name("name"):
            continue
        else:
            parts = [text_of(node)]
        while parent is not None and parent.type == "attribute":
            parts.append(text_of(parent.child_by_field_name("attribute")))
            parent = parent.parent
        found.append(Reference(tuple(parts), lines_of(node)[0]))
    return found


def may_provide(source: bytes, name: str) -> bool:
    # The name comes first in the pattern, since searching for a literal is many times faster.
    word = re.escape(name.encode())
    binding = rb"%s\b(?:(?<=def %s)|(?<=class %s)|(?<=\s%s)\s*[:=,)#\r\n])" % (word, word, word, word)
    return b"import *" in source or re.search(binding, b"\n" + source + b"\n") is not None


def runs_unasked(method: Definition) -> bool:
    name = method.name
    return name.startswith(("setUp", "setup_")) or (name.startswith("__") and name.endswith("__"))


def imports(source: bytes, path: str, tree: Tree) -> list[Import]:
    found = []
    for statement in find("python", source, _IMPORTS):
        module = text_of(statement.child_by_field_name("module_name"))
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


def declared_name(line: str) -> tuple[str, Kind] | None:
    match = _DECLARATION.match(line)
    return (match[2], "function" if match[1] == "def" else "class") if match else None


def find_test(source: bytes, name: str) -> FoundTest:
    return named_test(definitions(source), name.partition("[")[0].split("::"))


@lru_cache(maxsize=32)
def _outline(source: bytes) -> tuple[Definition, ...]:
    return tuple(_definitions(parse("python", source), ""))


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
        name = prefix + text_of(node.child_by_field_name("name"))
        if node.type == "function_definition":
            yield Definition(name, "function", *lines_of(statement))
        else:
            yield Definition(name, "class", *lines_of(statement))
            yield from _definitions(node, f"{name}.")


def _name_and_alias(node: Node) -> tuple[str, str]:
    name = text_of(node.child_by_field_name("name") or node)
    return name, text_of(node.child_by_field_name("alias")) or name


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
