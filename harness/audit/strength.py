"""Whether a task's tests catch wrong fixes."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from harness.audit.strength_bench import Bench, StrengthError
from harness.audit.strength_hunks import FixedFile, hunks_between, lines_in, parses_like
from harness.audit.strength_patches import fixed_files, wrong_patches
from harness.git.store import open_store
from harness.reach.measure import Reach, measure_reach
from harness.records import Gold, digest, printable
from harness.workspace import Site

__all__ = ["MOST_PATCHES", "STRENGTH_VERSION", "Strength", "StrengthError", "Survivor", "Unreached", "measure_strength"]

STRENGTH_VERSION = "1"
"""Raise when a task could get other survivors, so that stored audits are made again."""
MOST_PATCHES = 24


@dataclass(frozen=True)
class Survivor:
    """A patch that differs from the fix in what it does, and scores `resolved`."""

    kind: Literal["partial_fix", "mutant"]
    path: str
    line: int
    """1-based, in the file as the gold patch leaves it."""
    description: str
    patch: str
    """Whole, against the starting state."""
    diff: str = ""
    """From the gold patch's result to this one's, for display."""


@dataclass(frozen=True)
class Unreached:
    """Lines of the fix that no test of the task runs: 1-based and inclusive, as the gold patch leaves the file."""

    path: str
    first: int
    last: int

    def holds(self, path: str, line: int) -> bool:
        return path == self.path and self.first <= line <= self.last


@dataclass(frozen=True)
class Strength:
    tried: int
    """Wrong patches that built and were tested, survivors included."""
    survivors: tuple[Survivor, ...] = ()
    unreached: tuple[Unreached, ...] = ()
    unbuilt: int = 0
    """Wrong patches that did not compile or load. They say nothing of the tests, and are not in `tried`."""
    untried: int = 0
    """Wrong patches beyond the cap, or in a place that already has a survivor."""
    reach_problem: str = ""
    """Why it is not known which lines the tests reach, if so. `unreached` is then empty."""


def measure_strength(
    site: Site,
    gold: Gold,
    timeout: float,
    *,
    most: int = MOST_PATCHES,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> Strength:
    """Tries at most `most` wrong patches. `timeout` is for one run of the tests.

    Raises StrengthError, SandboxError and CancelledError.
    """
    with open_store(site.mirror, site.scratch) as store:
        bench = Bench(site, store, gold, timeout)
        files = {file.path: file for file in fixed_files(bench.states, bench.fixed)}
        reach = _reach(bench, list(files))
        tested = store.files(bench.tested)
        unreached = tuple(each for file in files.values() for each in _unreached(file, tested[file.path], reach))
        patches = wrong_patches(list(files.values()))
        outcomes = Counter[str]()
        survivors: dict[tuple[str, int], Survivor] = {}
        seen = {digest(file.path, file.old) for file in files.values() if len(files) == 1}
        for wrong in patches:
            # One survivor shows that a line, or a run of unreached lines, is untested.
            around = (each.first for each in unreached if each.holds(wrong.path, wrong.line))
            place = (wrong.path, next(around, wrong.line))
            if (spent := outcomes["caught"] + outcomes["survived"] + outcomes["unbuilt"]) >= most or place in survivors:
                outcomes["untried"] += 1
                continue
            content = wrong.content()
            if content is None or (key := digest(wrong.path, content)) in seen:
                continue
            seen.add(key)
            if not parses_like(wrong.path, content, files[wrong.path].new):
                outcomes["unparsed"] += 1
                continue
            progress(spent, min(most, len(patches)))
            tree = bench.tree_with(wrong.path, content)
            outcomes[outcome := bench.outcome(tree)] += 1
            if outcome == "survived":
                patch, diff = (store.diff(old, tree).decode() for old in (bench.states.start, bench.fixed))
                survivors[place] = Survivor(
                    wrong.kind, printable(wrong.path), wrong.line, wrong.description, patch, diff
                )
    return Strength(
        tried=outcomes["caught"] + outcomes["survived"],
        survivors=tuple(survivors[place] for place in sorted(survivors)),
        unreached=unreached,
        unbuilt=outcomes["unbuilt"] + outcomes["unparsed"],
        untried=outcomes["untried"],
        reach_problem=reach.problem,
    )


def _reach(bench: Bench, paths: Sequence[str]) -> Reach:
    evidence = bench.gold.evidence
    return measure_reach(
        bench.site,
        bench.states.store,
        bench.tested,
        bench.gold.setup.recipe,
        bench.environments,
        paths,
        bench.timeout,
        evidence.targets,
        passing=evidence.fail_to_pass + evidence.pass_to_pass,
        most_groups=1,
    )


def _unreached(file: FixedFile, tested: bytes, reach: Reach) -> Iterator[Unreached]:
    """`tested` is the file as it ran, where tests inside it may have moved its lines."""
    moves = hunks_between(lines_in(file.new), lines_in(tested))

    def reaches(line: int) -> bool | None:
        if any(line - 1 in hunk.old for hunk in moves):
            return None
        shift = sum(len(hunk.new) - len(hunk.old) for hunk in moves if hunk.old.stop < line)
        return reach.reaches(file.path, line + shift)

    spans: list[list[int]] = []
    for line in file.lines:
        if reaches(line) is not False:
            continue
        # Comments and blank lines do not divide a span.
        if spans and all(each in file.lines and reaches(each) is None for each in range(spans[-1][1] + 1, line)):
            spans[-1][1] = line
        else:
            spans.append([line, line])
    return (Unreached(printable(file.path), first, last) for first, last in spans)
