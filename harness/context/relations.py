"""What the failing tests depend on, and what calls into the buggy files."""

import re
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, zip_longest

from harness.context.symbols import Module, Symbol, Symbols, nearest_first
from harness.git.tree import Tree
from harness.languages.conventions import is_named_as_test
from harness.languages.syntax import Definition, family_of, innermost

# These bound the time on a large repository, and are far more than a window can show.
_MAX_TESTS = 20
_MAX_TEST_IDS = 2000
_MAX_DEFINITIONS = 150
_MAX_FILES_READ = 120
_MAX_CALLER_BYTES = 250_000

_BESIDE_THE_PRODUCT = re.compile(
    r"(^|/)(tests?|testing|docs?|examples?|benchmarks?|vendor|node_modules)/|(^|/)(test_|conftest\.)|_test\.\w+$"
    r"|(^|/)(testdata|__\w+__|benches|fuzz)/|(^|/)build\.rs$|(package|module)-info\.java$"
    r"|((^|/)(dist|build|coverage|scripts|typings)/.*|\.(min|bundle|config|conf|bench|d)|(^|/)\.[^/]*)\.[cm]?[jt]sx?$"
)
# Below the source root, `example` or `test` is part of a package's name.
_JAVA_PACKAGE = re.compile(r"(?<=src/main/java/).*/")


def neighbours(tree: Tree, focus: Sequence[str]) -> list[str]:
    """The product's other source files in the same language, nearest first. Reads none of them."""
    families = set(map(family_of, focus)) - {None}
    sources = (path for path in tree if (family := family_of(path)) and (family in families or not families))
    return nearest_first([path for path in sources if path not in focus and _is_product(path)], focus)


def failing_tests(symbols: Symbols, ids: Sequence[str]) -> tuple[list[Symbol], set[str]]:
    """The definitions behind the ids or, failing that, all of their file's. Also the tests' names as methods."""
    symbols.files_left = _MAX_TESTS
    tests: dict[tuple[Symbol, ...], None] = {}
    members = set()
    for path, _, name in (test.partition("::") for test in ids[:_MAX_TEST_IDS]):
        if len(tests) < _MAX_TESTS and (module := symbols.module(path)):
            found = module.syntax.find_test(module.source, name)
            definitions = [*found.own, *reversed(found.around)] or module.definitions[:_MAX_TESTS]
            tests[tuple(Symbol(path, definition) for definition in definitions)] = None
            members.add(found.member)
    return list(chain.from_iterable(tests)), members


def dependencies(symbols: Symbols, roots: Iterable[Symbol], members: Iterable[str] = ()) -> list[Symbol]:
    """The roots and what they lead to, nearest first.

    Types are not inferred: a method is reached once its class is, and its name is used after some dot.
    """
    symbols.files_left = _MAX_FILES_READ
    reached: dict[Symbol, None] = {}
    queue = deque(roots)
    used_members = set(members)
    waiting: defaultdict[str, list[Symbol]] = defaultdict(list)
    while queue and len(reached) < _MAX_DEFINITIONS:
        symbol = queue.popleft()
        module = symbols.module(symbol.path)
        if symbol in reached or module is None:
            continue
        reached[symbol] = None
        user = symbol.definition
        for reference in module.syntax.references(module.source, user.start_line, module.last_own_line(user)):
            if near := module.nearby(user, reference.parts[0]):
                queue.append(Symbol(symbol.path, near))
            elif target := symbols.resolve(symbol.path, reference.parts):
                queue.append(target)
            for name in reference.parts[1:]:
                used_members.add(name)
                queue += waiting.pop(name, [])
        for member in symbols.members(symbol):
            if member.definition.name in used_members or module.syntax.runs_unasked(member.definition):
                queue.append(member)
            else:
                waiting[member.definition.name].append(member)
    return list(reached)


def callers(symbols: Symbols, candidates: Sequence[str]) -> list[Symbol]:
    """Definitions that use those of the files in focus. Callees take turns, so that none stands out."""
    symbols.files_left = _MAX_FILES_READ
    modules = filter(None, map(symbols.module, symbols.focus))
    names = {name for module in modules for name in _names_for_callers(module)}
    if not names:
        return []
    mention = _any_of(names)
    by_callee: defaultdict[Symbol, list[Symbol]] = defaultdict(list)
    bytes_left = _MAX_CALLER_BYTES
    for module in filter(None, map(symbols.module, candidates[:_MAX_FILES_READ])):
        if bytes_left > 0 and mention.search(module.source):
            bytes_left -= len(module.source)
            renamed = {alias for alias, found in module.imports.items() if any(each.member in names for each in found)}
            local = names | renamed
            for caller, parts in _uses(module, _any_of(local)):
                callee = symbols.resolve(module.path, parts) if local.intersection(parts) else None
                if callee and _is_in_focus(symbols, callee) and not _is_inline_test(module, caller):
                    by_callee[callee].append(Symbol(module.path, caller))
    return take_turns(*(dict.fromkeys(found) for found in by_callee.values()))


def take_turns(*groups: Iterable[Symbol]) -> list[Symbol]:
    return list(dict.fromkeys(filter(None, chain.from_iterable(zip_longest(*groups)))))


def _names_for_callers(module: Module) -> set[str]:
    names = {each.name for each in module.definitions if each.name == each.qualified_name and each.kind != "block"}
    if module.syntax.METHODS_IN_OTHER_FILES:
        # A file may hold nothing but methods. What uses their type is the nearest thing to a caller.
        names.update(each.owner for each in module.definitions if each.owner)
    return names


def _any_of(names: set[str]) -> re.Pattern[bytes]:
    return re.compile(rb"\b(?:%s)\b" % b"|".join(re.escape(name.encode()) for name in sorted(names)))


def _uses(module: Module, mention: re.Pattern[bytes]) -> Iterator[tuple[Definition, tuple[str, ...]]]:
    for number, line in enumerate(module.source.split(b"\n"), 1):
        if mention.search(line) and (user := innermost(module.definitions, number)):
            for reference in module.syntax.references(module.source, number, number):
                yield user, reference.parts


def _is_in_focus(symbols: Symbols, symbol: Symbol) -> bool:
    if symbol.path in symbols.focus:
        return True
    return symbol.definition.kind == "type" and any(each.path in symbols.focus for each in symbols.members(symbol))


def _is_inline_test(module: Module, definition: Definition) -> bool:
    return module.syntax.TESTS_IN_SOURCE_FILES and definition.qualified_name.startswith(("tests.", "test."))


def _is_product(path: str) -> bool:
    return not (_BESIDE_THE_PRODUCT.search(_JAVA_PACKAGE.sub("", path)) or is_named_as_test(path))
