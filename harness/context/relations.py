"""What the failing tests depend on, and what calls into the buggy files."""

import re
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, zip_longest

from harness.context.symbols import Module, Symbol, Symbols, nearest_first
from harness.git.tree import Tree
from harness.languages.syntax import Definition, innermost, syntax_for

# These bound the time on a large repository, and are far more than a window can show.
_MAX_TESTS = 20
_MAX_DEFINITIONS = 150
_MAX_FILES_READ = 120
_MAX_CALLER_BYTES = 250_000

_BESIDE_THE_PRODUCT = re.compile(
    r"(^|/)(tests?|testing|docs?|examples?|benchmarks?|vendor|node_modules)/|(^|/)(test_|conftest\.)|_test\.\w+$"
)


def neighbours(tree: Tree, focus: Sequence[str]) -> list[str]:
    """The other source files of the product, nearest first. Reads none of them."""
    paths = (path for path in tree if path not in focus and not _BESIDE_THE_PRODUCT.search(path))
    return nearest_first([path for path in paths if syntax_for(path)], focus)


def failing_tests(symbols: Symbols, ids: Sequence[str]) -> list[Symbol]:
    """The definitions behind ids of the form `path::Class::name[case]`; failing that, all of the file's."""
    symbols.files_left = _MAX_TESTS
    found: list[Symbol] = []
    for test in list(dict.fromkeys(_without_case(test) for test in ids))[:_MAX_TESTS]:
        path, *names = test.split("::")
        if module := symbols.module(path):
            scopes = (".".join(names[:depth]) for depth in range(len(names), 0, -1))
            known = [module.by_name[scope] for scope in scopes if scope in module.by_name]
            found += [Symbol(path, definition) for definition in known or module.definitions[:_MAX_TESTS]]
    return found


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
        methods = module.members(symbol.definition)
        last_line = methods[0].start_line - 1 if methods else symbol.definition.end_line
        for reference in module.syntax.references(module.source, symbol.definition.start_line, last_line):
            if target := symbols.resolve(symbol.path, reference.parts):
                queue.append(target)
            for name in reference.parts[1:]:
                used_members.add(name)
                queue += waiting.pop(name, [])
        for method in methods:
            if method.name in used_members or module.syntax.runs_unasked(method.name):
                queue.append(Symbol(symbol.path, method))
            else:
                waiting[method.name].append(Symbol(symbol.path, method))
    return list(reached)


def callers(symbols: Symbols, candidates: Sequence[str]) -> list[Symbol]:
    """Definitions that use those of the files in focus. Callees take turns, so that none stands out."""
    symbols.files_left = _MAX_FILES_READ
    modules = filter(None, map(symbols.module, symbols.focus))
    names = {d.name for module in modules for d in module.definitions if d.name == d.qualified_name}
    if not names:
        return []
    mention = re.compile(rb"\b(?:%s)\b" % b"|".join(re.escape(name.encode()) for name in sorted(names)))
    by_callee: defaultdict[Symbol, list[Symbol]] = defaultdict(list)
    bytes_left = _MAX_CALLER_BYTES
    for module in filter(None, map(symbols.module, candidates[:_MAX_FILES_READ])):
        if bytes_left > 0 and mention.search(module.source):
            bytes_left -= len(module.source)
            for caller, parts in _uses(module, mention):
                callee = symbols.resolve(module.path, parts) if names.intersection(parts) else None
                if callee and callee.path in symbols.focus:
                    by_callee[callee].append(Symbol(module.path, caller))
    return take_turns(*(dict.fromkeys(found) for found in by_callee.values()))


def take_turns(*groups: Iterable[Symbol]) -> list[Symbol]:
    return list(dict.fromkeys(filter(None, chain.from_iterable(zip_longest(*groups)))))


def _uses(module: Module, mention: re.Pattern[bytes]) -> Iterator[tuple[Definition, tuple[str, ...]]]:
    for number, line in enumerate(module.source.split(b"\n"), 1):
        if mention.search(line) and (user := innermost(module.definitions, number)):
            for reference in module.syntax.references(module.source, number, number):
                yield user, reference.parts


def _without_case(test: str) -> str:
    path, separator, name = test.partition("::")
    return path + separator + name.partition("[")[0]
