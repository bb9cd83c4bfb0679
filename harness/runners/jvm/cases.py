"""From JUnit XML's classes and methods to ids: `path/FooTest.java::FooTest::Inner::method[params]`."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable

from harness.git.tree import Tree, text
from harness.languages.java.paths import JVM_SOURCES, test_root
from harness.records import Component, Status, TestResult, printable
from harness.runners.base import LONGEST_MESSAGE, from_root, numbered, within
from harness.runners.junit_xml import Case

_OF_THE_CLASS = ("", "initializationError", "executionError", "classMethod")
"""The names under which a failure of a class's set-up or tear-down is reported as though it were a test."""
_SIGNATURE = re.compile(r"^([\w$]+)(?:\([\w$.,\[\] ]*\)|\{[\w$.,\[\] ]*\})(?=\[|$)")
_INVOCATION_COUNT = re.compile(r"(?<=\])\(\d+\)$")
_TOP_LEVEL_CLASS = re.compile(r"(?m)^(?:(?:@\S+|[a-z]+) +)*class +(\w+)")
_ADDRESS = re.compile(r"(?<=[\w;])@[0-9a-f]{5,8}\b|(?<=\$\$Lambda)[$/][\d/]*(0x[0-9a-f]+)?")


class Sources:
    """Finds the file of a class, in one module."""

    def __init__(self, component: Component, tree: Tree) -> None:
        self.component, self.tree = component, tree
        paths = (path for path in tree if path.endswith(JVM_SOURCES) and within(component, path))
        # The module's own tests come before its sources, and before those of modules inside it.
        self.paths = sorted(paths, key=lambda path: (len(test_root(path) or "") or 1 << 16, path))
        self._by_stem = defaultdict(list)
        for path in self.paths:
            self._by_stem[_stem(path)].append(path)
        self._found: dict[str, str | None] = {}

    def class_of(self, path: str) -> str:
        package = re.search(rb"(?m)^\s*package\s+([\w.\x80-\xff]+)", self.tree.get(path, b""))
        return f"{package[1].decode(errors='replace')}.{_stem(path)}" if package else _stem(path)

    def classes_in(self, path: str) -> list[str]:
        """The file's own class, and those beside it, which start at the margin."""
        package, dot, own = self.class_of(path).rpartition(".")
        others = _TOP_LEVEL_CLASS.findall(text(self.tree, path))
        return [package + dot + name for name in dict.fromkeys([own, *others])]

    def file_of(self, qualified: str) -> str | None:
        outer = qualified.partition("$")[0]
        if outer not in self._found:
            self._found[outer] = self._search(outer)
        return self._found[outer]

    def _search(self, outer: str) -> str | None:
        package, _, name = outer.rpartition(".")
        if found := next((path for path in self._by_stem[name] if self.class_of(path) == outer), None):
            return found
        # A class that is not public can be in a file of any name.
        declared = re.compile(rb"\bclass\s+%b\b" % re.escape(name.encode(errors="replace")))
        beside = (path for path in self.paths if posixpath.dirname(path).endswith(package.replace(".", "/")))
        return next((path for path in beside if test_root(path) and declared.search(self.tree[path])), None)


def results_of(cases: Iterable[Case], sources: Sources) -> tuple[dict[str, TestResult], dict[str, str]]:
    """The results, and the load errors of files with a class that could not be set up or torn down."""
    tests, load_errors, spoilt = [], {}, {}
    for case in sorted(cases, key=_order):
        file, scope = _place(case, sources)
        if case.name not in _OF_THE_CLASS and case.name != case.classname:
            tests.append((scope, _method(case.name), case.result))
        elif case.result.status.failing:
            load_errors[file] = printable(case.result.message[:LONGEST_MESSAGE])
            spoilt[scope] = TestResult(Status.ERROR, case.result.message)
    return numbered((f"{scope}::{name}", spoilt.get(scope, result)) for scope, name, result in tests), load_errors


def _order(case: Case) -> tuple[object, ...]:
    """Repeats are numbered in this order, which does not depend on that in which tests ran."""
    parts = re.split(r"(\d+)", _ADDRESS.sub("", case.name))
    return case.classname, [part.zfill(12) if part.isdigit() else part for part in parts], case.report


def _place(case: Case, sources: Sources) -> tuple[str, str]:
    def nesting(qualified: str) -> str:
        return qualified.rpartition(".")[2].replace("$", "::")

    if file := sources.file_of(case.classname):
        return file, f"{file}::{nesting(case.classname)}"
    # A suite can run a library's test classes, and some reports have a display name in place of the class.
    if file := sources.file_of(case.suite):
        is_class = re.fullmatch(r"\w+(\.[\w$]+)+", case.classname)
        return file, f"{file}::{nesting(case.suite)}" + (f"::{nesting(case.classname)}" if is_class else "")
    unplaced = printable(from_root(sources.component, case.classname or case.suite))
    return unplaced, unplaced


def _method(name: str) -> str:
    return _ADDRESS.sub("", _INVOCATION_COUNT.sub("", _SIGNATURE.sub(r"\1", name)))


def _stem(path: str) -> str:
    return posixpath.splitext(posixpath.basename(path))[0]
