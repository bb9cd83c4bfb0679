"""The explorer's tools. They read one git tree, so no path or link can lead to anything else."""

import posixpath
from fnmatch import fnmatchcase
from itertools import islice
from typing import Literal

from harness.git.tree import Tree, text

Tool = Literal["list", "find", "search", "read"]

_MOST_LINES = 80
_SEARCHED_BYTES = 32 << 20


def use(tool: Tool, argument: str, tree: Tree) -> str:
    if tool == "read":
        return _read(_path(argument), tree)
    if tool == "list":
        lines = _children(_path(argument), tree)
    elif tool == "find":
        pattern = argument.lower() if "*" in argument else f"*{argument.lower()}*"
        lines = [p for p in tree if fnmatchcase(p.lower(), pattern) or fnmatchcase(p.lower(), f"*/{pattern}")]
    else:
        lines = _search(argument, tree)
    more = f"\n[{len(lines) - _MOST_LINES} more]" if len(lines) > _MOST_LINES else ""
    return "\n".join(lines[:_MOST_LINES]) + more or "[nothing]"


def _path(argument: str) -> str:
    return posixpath.normpath(argument.strip().removeprefix("/testbed").lstrip("/") or ".")


def _read(path: str, tree: Tree) -> str:
    if path not in tree:
        return "[the repository has no such file]"
    return "[a binary file]" if b"\0" in tree[path][:8000] else text(tree, path)


def _children(folder: str, tree: Tree) -> list[str]:
    prefix = "" if folder == "." else f"{folder}/"
    inside = (path.removeprefix(prefix).partition("/") for path in tree if path.startswith(prefix))
    return sorted({name + slash for name, slash, _ in inside})


def _search(words: str, tree: Tree) -> list[str]:
    """Plain text, since a pattern could take for ever. Files near the root come first."""
    needle, found, left = words.lower(), list[str](), _SEARCHED_BYTES
    for path in sorted(tree, key=lambda path: (path.count("/"), path)):
        lines = enumerate(_read(path, tree).splitlines(), 1)
        found += islice((f"{path}:{n}: {line.strip()[:200]}" for n, line in lines if needle in line.lower()), 5)
        left -= len(tree[path])
        if len(found) >= _MOST_LINES or left < 0:
            return [*found[: _MOST_LINES - 1], "[the search stopped here]"]
    return found
