"""What an environment must show before it is recorded. Each check raises Failure."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping

from harness.runners.base import last_words
from harness.stages.bench import Bench
from harness.stages.portable.suites import point_ids
from harness.stages.shapes import Failure
from harness.wording import count

FEWEST_POINTS = 10
PHASES = ("environment", "activation", "collection", "probe", "baseline")
_MOST_GROUPS = 50
_MANY_IDS = 8192
_LONG_ID = 384
"""Together 3 MiB, which no command line holds."""


def verified_points(bench: Bench, quarantined: frozenset[str] = frozenset()) -> dict[str, str]:
    """The path of each test that passed in both runs of the baseline."""
    _check_checkout(bench)
    paths = _collected(bench)
    _probe(bench, paths)
    return {point: paths[point] for point in _baseline(bench, paths, _unsteady(bench, paths, quarantined))}


def _some(names: Iterable[str]) -> str:
    ordered = sorted(names)
    return ", ".join(ordered[:3]) + (f" and {len(ordered) - 3:,} more" if ordered[3:] else "")


def _check_checkout(bench: Bench) -> None:
    if bench.modified:
        error = f"The build changes tracked files: {_some(bench.modified)}. Override the recipe's build steps."
        raise Failure("failed", "activation", "dirty_tree", error)
    if (head := bench.head()) != bench.commit:
        raise Failure("failed", "activation", "wrong_commit", f"The checkout is at {head}, not at {bench.commit}.")


def _collect(bench: Bench) -> dict[str, str]:
    response = bench.ask("collection")
    if response.errors or response.exit_code:
        whole = "\n\n".join(response.errors[:5]) or response.output[-2000:]
        error = f"{last_words(''.join(response.errors[:1] or [whole]).encode(errors='replace'))}\n\n{whole}"
        raise Failure("failed", "collection", "collection_error", error)
    return {point.id: point.path for point in response.collected}


def _collected(bench: Bench) -> dict[str, str]:
    paths = _collect(bench)
    if len(paths) < FEWEST_POINTS:
        error = f"It has {count(len(paths), 'test')}, and an environment needs {FEWEST_POINTS}."
        raise Failure("rejected", "collection", "too_few_tests", error)
    if strange := {path for path in paths.values() if path not in bench.workspace.files or not path.isprintable()}:
        error = f"Some tests are not in files that git tracks, or in files with unusable names: {_some(strange)}."
        raise Failure("failed", "collection", "untracked_test_path", error)
    if changed := {point for point, _ in paths.items() ^ _collect(bench).items()}:
        error = f"A second collection gave other tests: {_some(changed)}."
        raise Failure("failed", "collection", "unstable_collection", error)
    return paths


def _probe(bench: Bench, paths: Mapping[str, str]) -> None:
    """One made-up test is in a real file, so that the framework itself is asked."""
    file = min(paths.values())
    probes = [[f"{file}::patchmill_made_up_test#0", "patchmill/no/such/file::test#0"]]
    if bench.component.runner == "pytest":
        probes.append([f"{file}::test_made_up_{n}_".ljust(_LONG_ID, "x") + "#0" for n in range(_MANY_IDS)])
    for ids in probes:
        response = bench.ask("probe", ids)
        if not response.exit_code or any(result.outcome != "error" for result in response.results):
            raise Failure("failed", "probe", "dishonest_runner", "The runner did not call a made-up test an error.")


def _unsteady(bench: Bench, paths: Mapping[str, str], quarantined: frozenset[str]) -> set[str]:
    """Flaky tests, and ids that may mean another test next time. pytest's count the cases, which may change places."""
    if bench.component.runner != "pytest":
        return bench.workspace.dated_tests(sorted(paths), bench.timeout) | quarantined
    first, second = (dict(zip(point_ids(n), n, strict=True)) for n in (bench.pytest_ids(), bench.pytest_ids()))
    moved = {point.rpartition("#")[0] for point in paths if first.get(point) != second.get(point)}
    return {point for point in paths if point.rpartition("#")[0] in moved or first.get(point) in quarantined}


def _apart(bench: Bench, paths: Mapping[str, str]) -> list[list[str]]:
    """A file's tests may pass only after another's import. Only pytest starts quickly enough to find that out."""
    groups: defaultdict[int, list[str]] = defaultdict(list)
    most = _MOST_GROUPS if bench.component.runner == "pytest" else 1
    numbers = {path: number % most for number, path in enumerate(sorted(set(paths.values())))}
    for point in sorted(paths):
        groups[numbers[paths[point]]].append(point)
    return list(groups.values())


def _baseline(bench: Bench, paths: Mapping[str, str], unsteady: set[str]) -> set[str]:
    ids = sorted(paths)
    passing = set(ids) - unsteady
    for groups in ([ids], _apart(bench, paths)):
        results = [result for group in groups for result in bench.ask("baseline", group).results]
        passing &= {result.id for result in results if result.outcome == "passed"}
        outcomes = Counter(result.outcome for result in results)
        if len(passing) < FEWEST_POINTS or outcomes["passed"] < outcomes["failed"] + outcomes["error"]:
            messages = (f"{r.id}: {r.message}" for r in results if r.outcome in ("failed", "error"))
            error = (
                f"Only {len(passing):,} of {count(len(ids), 'test')} pass in each run. An environment needs "
                f"{FEWEST_POINTS}, and half of those that are not skipped.\n{next(messages, '')}"
            )
            raise Failure("failed", "baseline", "too_few_passing_tests", error.strip())
    return passing
