"""What one `go test -json` says of each package."""

from dataclasses import dataclass, field

from pydantic import TypeAdapter, ValidationError

from harness.records import Status

_ENDINGS = {"pass": Status.PASSED, "fail": Status.FAILED, "skip": Status.SKIPPED}
_MARKER = '"Output":"=== '
"""Starts the lines that only repeat an event. They are a third of a report."""


@dataclass(slots=True)
class _Event:
    Action: str = ""
    Package: str = ""
    Test: str = ""
    Output: str = ""
    ImportPath: str = ""
    FailedBuild: str = ""
    Elapsed: float = 0.0


_parse_event = TypeAdapter(_Event).validator.validate_json


@dataclass
class Package:
    folder: str
    """Relative to the module."""
    files: list[str]
    """The test files that this platform builds."""
    ending: Status | None = None
    ended_in_order: bool = False
    """Whether the test program got as far as its last line."""
    results: dict[str, Status] = field(default_factory=dict)
    running: dict[str, bool] = field(default_factory=dict)
    """Tests that have started and not ended. False for a parallel one that is waiting for its turn."""
    output: dict[str, list[str]] = field(default_factory=dict)
    """By test; "" has the compiler's and what belongs to none."""
    seconds: float = 0.0

    def said(self, test: str = "") -> str:
        return "".join(self.output.get(test, ()))


def read_packages(report: bytes) -> dict[str, Package]:
    """The report has the module's path, a line from `go list` for each package, and then the events."""
    root, *lines = report.decode(errors="replace").split("\n")
    packages: dict[str, Package] = {}
    compiler: dict[str, list[str]] = {}
    for line in lines:
        if line.startswith("package\t") and line.count("\t") >= 3:
            _, name, folder, *files = line.split("\t")
            packages.setdefault(name, Package(folder.removeprefix(root).strip("/") or ".", list(filter(None, files))))
        elif _MARKER not in line and (event := _event(line)):
            if event.Action == "build-output":
                compiler.setdefault(event.ImportPath, []).append(event.Output)
            elif package := packages.get(event.Package):
                _record(package, event, compiler)
    return packages


def _event(line: str) -> _Event | None:
    try:
        event: _Event = _parse_event(line)
    except ValidationError:
        return None
    return event


def _record(package: Package, event: _Event, compiler: dict[str, list[str]]) -> None:
    action, test = event.Action, event.Test
    if action == "output":
        package.ended_in_order |= not test and event.Output in ("PASS\n", "FAIL\n")
        package.output.setdefault(test, []).append(event.Output)
    elif action in _ENDINGS and not test:
        package.ending = _ENDINGS[action]
        package.output.setdefault("", [])[:0] = compiler.get(event.FailedBuild, ())
    elif action == "pass" and f"--- PASS: {test} (" not in package.said(test):
        # When the process exits with status 0 in the middle of a test, Go credits that test with the package's pass.
        package.ending = Status.PASSED
    elif action in _ENDINGS:
        # A package and its external test package may each have a test of one name. The worse result stands.
        if package.results.get(test) is not Status.FAILED and (test in package.running or action == "fail"):
            package.results[test] = _ENDINGS[action]
        package.running.pop(test, None)
        if "/" not in test and event.Elapsed > 0:
            package.seconds += event.Elapsed
    elif test and action in ("run", "cont", "pause"):
        package.running[test] = action != "pause"
