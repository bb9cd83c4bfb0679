"""Finds the definition that a name stands for, reading as few files as it can."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

from harness.git.tree import Tree
from harness.languages.indexed import IndexedTree
from harness.languages.syntax import Definition, Import, Syntax, syntax_for

_LARGEST_SOURCE = 400_000
_MAX_IMPORT_STEPS = 12
_MAX_EXTENDING_FILES = 20


@dataclass(frozen=True)
class Symbol:
    path: str
    definition: Definition


class Module:
    """One source file, parsed when first needed."""

    def __init__(self, path: str, syntax: Syntax, tree: IndexedTree) -> None:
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
    def imports(self) -> dict[str, list[Import]]:
        """By the first part of their alias."""
        imports = defaultdict(list)
        explicit = self.syntax.imports(self.source, self.path, self.tree)
        for each in explicit + self.syntax.implicit_imports(self.path, self.tree):
            imports[each.alias.partition(".")[0]].append(each)
        return dict(imports)

    @cached_property
    def members(self) -> dict[str, list[Definition]]:
        """By the qualified name of their owner, which may be declared elsewhere."""
        members = defaultdict(list)
        for each in self.definitions:
            members[each.qualified_name.rpartition(".")[0]].append(each)
        return dict(members)

    def last_own_line(self, definition: Definition) -> int:
        """The line before its first member, or else its last."""
        starts = (each.start_line for each in self.members.get(definition.qualified_name, []))
        return min(filter(definition.holds, starts), default=definition.end_line + 1) - 1

    def nearby(self, user: Definition, name: str) -> Definition | None:
        """A member of one of the scopes around `user` that goes by its bare name there."""
        scope = user.qualified_name
        while scope:
            around, member = self.by_name.get(scope), self.by_name.get(f"{scope}.{name}")
            if around and member and around.kind in self.syntax.OPEN_SCOPES:
                return member
            scope = scope.rpartition(".")[0]
        return None


class Symbols:
    """The definitions of a tree. Of the files that could hold a name, those nearest `focus` go first."""

    def __init__(self, tree: Tree, focus: Sequence[str]) -> None:
        self.tree = IndexedTree(tree)
        self.focus = focus
        self.files_left = 0
        """How many more files may be read. Each search sets its own allowance."""
        self._modules: dict[str, Module | None] = {}
        self._resolved: dict[tuple[str, tuple[str, ...]], Symbol | None] = {}
        self._wildcards: dict[str, list[str]] = {}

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

    def members(self, owner: Symbol) -> list[Symbol]:
        module, name = self.module(owner.path), owner.definition.qualified_name
        if module is None:
            return []
        modules = [module]
        if module.syntax.METHODS_IN_OTHER_FILES and owner.definition.kind == "type":
            beside = self.tree.folders[owner.path.rpartition("/")[0]]
            paths = [path for path in dict.fromkeys([*self.focus, *beside]) if syntax_for(path) is module.syntax]
            others = filter(None, map(self.module, paths[:_MAX_EXTENDING_FILES]))
            extending = (each for each in others if name.encode() in each.source and name in each.members)
            modules += [each for each in extending if each is not module and self.resolve(each.path, (name,)) == owner]
        return [Symbol(each.path, member) for each in modules for member in each.members.get(name, [])]

    def resolve(self, path: str, parts: tuple[str, ...], steps: int = 0) -> Symbol | None:
        """What the leading parts of a dotted name, as used at the top of this file, refer to."""
        key = (path, parts)
        if key not in self._resolved and steps <= _MAX_IMPORT_STEPS:
            self._resolved[key] = None  # Ends circular imports.
            self._resolved[key] = next(filter(None, self._meanings(path, parts, steps + 1)), None)
        return self._resolved.get(key)

    def _meanings(self, path: str, parts: tuple[str, ...], steps: int) -> Iterator[Symbol | None]:
        module = self.module(path)
        if module is None or not parts or not parts[0]:
            return
        if parts[0] in module.by_name:
            yield Symbol(path, module.by_name[parts[0]])
        for found in module.imports.get(parts[0], []):
            alias = tuple(found.alias.split("."))
            member = tuple(found.member.split(".")) if found.member else ()
            # An alias that stands for a part of itself would grow for ever.
            if parts[: len(alias)] == alias and not (found.path == path and member[:1] == alias[:1]):
                yield self.resolve(found.path, member + parts[len(alias) :], steps)
        if path not in self._wildcards:
            self._wildcards[path] = nearest_first([each.path for each in module.imports.get("*", [])], self.focus)
        for other in filter(None, map(self.module, self._wildcards[path])):
            if other.syntax.may_provide(other.source, parts[0]):
                yield self.resolve(other.path, parts, steps)


def nearest_first(paths: Sequence[str], focus: Sequence[str]) -> list[str]:
    near = {prefix for path in focus for prefix in _prefixes(path)}

    def distance(path: str) -> tuple[int, int, str]:
        return -len(near.intersection(_prefixes(path))), path.count("/"), path

    return sorted(paths, key=distance)


def _prefixes(path: str) -> Iterator[str]:
    return accumulate(path.split("/"), "{}/{}".format)
