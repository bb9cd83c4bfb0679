"""Follows `mod` and `use` to files, by where Cargo and the compiler expect them."""

import re
import tomllib
from collections.abc import Iterator

from tree_sitter import Node

from harness.git.tree import text
from harness.languages.indexed import IndexedTree, joined
from harness.languages.outline import MAX_NESTING
from harness.languages.parsing import field_text, find, parse, text_of
from harness.languages.syntax import Import

_TARGET = re.compile(r"(?:tests|examples|benches|src/bin)/(?:[^/]+/main|[^/]+)\.rs|src/(?:main|lib)\.rs|build\.rs")
_PATH_ATTRIBUTE = re.compile(r'#\[path\s*=\s*"([^"]+)"')


def imports(source: bytes, path: str, tree: IndexedTree) -> list[Import]:
    """Those of inline modules and of functions count for the whole file."""
    starts = {**tree.derived(_libraries), "crate": _crate_root(path, tree)}
    if parent := _parent(path, tree):
        starts["super"] = parent
    found = []
    for name, file, attributes in _file_modules(source, path, tree):
        starts[name] = file
        found += [Import("*", file)] if "macro_use" in attributes else []
    for use in find("rust", source, "(use_declaration) @node"):
        depth = _inline_depth(use)
        for parts, alias in _used(use.child_by_field_name("argument"), []):
            found += _follow(_from_file(parts, depth), alias, path, starts, tree)
    return [*found, *(Import(name, file) for name, file in starts.items())]


def _file_modules(source: bytes, path: str, tree: IndexedTree) -> Iterator[tuple[str, str, str]]:
    attributes = ""
    for node in parse("rust", source).named_children:
        if node.type == "mod_item" and not node.child_by_field_name("body"):
            name, given = field_text(node, "name"), _PATH_ATTRIBUTE.search(attributes)
            file = joined(path, "..", given[1]) if given else _child(path, name, tree)
            if file and file in tree:
                yield name, file, attributes
        if not node.type.endswith("comment"):
            attributes = attributes + text_of(node) if node.type == "attribute_item" else ""


def _used(node: Node | None, prefix: list[str], depth: int = 0) -> Iterator[tuple[list[str], str]]:
    """Each path in a use tree, with the name that it binds."""
    if node is None or depth > MAX_NESTING or node.type.endswith("comment"):
        return
    if node.type == "use_list":
        for child in node.named_children:
            yield from _used(child, prefix, depth + 1)
    elif node.type == "scoped_use_list":
        yield from _used(node.child_by_field_name("list"), prefix + _parts(field_text(node, "path")), depth + 1)
    else:
        renamed = node.type == "use_as_clause"
        parts = prefix + _parts(field_text(node, "path") if renamed else text_of(node))
        if node.type == "use_wildcard":
            yield parts, "*"
        elif parts := parts[:-1] if parts[-1:] == ["self"] else parts:
            yield parts, field_text(node, "alias") if renamed else parts[-1]


def _parts(path: str) -> list[str]:
    return re.findall(r"\w+", path.replace("r#", ""))


def _inline_depth(node: Node) -> int:
    depth, outer = 0, node.parent
    while outer:
        depth, outer = depth + (outer.type == "mod_item"), outer.parent
    return depth


def _from_file(parts: list[str], inline_depth: int) -> list[str]:
    """The path as it would be written at the top of the file."""
    while parts[:1] == ["self"]:
        parts = parts[1:]
    while inline_depth and parts[:1] == ["super"]:
        parts, inline_depth = parts[1:], inline_depth - 1
    return parts


def _follow(parts: list[str], alias: str, path: str, starts: dict[str, str], tree: IndexedTree) -> list[Import]:
    if not parts:
        return []
    if parts[0] not in starts:
        # An item of this file, a module that a macro declares, or another crate, where it leads nowhere.
        file, rest = path, parts
    else:
        file, rest = starts[parts[0]], parts[1:]
    found = []
    while rest and (step := _parent(file, tree) if rest[0] == "super" else _child(file, rest[0], tree)):
        if len(rest) == 1 and alias != "*":
            found.append(Import(alias, file, rest[0]))  # A function may have the name of its module.
        file, rest = step, rest[1:]
    if (alias == "*" and rest) or (file == path and rest[:1] == [alias]):
        return found
    return [Import(alias, file, ".".join(rest)), *found]


def _libraries(tree: IndexedTree) -> dict[str, str]:
    """The root file of each library in the workspace, by the name that code calls it."""
    found = {}
    for folder in reversed(tree.folders_with("Cargo.toml")):
        try:
            manifest = tomllib.loads(text(tree, joined(folder, "Cargo.toml")))
        except (ValueError, RecursionError):
            continue
        package, library = (each if isinstance(each, dict) else {} for each in map(manifest.get, ("package", "lib")))
        name, root = library.get("name") or package.get("name"), joined(folder, str(library.get("path", "src/lib.rs")))
        if name and root in tree:
            found[str(name).replace("-", "_")] = root
    return found


def _is_crate_root(path: str, tree: IndexedTree) -> bool:
    package = tree.nearest_with("Cargo.toml", path) or ""
    return bool(_TARGET.fullmatch(path[len(package) :].lstrip("/"))) or path in tree.derived(_libraries).values()


def _child(path: str, name: str, tree: IndexedTree) -> str | None:
    owns_folder = f"/{path}".endswith("/mod.rs") or _is_crate_root(path, tree)
    folder = joined(path, "..") if owns_folder else path.removesuffix(".rs")
    files = (joined(folder, f"{name}.rs"), joined(folder, name, "mod.rs"))
    return next((file for file in files if file in tree and file != path), None)


def _parent(path: str, tree: IndexedTree) -> str | None:
    if _is_crate_root(path, tree):
        return None
    folder = path.removesuffix("/mod.rs").rpartition("/")[0]
    libraries = (root for root in tree.derived(_libraries).values() if root.rpartition("/")[0] == folder)
    files = (*libraries, f"{folder}.rs", *(joined(folder, name) for name in ("mod.rs", "lib.rs", "main.rs")))
    return next((file for file in files if file in tree and file != path), None)


def _crate_root(path: str, tree: IndexedTree) -> str:
    for _ in range(MAX_NESTING):
        if not (parent := _parent(path, tree)):
            break
        path = parent
    return path
