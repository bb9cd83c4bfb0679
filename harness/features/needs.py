"""What the hidden tests need of the removed code, and a solver could not guess: names and texts."""

import ast
import re
from collections.abc import Iterable, Iterator, Set
from functools import cached_property

from harness.features.mentions import chain_of
from harness.features.removal import Removal
from harness.features.stubs import members, name_of
from harness.features.survey import Survey
from harness.features.units import Unit, is_special, is_text

PLACEHOLDER = re.compile(r"%(?:\(\w+\))?[-+#0]?\d*(?:\.\d+)?[sdrfigx]|\{[^{}]*\}")
_SHORTEST_QUOTE = 8
_FRONTS = ("__init__.py", "__main__.py")


class Needs:
    def __init__(self, survey: Survey, removal: Removal) -> None:
        self.survey, self.removal, self.index = survey, removal, survey.index
        ordered = sorted(removal.units, key=lambda unit: (unit.path, unit.line, unit.name))
        self.removed = [unit for unit in ordered if not self.index.is_test(unit)]
        self.tests = tests = self._with_support([unit for unit in ordered if self.index.is_test(unit)])
        self.named = {used for unit in tests for used in self.index.uses[unit]}
        self.attributes = {name for unit in tests for name in self.index.mentions[unit].attributes}

    def _with_support(self, tests: list[Unit]) -> list[Unit]:
        """Adds the fixtures, tables and base classes that they share with tests that stay."""
        index, seen = self.index, set(tests)
        for unit in tests:
            more = set(filter(index.is_test, index.uses[unit]))
            if unit.kind == "class" and any(user.owner is not unit for user in index.users[unit] & seen):
                more.update(index.modules[unit.path].methods(unit))
            tests += more - seen
            seen |= more
        return tests

    @cached_property
    def _test_texts(self) -> set[str]:
        own = (unit for unit in self.tests if unit.kind != "class" or unit in self.removal.units)
        return {text for unit in own for node in unit.nodes for text in _texts(node)}

    @cached_property
    def _keywords(self) -> set[str]:
        """The code may look them up by a string, in its `**options`."""
        nodes = (each for unit in self.tests for node in unit.nodes for each in ast.walk(node))
        return {node.arg for node in nodes if isinstance(node, ast.keyword) and node.arg}

    @cached_property
    def _all_test_text(self) -> str:
        """Without backslashes too, as a test may match a message by a pattern."""
        return "\n".join(self._test_texts | {text.replace("\\", "") for text in self._test_texts})

    @cached_property
    def interfaces(self) -> list[Unit]:
        """In the order of their files. A method is here only if its class stays."""
        found = {unit for unit in self.removed if self._is_interface(unit)}
        pending = [unit.owner if unit.owner and unit.owner in self.removal.units else unit for unit in found]
        for unit in pending:
            bases = {name for node in unit.nodes for base in getattr(node, "bases", ()) for name in _words(base)}
            inherited = (u for u in self.index.uses[unit] if u.kind == "class" and u.name in bases)
            pending += [u for u in inherited if u in self.removal.units and u not in pending]
        return [unit for unit in self.removed if unit in pending]

    def _is_interface(self, unit: Unit) -> bool:
        if unit.kind in ("import", "module"):
            return False
        if unit.kind == "statement" or unit in self.named:
            return True
        if unit.is_private or (unit.owner and unit.owner.is_private):
            return False
        if unit in self.removal.core or self.attributes_of(unit):
            return True
        is_called = unit.kind != "variable" and bool(self.survey.called_by.get(unit))
        return is_called or (unit.kind == "class" and _has_word(self._all_test_text, unit.name))

    def attributes_of(self, unit: Unit) -> list[str]:
        """Those that a class sets on its instances, and the tests read."""
        if unit.kind != "class":
            return []
        found = (each for node in unit.nodes for each in ast.walk(node) if isinstance(each, ast.Attribute))
        stored = {each.attr for each in found if isinstance(each.ctx, ast.Store) and ast.unparse(each.value) == "self"}
        return sorted(stored & self.attributes)

    def attributes_from(self, unit: Unit) -> list[str]:
        """The others that the tests read: those that it or its helpers give to any object."""
        reached, hidden = [unit], set(self._behind)
        for each in reached:
            parts = self.index.modules[each.path].methods(each) if each.kind == "class" else ()
            reached += (found := hidden.intersection([*self.index.uses.get(each, ()), *parts]))
            hidden -= found
        return sorted(self._provided(reached) - self._declared(unit))

    def unplaced_attributes(self) -> list[str]:
        """Those that come from code to which no interface leads."""
        placed = (name for unit in self.interfaces for name in (*self._declared(unit), *self.attributes_from(unit)))
        return sorted(self._provided(self._behind).difference(placed))

    @cached_property
    def _behind(self) -> list[Unit]:
        return [unit for unit in self.removed if unit not in self.interfaces]

    def _provided(self, units: Iterable[Unit]) -> set[str]:
        nodes = (each for unit in units for node in unit.nodes for each in ast.walk(node))
        return {name for node in nodes for name in _attributes_made(node)} & self.attributes

    def _declared(self, unit: Unit) -> set[str]:
        classes = (node for node in unit.nodes if isinstance(node, ast.ClassDef))
        return {name_of(member) for node in classes for member in members(node.body)}.union(self.attributes_of(unit))

    @cached_property
    def imports(self) -> list[Unit]:
        """Those by which a package offers an interface, or through which the tests reach something."""
        offered = set(self.interfaces)
        return [
            unit
            for unit in self.removed
            if unit.kind == "import"
            and (unit in self.named or (unit.path.endswith(_FRONTS) and self.index.uses[unit] & offered))
        ]

    def texts(self) -> dict[str, list[str]]:
        """Each string of the removed code that the tests hold some of, with those parts."""
        quotes = {text for text in self._test_texts if len(text) >= _SHORTEST_QUOTE and " " in text.strip()}
        found: dict[str, list[str]] = {}
        for node in (node for unit in self.removed for node in unit.nodes):
            for text in _texts(node):
                pieces = (piece.strip() for piece in PLACEHOLDER.split(text))
                held = [piece for piece in pieces if _is_held(piece, self._all_test_text, self._test_texts)]
                held += [text] * (text in self._keywords and not held)
                if parts := held or sorted(quote for quote in quotes if quote.replace("\\", "") in text):
                    found.setdefault(text, parts)
        return found


def _attributes_made(node: ast.AST) -> list[str]:
    match node:
        case ast.Attribute(attr=name, ctx=ast.Store()):
            return [name]
        case ast.ClassDef(body=body):
            return [name for name in map(name_of, members(body)) if not is_special(name)]
        case ast.Call(func=called, args=arguments, keywords=keywords):
            maker = "".join(chain_of(called)[-1:])
            if maker in ("setattr", "__setattr__", "namedtuple", "NamedTuple"):
                return [word for each in arguments for text in _texts(each) for word in re.findall(r"\w+", text)]
            if maker == "SimpleNamespace":
                return [each.arg for each in keywords if each.arg]
    return []


def _is_held(piece: str, all_text: str, texts: Set[str]) -> bool:
    """A letter or a number counts only as a whole string, and punctuation never."""
    if len(piece) < 2 or not re.search(r"[^\W\d_]", piece):
        return piece.isalnum() and piece in texts
    return _has_word(all_text, piece)


def _has_word(text: str, word: str) -> bool:
    """Only an end that is a letter can be part of a longer word: `unit '` is in `unit 'years'`."""
    before, after = r"(?<![^\W\d])" * word[0].isidentifier(), r"(?![^\W\d])" * word[-1].isidentifier()
    return word in text and bool(re.search(before + re.escape(word) + after, text))


def _words(node: ast.AST) -> list[str]:
    return re.findall(r"\w+", ast.unparse(node))


def _texts(root: ast.AST) -> Iterator[str]:
    """In order, without docstrings and annotations. An f-string has `{}` for its values."""
    pending = [root]
    while pending:
        node = pending.pop()
        if isinstance(node, ast.JoinedStr):
            yield "".join(str(part.value) if isinstance(part, ast.Constant) else "{}" for part in node.values)
            pending += [part.value for part in node.values if isinstance(part, ast.FormattedValue)]
        elif isinstance(node, ast.Constant) and isinstance(node.value, str | bytes):
            yield node.value if isinstance(node.value, str) else node.value.decode("latin-1")
        elif not is_text(node):
            types = [getattr(node, name, None) for name in ("annotation", "returns")]
            pending += reversed([each for each in ast.iter_child_nodes(node) if each not in types])
