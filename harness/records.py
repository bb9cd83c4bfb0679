"""The frozen records that pass between the engine's parts, and out to its callers."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from typing import Literal


def digest(*parts: str | bytes) -> str:
    """A SHA-256 of the parts that also depends on where one ends and the next begins."""
    hasher = hashlib.sha256()
    for part in parts:
        data = part.encode(errors="surrogatepass") if isinstance(part, str) else part
        hasher.update(len(data).to_bytes(8) + data)
    return hasher.hexdigest()


def printable(text: str) -> str:
    """Text that JSON, a database and a terminal all accept. File names and test ids need not be."""
    return text.encode(errors="backslashreplace").decode().replace("\0", "\\x00")


class Status(StrEnum):
    """What became of one test in one run. Only PASSED counts as passing."""

    PASSED = "passed"
    FAILED = "failed"
    ERROR = "error"
    SKIPPED = "skipped"
    XFAIL = "xfail"
    MISSING = "missing"

    @property
    def failing(self) -> bool:
        return self in (Status.FAILED, Status.ERROR)


class Outcome(StrEnum):
    VERIFIED = "verified"
    REJECTED = "rejected"
    ERROR = "error"


class Reason(StrEnum):
    """Why a candidate was not verified."""

    NO_TEST_CHANGE = "no_test_change"
    NO_SOURCE_CHANGE = "no_source_change"
    NO_FAIL_TO_PASS = "no_fail_to_pass"
    BREAKS_TESTS = "breaks_tests"
    FLAKY = "flaky"
    TOO_LARGE = "too_large"
    DUPLICATE = "duplicate"
    NO_PARENT = "no_parent"
    UNSUPPORTED = "unsupported"
    ENVIRONMENT = "environment"
    TIMEOUT = "timeout"
    PATCH = "patch"
    NO_RESULTS = "no_results"

    @property
    def outcome(self) -> Outcome:
        could_not_tell = (Reason.ENVIRONMENT, Reason.TIMEOUT, Reason.PATCH, Reason.NO_RESULTS)
        return Outcome.ERROR if self in could_not_tell else Outcome.REJECTED


NOT_CANDIDATES = (Reason.NO_TEST_CHANGE, Reason.NO_SOURCE_CHANGE, Reason.NO_PARENT)


class Verdict(StrEnum):
    RESOLVED = "resolved"
    UNRESOLVED = "unresolved"
    EMPTY_PATCH = "empty_patch"
    PATCH_FAILED = "patch_failed"
    TIMEOUT = "timeout"
    ERROR = "error"


@dataclass(frozen=True)
class Candidate:
    """A possible task. The starting state is `base_commit` plus `bug_patch`; both other patches are against it."""

    base_commit: str
    test_patch: bytes
    gold_patch: bytes
    language: str
    statement: str = ""
    bug_patch: bytes = b""
    commit: str = ""
    """The fixing commit, if there is one. Never shown to a solver."""
    date: datetime | None = None
    """Dependencies and the toolchain are chosen as of this moment."""

    @property
    def code_hash(self) -> str:
        return digest(self.base_commit, self.bug_patch, self.test_patch, self.gold_patch)


@dataclass(frozen=True)
class Service:
    """A server that tests need. Without `start`, `name` is one that patchmill knows how to run."""

    name: str
    start: str = ""
    """Runs in the background, in a folder of its own, for as long as the tests do."""
    ready: str = ""
    """Succeeds once the server answers."""


@dataclass(frozen=True)
class Component:
    """How to build and test one project of a repository. Steps are shell commands, run in `folder`."""

    language: str
    version: str
    runner: str
    folder: str = "."
    install: tuple[str, ...] = ()
    """Once for an environment, with the network."""
    constraints: tuple[str, ...] = ()
    """Versions from the project's own lock file, which `install` must keep to."""
    build: tuple[str, ...] = ()
    """Once for a workspace, without the network."""
    variables: Mapping[str, str] = field(default_factory=dict)
    arguments: tuple[str, ...] = ()
    paths: tuple[str, ...] = ()
    """Where the whole suite is, relative to `folder`. Empty leaves that to the runner's settings."""
    resolved_at: datetime | None = None
    """No dependency is newer than this. None takes the newest."""
    pinned: bool = False
    """The project's own files fix every version, so there is no need for `resolved_at`."""
    tools: Mapping[str, str] = field(default_factory=dict)
    """Versions of what the toolchain needs beside the language itself, such as its build tool."""
    services: tuple[Service, ...] = ()
    command: str = ""
    """What starts the tests, for a runner that cannot tell by itself."""
    report: str = ""
    """Where `command` leaves its results: a pattern of paths."""
    system_packages: tuple[str, ...] = ()
    """Debian's names for the libraries and programs that the steps and tests need."""
    by_model: bool = False
    anonymous: bool = False
    """Its install steps get no credentials, as a model wrote some of them, or a dataset's row gave them."""

    @property
    def name(self) -> str:
        return f"{self.language}:{self.folder}"


@dataclass(frozen=True)
class Recipe:
    components: tuple[Component, ...]


@dataclass(frozen=True)
class TestResult:
    __test__ = False

    status: Status
    message: str = ""


Side = Literal["base", "before", "after", "candidate"]


@dataclass(frozen=True)
class Problem:
    """Why tests could not be run. Tests that ran and failed are never a Problem."""

    reason: Reason
    detail: str


@dataclass(frozen=True)
class Run:
    """One run of the tests in a fresh workspace."""

    side: Side
    results: Mapping[str, TestResult] = field(default_factory=dict)
    load_errors: Mapping[str, str] = field(default_factory=dict)
    """Files or folders whose tests could not be imported or compiled, with the error. "" is the whole suite."""
    problem: Problem | None = None
    early: bool = False
    """True for the first look at the changed test files alone, which is not one of the contract's runs."""
    stalled: bool = False
    """True when it timed out after spending most of its time on one test."""
    log: bytes = b""
    seconds: float = 0.0
    cpu_seconds: float = 0.0

    @property
    def timed_out(self) -> bool:
        return self.problem is not None and self.problem.reason is Reason.TIMEOUT

    def load_error(self, test: str) -> str | None:
        """The error that kept this test from loading, if any."""
        for scope, error in self.load_errors.items():
            if not scope or test == scope or test.startswith((f"{scope}::", f"{scope}/")):
                return error
        return None

    def result(self, test: str) -> TestResult:
        if test in self.results:
            return self.results[test]
        error = self.load_error(test)
        return TestResult(Status.MISSING) if error is None else TestResult(Status.ERROR, error)

    def status(self, test: str) -> Status:
        return self.result(test).status


@dataclass(frozen=True)
class Evidence:
    """What the runs showed about each test."""

    fail_to_pass: tuple[str, ...] = ()
    pass_to_pass: tuple[str, ...] = ()
    dragged_down: tuple[str, ...] = ()
    """Part of `fail_to_pass`: unchanged tests that fail only because their file cannot load before the fix."""
    flaky: tuple[str, ...] = ()
    broken: tuple[str, ...] = ()
    """Tests that pass without the fix and fail with it."""
    set_aside: Mapping[str, str] = field(default_factory=dict)
    """Tests in neither list, each with the reason in words."""
    still_failing: tuple[str, ...] = ()
    """Set-aside tests, and files that do not load, which fail with the fix. Plain commands leave them out."""
    targets: tuple[str, ...] = ()
    """The test files that were run. Empty means the whole suite."""
    labels: tuple[str, ...] = ()
    """Keys of LABELS."""


LABELS = {
    "load_error_before_fix": "Some tests cannot be imported or compiled before the fix.",
    "nearest_tests": "pass_to_pass holds the tests nearest the change, not the whole suite.",
    "part_of_repository": "Only the suites of some of the repository's projects were run.",
    "unchecked_project": "The commit also changes a project whose tests were not run, so nothing checks that part.",
    "exit_code_only": "There is no per-test evidence: the suite is judged by its exit code alone.",
    "undated_dependencies": "Dependencies could not be resolved as of the commit's date, so newer ones are used.",
    "model_made_recipe": "A model wrote part of the recipe. Check that it leaves no test out.",
    "recipe_from_row": "The recipe came with the dataset's row. Check that it leaves no test out.",
    "quarantined_tests": "Flaky tests were quarantined and left out.",
}


@dataclass(frozen=True)
class Setup:
    """All that is needed to build a task's environment again."""

    recipe: Recipe
    locks: Mapping[str, str] = field(default_factory=dict)
    """By component name: the exact versions that were installed."""


@dataclass(frozen=True)
class Verification:
    reason: Reason | None
    """None when the candidate is verified."""
    detail: str
    evidence: Evidence = field(default_factory=Evidence)
    setup: Setup | None = None
    runs: tuple[Run, ...] = ()
    log: bytes = b""
    """Output of the install and build steps."""
    build_cpu_seconds: float = 0.0

    @property
    def outcome(self) -> Outcome:
        return self.reason.outcome if self.reason else Outcome.VERIFIED


@dataclass(frozen=True)
class Gold:
    """A verified task as the grader needs it."""

    candidate: Candidate
    setup: Setup
    evidence: Evidence


@dataclass(frozen=True)
class Finding:
    """A span of a statement that gives the fix away. `start` and `end` count code points."""

    kind: Literal["function", "line", "solution", "pointer", "file"]
    start: int
    end: int
    text: str
    evidence: str
    severity: Literal["leak", "hint"]
    path: str = ""
    """With `side`, `line` and `code`: the line of the fix that the span gives away, if it is one line."""
    side: Literal["", "old", "new"] = ""
    line: int = 0
    code: str = ""


@dataclass(frozen=True)
class Grade:
    verdict: Verdict
    detail: str = ""
    introduced_bug: bool = False
    failed_fail_to_pass: tuple[str, ...] = ()
    failed_pass_to_pass: tuple[str, ...] = ()
    tampering: tuple[str, ...] = ()
    """Paths of the tests, runner hooks and runner settings whose edits were undone."""
    repairs: tuple[str, ...] = ()
    """What had to be mended for the patch to apply."""
    log: bytes = b""
    failures: Mapping[str, TestResult] | None = None
    """What became of each listed test that did not pass. None if no test was run."""
