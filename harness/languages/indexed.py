"""A tree with the look-ups that resolving imports repeats for every file."""

import posixpath
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from typing import TypeVar, cast

from harness.git.tree import Tree

T = TypeVar("T")
# Bounds the reading in a repository that holds thousands of packages as test data.
_MAX_MANIFESTS = 300


class IndexedTree(Mapping[str, bytes]):
    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._contents: dict[str, bytes] = {}
        self._derived: dict[object, object] = {}

    def __getitem__(self, path: str) -> bytes:
        if path not in self._contents:
            self._contents[path] = self._tree[path]
        return self._contents[path]

    def __contains__(self, path: object) -> bool:
        return path in self._tree

    def __iter__(self) -> Iterator[str]:
        return iter(self._tree)

    def __len__(self) -> int:
        return len(self._tree)

    @cached_property
    def folders(self) -> Mapping[str, list[str]]:
        """The paths of the files right inside each folder. The root is ""."""
        folders = defaultdict(list)
        for path in sorted(self._tree):
            folders[path.rpartition("/")[0]].append(path)
        return dict(folders)

    def folders_with(self, manifest: str) -> list[str]:
        """Outermost first, and none of an installed dependency."""
        own = (folder for folder in self.folders if {"node_modules", "vendor"}.isdisjoint(folder.split("/")))
        found = (folder for folder in own if joined(folder, manifest) in self._tree)
        return sorted(found, key=lambda folder: len(folder.split("/")))[:_MAX_MANIFESTS]

    def nearest_with(self, manifest: str, path: str) -> str | None:
        """The innermost folder above `path` that has this file."""
        while path:
            path = path.rpartition("/")[0]
            if joined(path, manifest) in self._tree:
                return path
        return None

    def derived(self, compute: Callable[["IndexedTree"], T]) -> T:
        """`compute(self)`, worked out once."""
        if compute not in self._derived:
            self._derived[compute] = compute(self)
        return cast(T, self._derived[compute])


def joined(*parts: str) -> str:
    path = posixpath.normpath("/".join(filter(None, parts)))
    return "" if path == "." else path
