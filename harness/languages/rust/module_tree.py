"""Which file holds which module of a crate."""

import posixpath
import re
from collections.abc import Iterator

from tree_sitter import Node

from harness.git.tree import Tree
from harness.languages.parsing import field_text, parse, text_of

ModulePath = tuple[str, ...]
_DEEPEST = 20


def module_files(root: str, tree: Tree) -> dict[ModulePath, str]:
    """From the crate's root file, following every `mod` whatever its `cfg`."""
    files: dict[ModulePath, str] = {(): root}
    found: list[tuple[ModulePath, str, str]] = [((), root, posixpath.dirname(root))]
    for module, file, folder in found:
        if len(module) > _DEEPEST or not re.search(rb"\bmod\s+\S+\s*;", source := tree.get(file, b"")):
            continue
        for names, stated in _declarations(parse("rust", source), ()):
            place = posixpath.join(folder, *names)
            beside = posixpath.dirname(place) if names[1:] else posixpath.dirname(file)
            options = [posixpath.join(beside, stated)] if stated else [f"{place}.rs", f"{place}/mod.rs"]
            path = next((path for path in map(posixpath.normpath, options) if path in tree), None)
            if path and path != file and (*module, *names) not in files:
                files[*module, *names] = path
                found.append(((*module, *names), path, posixpath.dirname(path) if stated else place))
    return files


def _declarations(parent: Node, within: ModulePath) -> Iterator[tuple[ModulePath, str]]:
    """Each `mod x;` with its #[path], if any."""
    stated = ""
    for node in parent.children:
        if node.type == "attribute_item":
            stated = match[1] if (match := re.search(r'\bpath\s*=\s*"([^"]+)"', text_of(node))) else stated
            continue
        if node.type == "mod_item":
            names = (*within, field_text(node, "name").removeprefix("r#"))
            if (body := node.child_by_field_name("body")) is None:
                yield names, stated
            elif len(names) < _DEEPEST:
                yield from _declarations(body, names)
        elif node.type in ("macro_invocation", "expression_statement"):
            yield from (((*within, name), "") for name in re.findall(r"\bmod\s+(\w+)\s*;", text_of(node)))
        stated = stated if node.type.endswith("comment") else ""


def place_of(name: str, files: dict[ModulePath, str]) -> tuple[str, str]:
    """The file that holds an item of the crate, and the item's path within that file."""
    parts = name.split("::")
    modules = tuple(part.removeprefix("r#") for part in parts[:-1])
    depth = max(length for length in range(len(parts)) if modules[:length] in files)
    return files[modules[:depth]], "::".join(parts[depth:])
