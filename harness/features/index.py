"""Which units of a repository's library and tests use which."""

import ast
import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Iterator

from harness.features.mentions import Chain, Mentions, mentions_in
from harness.features.units import Import, Module, Unit, is_special, own_parts
from harness.git.tree import Tree

_LARGEST_FILE = 2_000_000
_BUILT_IN_ATTRIBUTES = frozenset(name for kind in (str, bytes, list, dict, set) for name in dir(kind))


def package_of(path: str, tree: Tree) -> str:
    """The outermost package that holds the file, or else the file."""
    while (folder := posixpath.dirname(path)) and f"{folder}/__init__.py" in tree:
        path = folder
    return path


class Index:
    def __init__(self, tree: Tree, sources: Collection[str], tests: Collection[str]) -> None:
        self.tree, self.tests = tree, frozenset(tests)
        self.modules: dict[str, Module] = {}
        self.unread_words: set[str] = set()
        """Those of files that cannot be parsed, which may use anything that they name."""
        for path in sorted({*sources, *tests}):
            self._parse(path, tree[path])
        self._by_name: dict[Chain, list[str]] = defaultdict(list)
        for path in self.modules:
            parts = _parts(path)
            for start in range(len(parts) - len(self.import_name(path)) + 1):
                self._by_name[parts[start:]].append(path)
        self.units = [unit for module in self.modules.values() for unit in module.units.values()]
        self.mentions: dict[Unit, Mentions] = {
            unit: mentions_in(own_parts(unit, self.modules[unit.path])) for unit in self.units
        }
        self.mentions |= {module.itself: Mentions() for module in self.modules.values()}
        self._methods: dict[str, list[Unit]] = defaultdict(list)
        for unit in self.units:
            if unit.kind == "method" and not self.is_test(unit):
                self._methods[unit.short_name].append(unit)
        self.uses: dict[Unit, set[Unit]] = defaultdict(set)
        self.users: dict[Unit, set[Unit]] = defaultdict(set)
        for unit in self.units:
            self.uses[unit] = set(self._used_by(unit)) - {unit}
            for used in self.uses[unit]:
                self.users[used].add(unit)

    def _parse(self, path: str, source: bytes) -> None:
        try:
            if len(source) <= _LARGEST_FILE:
                self.modules[path] = Module(path, source)
                return
        except (SyntaxError, ValueError, RecursionError):
            pass
        self.unread_words.update(re.findall(r"\w+", source.decode(errors="replace")))

    def is_test(self, unit: Unit) -> bool:
        return unit.path in self.tests

    def import_name(self, path: str) -> Chain:
        above = posixpath.dirname(package_of(path, self.tree))
        return _parts(path)[len(above.split("/")) if above else 0 :]

    def is_separable(self, method: Unit) -> bool:
        """Whether it can go while its class stays: only then can its callers be told by its name."""
        name = method.short_name
        if self.is_test(method):
            return name.startswith("test")
        return len(self._methods[name]) == 1 and not is_special(name) and name not in _BUILT_IN_ATTRIBUTES

    def meanings(self, module: Module, name: str) -> set[Unit]:
        """What `module.name` leads to or through."""
        return set(self._below(module, (name,), 0))

    def _used_by(self, unit: Unit) -> Iterator[Unit]:
        module, mentions = self.modules[unit.path], self.mentions[unit]
        if unit.owner:
            yield unit.owner
        if unit.kind == "class":
            # A class cannot lose these, so it goes when one of them does.
            named = {chain[0] for chain in mentions.chains}
            yield from (m for m in module.methods(unit) if not self.is_separable(m) or m.short_name in named)
        for node, alias in _imports(unit):
            yield from self._through_import(module, node, alias, ())
        for node in mentions.imports:
            for alias in node.names:
                yield from self._through_import(module, node, alias, ())
                bound = alias.asname or alias.name.partition(".")[0]
                for chain in (chain for chain in mentions.chains if chain[0] == bound):
                    yield from self._through_import(module, node, alias, chain[1:])
        for chain in mentions.chains:
            yield from self._in_module(module, chain)
        for name in mentions.attributes:
            yield from (method for method in self._methods.get(name, ()) if self.is_separable(method))
        if self.is_test(unit):
            for chain in mentions.dotted:
                yield from self._from_top(module, chain)
            yield from filter(None, (self._fixture(unit, name) for name in mentions.parameters))

    def _fixture(self, user: Unit, name: str) -> Unit | None:
        folders = user.path.split("/")[:-1]
        shared = ("/".join([*folders[:depth], "conftest.py"]) for depth in range(len(folders), -1, -1))
        for module in filter(None, map(self.modules.get, (user.path, *shared))):
            found = module.units.get(name)
            if found and found is not user and "fixture" in decorators_of(found):
                return found
        return None

    def _in_module(self, module: Module, chain: Chain, depth: int = 0) -> Iterator[Unit]:
        """Every unit on the way to what the chain means there, imports included."""
        if not chain or depth > 20:
            return
        # `import a.b` is known by its whole name.
        names = (".".join(chain[:length]) for length in range(len(chain), 1, -1))
        unit = next((u for u in map(module.units.get, names) if u and u.kind == "import"), module.units.get(chain[0]))
        others = () if unit else (u for u in module.units.values() if u.kind == "import")
        for each in [unit] if unit else [u for u in others if u.name.startswith(f"{chain[0]}.")]:
            yield each
            for node, alias in _imports(each):
                yield from self._through_import(module, node, alias, chain[1:], depth + 1)
        for star in () if unit else (u for u in module.units.values() if u.name.startswith("*")):
            if isinstance(star.nodes[0], ast.ImportFrom) and (origin := self._origin(module, star.nodes[0])):
                yield from self._in_module(origin, chain, depth + 5)

    def _through_import(
        self, module: Module, node: Import, alias: ast.alias, rest: Chain, depth: int = 0
    ) -> Iterator[Unit]:
        if isinstance(node, ast.Import):
            name = tuple(alias.name.split("."))
            yield from self._from_top(module, (name if alias.asname or not rest else name[:1]) + rest, depth)
        elif origin := self._origin(module, node):
            yield from self._below(origin, (alias.name, *rest), depth)
        elif node.module and not node.level:  # A namespace package.
            yield from self._from_top(module, (*node.module.split("."), alias.name, *rest), depth)

    def _from_top(self, near: Module, chain: Chain, depth: int = 0) -> Iterator[Unit]:
        for length in range(1, len(chain) + 1):
            if found := self._named(near, chain[:length]):
                yield from self._below(found, chain[length:], depth)
                return

    def _below(self, module: Module, chain: Chain, depth: int) -> Iterator[Unit]:
        yield module.itself
        yield from self._in_module(module, chain, depth + 1)
        is_package = module.path.endswith("__init__.py")
        if chain and is_package and (inner := self._at(posixpath.dirname(module.path), chain[:1])):
            yield from self._below(inner, chain[1:], depth + 1)

    def _origin(self, module: Module, node: ast.ImportFrom) -> Module | None:
        name = tuple(node.module.split(".")) if node.module else ()
        return (
            self._at("/".join(module.path.split("/")[: -node.level]), name) if node.level else self._named(module, name)
        )

    def _at(self, folder: str, name: Chain) -> Module | None:
        place = posixpath.join(folder, *name)
        return self.modules.get(posixpath.join(place, "__init__.py")) or self.modules.get(f"{place}.py")

    def _named(self, near: Module, name: Chain) -> Module | None:
        paths = self._by_name.get(name, ())
        nearest = max(paths, key=lambda path: len(posixpath.commonprefix([path, near.path])), default="")
        return self.modules.get(nearest)


def _parts(path: str) -> Chain:
    return tuple(path.removesuffix(".py").removesuffix("/__init__").split("/"))


def _imports(unit: Unit) -> Iterator[tuple[Import, ast.alias]]:
    return zip((node for node in unit.nodes if isinstance(node, Import)), unit.aliases, strict=True)


def decorators_of(unit: Unit) -> str:
    return " ".join(ast.unparse(each) for node in unit.nodes for each in getattr(node, "decorator_list", ()))
