"""A component's tests under the protocol's ids. The runners that mining uses do the work."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from harness.git.tree import Tree
from harness.records import Component, Problem, Reason, Status, TestResult, printable
from harness.runners import pytest
from harness.runners.base import Execute, Report, Runner, file_of, from_root, within


def point_ids(node_ids: Iterable[str]) -> list[str]:
    """`a.py::test_x[1]` and `a.py::test_x[2]` become `a.py::test_x#0` and `a.py::test_x#1`."""
    seen = Counter[str]()
    points = []
    for node_id in node_ids:
        file, separator, name = node_id.partition("::")
        plain = file + separator + name.partition("[")[0]
        points.append(f"{plain}#{seen[plain]}")
        seen[plain] += 1
    return points


@dataclass(frozen=True)
class Suite:
    component: Component
    runner: Runner
    tree: Tree
    execute: Execute

    def collect(self) -> Report:
        """Only the ids count. Most runners name subtests and parameters only as they run them, so this runs them."""
        return self.runner.run(self.component, [], self.tree, self.execute, early=False)

    def run(self, ids: Sequence[str]) -> Report:
        """Runs their files whole."""
        if not (files := self._files(ids)):
            return Report({}, {})
        targets = files if self.runner.SELECTS_FILES else []
        return self.runner.run(self.component, targets, self.tree, self.execute, early=False)

    def path_of(self, point: str) -> str:
        return file_of(point)

    def _files(self, ids: Sequence[str]) -> list[str]:
        paths = sorted(path for path in set(map(self.path_of, ids)) if path in self.tree)
        return [own for path in paths if (own := within(self.component, path))]


class PytestSuite(Suite):
    def collect(self) -> Report:
        return self._listed([])[1]

    def run(self, ids: Sequence[str]) -> Report:
        """Runs these tests and no others."""
        if not (files := self._files(ids)):
            return Report({}, {})
        nodes, listing = self._listed(files)
        wanted = {point: nodes[point] for point in ids if point in nodes}
        if not wanted:
            return Report({}, listing.load_errors, listing.problem)
        others = set(nodes.values()) - set(wanted.values())
        report = pytest.run(self.component, files, self.tree, self.execute, early=False, without=others)
        named = {point: self._from_root(node) for point, node in wanted.items()}
        results = {point: report.results[node] for point, node in named.items() if node in report.results}
        return Report(results, report.load_errors, report.problem)

    def path_of(self, point: str) -> str:
        # An item of a plugin may be the file itself.
        return file_of(point.rpartition("#")[0])

    def _from_root(self, node: str) -> str:
        return printable(from_root(self.component, node))

    def _listed(self, files: Sequence[str]) -> tuple[dict[str, str], Report]:
        """Also pytest's own id of each."""
        events = pytest.collect(self.component, files, self.execute)
        listed = events.listed or []
        nodes = dict(zip(point_ids(map(self._from_root, listed)), listed, strict=True))
        errors = {self._from_root(path): printable(why) for path, why in events.load_errors.items()}
        ended = events.could_not_start or (events.listed is not None and events.finished)
        problem = None if ended else Problem(Reason.NO_RESULTS, "pytest did not finish collecting the tests.")
        return nodes, Report(dict.fromkeys(nodes, TestResult(Status.MISSING)), errors, problem)
