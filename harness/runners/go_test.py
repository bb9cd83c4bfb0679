"""`go test`. An id is `folder/x_test.go::TestName/subtest`."""

import posixpath
import re
import shlex
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field

from harness.git.tree import Tree
from harness.languages.go.paths import TEST_FUNCTION
from harness.records import Component, Evidence, Problem, Reason, Status, TestResult, printable
from harness.runners import base
from harness.runners.base import LONGEST_MESSAGE, MOST_RESTARTS, Execute, Execution, Report, file_of, from_root, within
from harness.runners.go_events import Package, read_packages

SELECTS_FILES = True

_OPTIONS = ("-count=1", "-vet=off")
_LISTING = (
    "package\t{{.ImportPath}}\t{{.Dir}}\t{{range .TestGoFiles}}{{.}}\t{{end}}{{range .XTestGoFiles}}{{.}}\t{{end}}"
)
# The log gets the text of the events, less the lines that every passing test has.
_READABLE = (
    r"""LC_ALL=C sed -nE '/^[^{]/p; /"Output":" *(=== |--- PASS)/d; /"Output":/{s/.*"Output":"//; """
    r"""s/(\\n)?"(,"OutputType":"[a-z-]*")?}$//; s/\\t/\t/g; s/\\"/"/g; p}'"""
)
_MOST_LEFT_OUT = 300
_PASSED = TestResult(Status.PASSED)

dated_tests = base.ids_that_may_change


@dataclass
class _Progress:
    component: Component
    tree: Tree
    targets: Collection[str]
    results: dict[str, TestResult] = field(default_factory=dict)
    load_errors: dict[str, str] = field(default_factory=dict)
    seconds: float = 0.0

    def record(self, package: Package, execution: Execution, asked: Collection[str] | None) -> set[str]:
        """Returns the tests that the end of the process cut off."""
        paths = [from_root(self.component, posixpath.normpath(f"{package.folder}/{name}")) for name in package.files]
        homes = {name: path for path in reversed(paths) for name in _declared(self.tree, path)}
        if self.targets:
            homes = {name: path for name, path in homes.items() if within(self.component, path) in self.targets}
        self.seconds += package.seconds
        if not package.results and not package.running:
            if package.ending not in (Status.PASSED, Status.SKIPPED) and not execution.cut_short:
                # Before Go 1.24 the compiler's words are no part of the events.
                why = package.said() if package.said().count("\n") > 1 else execution.output.decode(errors="replace")
                self.load_errors |= dict.fromkeys(paths, printable(why[:LONGEST_MESSAGE]))
            return set()
        statuses = dict(package.results)
        failed = any(status is Status.FAILED and not base.canary_in(name) for name, status in statuses.items())
        active = {name.partition("/")[0] for name, going in package.running.items() if going}
        if len(active) == 1 and not execution.cut_short and (asked is not None or not failed):
            statuses |= {name: Status.FAILED for name, going in package.running.items() if going}
        elif package.ended_in_order and package.ending is Status.FAILED and not failed:
            statuses = dict.fromkeys(statuses, Status.ERROR)  # TestMain found a fault, such as a leak.
        for name, status in statuses.items():
            if (top := name.partition("/")[0]) in homes and top in statuses:
                self.results[printable(f"{homes[top]}::{name}")] = _result(package, name, status)
        return set() if package.ended_in_order else {n for n in homes if n in (asked or homes)} - statuses.keys()


def _result(package: Package, name: str, status: Status) -> TestResult:
    if status is Status.PASSED:
        return _PASSED
    return TestResult(status, printable((package.said(name) or package.said())[:LONGEST_MESSAGE]))


def run(component: Component, targets: Sequence[str], tree: Tree, execute: Execute, *, early: bool) -> Report:
    progress = _Progress(component, tree, set(targets))
    names = {name for target in targets for name in _declared(tree, from_root(component, target))}
    if targets and not names:
        return Report({}, {})
    pending: list[tuple[list[str], set[str] | None]] = [(_packages(component, targets), None)]
    problem = None
    restarts = 0
    while pending and not problem:
        packages, asked = pending.pop()
        # One at a time after a crash, so that the next one can be blamed.
        options = [*_only(asked or names), *["-failfast"] * early, *["-parallel=1"] * bool(asked)]
        execution = execute(_script(component, packages, options), {})
        found = [package for package in read_packages(execution.report).values() if package.files]
        for package in found:
            left = progress.record(package, execution, asked)
            if left and left != asked and not (early and Status.FAILED in package.results.values()):
                pending.append(([f"./{package.folder}"], left))
                restarts += 1
        problem = _problem(progress, execution, found, bool(pending))
        if restarts > MOST_RESTARTS * 4:
            problem = Problem(Reason.NO_RESULTS, f"The tests ended their process more than {restarts - 1} times.")
    return Report(progress.results, progress.load_errors, problem, progress.seconds)


def _problem(progress: _Progress, execution: Execution, packages: list[Package], more: bool) -> Problem | None:
    if execution.cut_short:
        running = [name for package in packages for name, going in package.running.items() if going]
        detail = execution.cut_short.detail + (f" It was running {running[-1]}." if running else "")
        return Problem(execution.cut_short.reason, printable(detail))
    faults = progress.load_errors or any(package.ending is Status.FAILED for package in packages)
    if execution.exit_code and not faults and not more:
        return Problem(Reason.NO_RESULTS, f"go test did not run the tests: {base.last_words(execution.output)}")
    return None


def _declared(tree: Tree, path: str) -> set[str]:
    return {name.decode(errors="replace") for name in TEST_FUNCTION.findall(tree.get(path, b""))} - {"TestMain"}


def _packages(component: Component, targets: Iterable[str]) -> list[str]:
    return sorted({f"./{posixpath.dirname(target)}" for target in targets}) or list(component.paths) or ["./..."]


def _only(names: Collection[str]) -> list[str]:
    """A pattern too long for an argument is left out. Results are sorted by file afterwards in any case."""
    pattern = "|".join(sorted(names))
    return [f"-run=^({pattern})$"] if 0 < len(pattern) < 60_000 else []


def _script(component: Component, packages: list[str], options: list[str]) -> str:
    tags = [word for word in component.arguments if word.startswith(("-tags=", "--tags="))]
    listing = shlex.join(["-e", "-f", _LISTING, *tags, *packages])
    testing = shlex.join(["-json", "-timeout=0", *_OPTIONS, *packages, *options, *component.arguments])
    return (
        f'{{ pwd; go list $GO_MODULE_FLAGS {listing}; }} > "$PATCHMILL_REPORT/report" || exit\n'
        f'go test $GO_MODULE_FLAGS {testing} | tee -a "$PATCHMILL_REPORT/report" | {_READABLE}\n'
        "exit ${PIPESTATUS[0]}"
    )


def plain_command(component: Component, targets: Sequence[str], tree: Tree, evidence: Evidence) -> str:
    wanted = [test for test in evidence.fail_to_pass + evidence.pass_to_pass if within(component, test)]
    names = {test.partition("::")[2] for test in wanted}
    needed = names | {name[: slash.start()] for name in names for slash in re.finditer("/", name)}
    failing = [name for test in evidence.still_failing if (name := test.partition("::")[2]) and name not in needed]
    patterns = ("/".join(f"^{re.escape(part)}$" for part in name.split("/")) for name in failing[:_MOST_LEFT_OUT])
    options = [f"-skip={'|'.join(patterns)}"] * bool(failing)
    options += _only({name for target in targets for name in _declared(tree, from_root(component, target))})
    unloaded = any("::" not in test for test in evidence.still_failing)
    files = [path for test in wanted if file_of(test).endswith(".go") and (path := within(component, file_of(test)))]
    packages = _packages(component, files if unloaded else targets)
    return f"go test $GO_MODULE_FLAGS {shlex.join(['-v', *_OPTIONS, *packages, *options, *component.arguments])}"
