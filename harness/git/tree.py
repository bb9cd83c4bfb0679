"""A read-only view of one state of a repository."""

from collections.abc import Iterator, Mapping

Tree = Mapping[str, bytes]
"""The regular files of one state, by path. A plain dict is one; those from git read contents on demand."""


def text(tree: Tree, path: str) -> str:
    """The file as text, or "" if there is none. Bytes that are not UTF-8 become U+FFFD."""
    return tree.get(path, b"").decode("utf-8-sig", errors="replace")


def subtree(tree: Tree, folder: str) -> Tree:
    """The files under `folder`, by their paths within it."""
    return tree if folder == "." else _Subtree(tree, f"{folder}/")


class _Subtree(Mapping[str, bytes]):
    def __init__(self, tree: Tree, prefix: str) -> None:
        self._tree = tree
        self._prefix = prefix

    def __getitem__(self, path: str) -> bytes:
        return self._tree[self._prefix + path]

    def __contains__(self, path: object) -> bool:
        return f"{self._prefix}{path}" in self._tree

    def __iter__(self) -> Iterator[str]:
        return (path[len(self._prefix) :] for path in self._tree if path.startswith(self._prefix))

    def __len__(self) -> int:
        return sum(1 for _ in self)
