"""A read-only view of one state of a repository."""

from collections.abc import Mapping

Tree = Mapping[str, bytes]
"""The regular files of one state, by path. A plain dict is one; those from git read contents on demand."""


def text(tree: Tree, path: str) -> str:
    """The file as text, or "" if there is none. Bytes that are not UTF-8 become U+FFFD."""
    return tree.get(path, b"").decode("utf-8-sig", errors="replace")
