"""What is known of one commit before any feature is chosen: its units, and the tests that run each."""

import posixpath
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

from harness.features.index import Index, decorators_of, package_of
from harness.features.tracing import Place, Trace
from harness.features.units import Unit, is_main_guard
from harness.git.tree import Tree
from harness.languages.base import Role
from harness.languages.python.paths import roles
from harness.languages.python.project import MANIFESTS
from harness.runners.base import file_of
from harness.stages.portable.suites import point_ids

MOST_FAILING = 0.7
"""Of the suite."""


@dataclass(frozen=True)
class Limits:
    """FeatureBench's (200 to 1,000 lines, 10 passing tests), lowered for a repository that is too small for them."""

    fewest_lines: int
    most_lines: int
    fewest_passing: int

    @classmethod
    def of(cls, lines: int, tests: int) -> "Limits":
        return cls(min(200, max(4, lines // 100)), min(1000, max(100, lines * 3 // 5)), min(10, max(1, tests // 4)))


def python_files(tree: Tree) -> tuple[list[str], list[str]]:
    """The sources, and the tests with their support."""
    found = roles([path for path in tree if path.endswith(".py") and path.isprintable()], tree)
    sources = [path for path, role in found.items() if role is Role.SOURCE]
    return sources, [path for path, role in found.items() if role in (Role.TEST, Role.TEST_SUPPORT)]


def index_of(tree: Tree, trace: Trace) -> Index:
    """The library is the packages that the tests run. Scripts and examples beside it are left as they are."""
    sources, tests = python_files(tree)
    run = {package_of(path, tree) for path in {path for places in trace.ran.values() for path, _ in places}}
    # Without packages, the modules of one folder belong together.
    folders = {posixpath.dirname(path) for path in run if path.endswith(".py")}
    beside = {path for path in sources if posixpath.dirname(path) in folders and path not in MANIFESTS}
    return Index(tree, [path for path in sources if path in beside or package_of(path, tree) in run], tests)


class Survey:
    def __init__(self, index: Index, trace: Trace, verified: Collection[str], copies: Mapping[Unit, str]) -> None:
        self.index, self.trace, self.copies = index, trace, copies
        points = zip(trace.listed, point_ids(trace.listed), strict=True)
        self.verified = {test: point for test, point in points if point in verified}
        self.points = {test: point for test, point in self.verified.items() if file_of(test) in index.tests}
        """The verified tests of test files, so no doctests of the library, each with its id in the records."""
        self.run_by = self._by_unit(trace.ran)
        self.called_by = self._by_unit(trace.called)
        self.tests_in: dict[Unit, set[str]] = defaultdict(set)
        """The tests that go when a unit of a test file does."""
        for test in trace.listed:
            if unit := self.unit_of(test):
                for holder in filter(None, (unit, unit.owner, self._inherited(unit, test))):
                    self.tests_in[holder].add(test)
        size = sum(len(module.lines) for path, module in index.modules.items() if path not in index.tests)
        self.limits = Limits.of(size, len(self.points))

    def _by_unit(self, places: Mapping[str, Iterable[Place]]) -> dict[Unit, set[str]]:
        tests: dict[Unit, set[str]] = defaultdict(set)
        for test, own in places.items():
            for unit in filter(None, map(self.unit_at, own)) if file_of(test) in self.index.tests else ():
                for holder in filter(None, (unit, unit.owner)):
                    tests[holder].add(test)
        return tests

    def unit_at(self, place: Place) -> Unit | None:
        module = self.index.modules.get(place[0])
        return module.unit_at(place[1]) if module else None

    def unit_of(self, test: str) -> Unit | None:
        """What must go to hide the test: its class if it is inherited, and its file if nothing there has its name."""
        path, _, name = test.partition("::")
        if path not in self.index.tests or not (module := self.index.modules.get(path)):
            return None
        names = name.partition("[")[0].split("::")
        return module.units.get(".".join(names[:2])) or module.units.get(names[0]) or module.itself

    def _inherited(self, owner: Unit, test: str) -> Unit | None:
        """The method of a base class that the test is, if it is one."""
        name = test.partition("[")[0].rpartition("::")[2]
        # pytest also collects a class of tests that a file imports.
        classes = [owner] if owner.kind in ("class", "import") else []
        for each in classes:
            if method := self.index.modules[each.path].units.get(f"{each.name}.{name}"):
                return method
            bases = (used for used in self.index.uses[each] if used.kind == "class" and self.index.is_test(used))
            classes += sorted(set(bases) - set(classes), key=lambda unit: unit.id)
        return None

    @cached_property
    def fixed(self) -> dict[Unit, str]:
        """The units that must stay, each with the reason."""
        return {unit: why for unit in self.index.units if (why := self._why_fixed(unit))}

    @cached_property
    def _test_files(self) -> set[str]:
        return set(map(file_of, self.trace.listed))

    @cached_property
    def _attributes_in_tests(self) -> set[str]:
        mentions = (self.index.mentions[unit] for unit in self.index.units if self.index.is_test(unit))
        return {name for each in mentions for name in each.attributes.union(*each.dotted)}

    def _why_fixed(self, unit: Unit) -> str:
        index = self.index
        if not all(map(index.modules[unit.path].stands_alone, unit.nodes)):
            return "shares a line with other code"
        if index.is_test(unit):
            is_shared = unit.path not in self._test_files and not posixpath.basename(unit.path).startswith("test_")
            acts_unasked = is_unasked(unit) or unit.name.startswith("pytest_")
            return "sets up other tests too" if is_shared and acts_unasked else ""
        if unit.kind == "statement" and not is_main_guard(unit.nodes[0]):
            return "runs on import"
        if unit.is_code and unit.short_name in index.unread_words:
            return "is named in a file that cannot be parsed"
        if unit.is_private and unit.kind in ("function", "method"):
            by_name = unit.kind == "method" and unit.short_name in self._attributes_in_tests
            if by_name or any(map(index.is_test, index.users[unit])):
                return "is private, and tests use it by name"
        return ""


def is_unasked(unit: Unit) -> bool:
    """Whether it acts on the tests of its file without their naming it."""
    if unit.kind == "statement":
        return not is_main_guard(unit.nodes[0])
    by_name = unit.name == "pytestmark" or unit.name.lower().startswith(("setup", "teardown"))
    return unit.kind != "method" and (by_name or "autouse" in decorators_of(unit))
