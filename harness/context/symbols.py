"""Finds the definition that a name stands for, reading as few files as it can."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

from harness.git.tree import Tree
from harness.languages.syntax import Definition, Import, Syntax, syntax_for

_LARGEST_SOURCE = 400_000


@dataclass(frozen=True)
class Symbol:
    path: str
    definition: Definition


class Module:
    """One source file, parsed when first needed."""

    def __init__(self, path: str, syntax: Syntax, tree: Tree) -> None:
        self.path = path
        self.syntax = syntax
        self.tree = tree
        self.source = tree[path]

    @cached_property
    def definitions(self) -> list[Definition]:
        return self.syntax.definitions(self.source) + self.syntax.variables(self.source)

    @cached_property
    def by_name(self) -> dict[str, Definition]:
        return {definition.qualified_name: definition for definition in self.definitions}

    @cached_property
    def imports(self) -> list[Import]:
        explicit = self.syntax.imports(self.source, self.path, self.tree)
        return explicit + self.syntax.implicit_imports(self.path, self.tree)

    def members(self, owner: Definition) -> list[Definition]:
        inside = (each for each in self.definitions if owner.holds(each.start_line))
        return [each for each in inside if each.qualified_name == f"{owner.qualified_name}.{each.name}"]


class Symbols:
    """The definitions of a tree. Of the files that could hold a name, those nearest `focus` go first."""

    def __init__(self, tree: Tree, focus: Sequence[str]) -> None:
        self.tree = tree
        self.focus = focus
        self.files_left = 0
        """How many more files may be read. Each search sets its own allowance."""
        self._modules: dict[str, Module | None] = {}
        self._resolved: dict[tuple[str, tuple[str, ...]], Symbol | None] = {}

    def module(self, path: str) -> Module | None:
        if path not in self._modules:
            syntax = syntax_for(path)
            if syntax is None or path not in self.tree or (self.files_left <= 0 and path not in self.focus):
                return None
            self.files_left -= 1
            module = Module(path, syntax, self.tree)
            generated = len(module.source) > _LARGEST_SOURCE and path not in self.focus
            self._modules[path] = None if generated else module
        return self._modules[path]

    def resolve(self, path: str, parts: tuple[str, ...]) -> Symbol | None:
        """What the leading parts of a dotted name, as used in this file, refer to."""
        key = (path, parts)
        if key not in self._resolved:
            self._resolved[key] = None  # Ends circular imports.
            self._resolved[key] = next(filter(None, self._meanings(path, parts)), None)
        return self._resolved[key]

    def _meanings(self, path: str, parts: tuple[str, ...]) -> Iterator[Symbol | None]:
        module = self.module(path)
        if module is None or not parts or not parts[0]:
            return
        if parts[0] in module.by_name:
            yield Symbol(path, module.by_name[parts[0]])
        wildcards = []
        for found in module.imports:
            alias = tuple(found.alias.split("."))
            if found.alias == "*":
                wildcards.append(found.path)
            elif parts[: len(alias)] == alias:
                member = (found.member,) if found.member else ()
                yield self.resolve(found.path, member + parts[len(alias) :])
        for other_path in nearest_first(wildcards, self.focus):
            other = self.module(other_path)
            if other and other.syntax.may_provide(other.source, parts[0]):
                yield self.resolve(other_path, parts)


def nearest_first(paths: Sequence[str], focus: Sequence[str]) -> list[str]:
    near = {prefix for path in focus for prefix in _prefixes(path)}

    def distance(path: str) -> tuple[int, int, str]:
        return -len(near.intersection(_prefixes(path))), path.count("/"), path

    return sorted(paths, key=distance)


def _prefixes(path: str) -> Iterator[str]:
    return accumulate(path.split("/"), "{}/{}".format)
