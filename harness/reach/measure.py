"""Which lines the tests reach, and which test files reach them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from harness.environments.cache import Environment
from harness.git.store import Store
from harness.records import Recipe
from harness.workspace import Site


@dataclass(frozen=True)
class Reach:
    lines: Mapping[str, Mapping[int, frozenset[int]]] = field(default_factory=dict)
    """By path and 1-based line: the groups that ran it. A line that is not here could not be watched."""
    groups: tuple[tuple[str, ...], ...] = ()
    """The test files of each run. An empty group is the whole suite."""
    problem: str = ""
    """Why nothing is known, if so."""

    def reaches(self, path: str, line: int) -> bool | None:
        """Whether a test enters the innermost block around the line. None: could not tell, as outside functions."""
        groups = self.lines.get(path, {}).get(line)
        return None if groups is None else bool(groups)

    def test_files(self, path: str, line: int) -> tuple[str, ...]:
        """A superset of the files that run the line; () if that is no narrower than all that were measured."""
        groups = self.lines.get(path, {}).get(line, frozenset())
        if len(groups) == len(self.groups):
            return ()
        return tuple(sorted(file for group in groups for file in self.groups[group]))


def measure_reach(
    site: Site,
    store: Store,
    tree: str,
    recipe: Recipe,
    environments: Mapping[str, Environment],
    paths: Sequence[str],
    timeout: float,
    targets: Sequence[str] = (),
) -> Reach:
    """Watches the source files `paths` while `targets`, or the whole suite, run. `timeout` is for one run."""
    return Reach(problem="Nothing was watched.")
