"""Cargo's unit, integration and doc tests.

An id is the file that defines the test and its path within that file: `src/lib.rs::tests::name`. An example in
documentation is `src/lib.rs::doc::Type::method`.
"""

import posixpath
import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from harness.git.tree import Tree
from harness.languages.rust.module_tree import ModulePath, module_files, place_of
from harness.records import Component, Evidence, Problem, Reason, Status, TestResult, printable
from harness.runners import base, cargo_build, libtest
from harness.runners.base import LONGEST_MESSAGE, MOST_RESTARTS, Execute, Execution, Report, from_root, numbered
from harness.runners.cargo_build import Target

SELECTS_FILES = True

_EXAMPLE = re.compile(r"(?P<file>.+?) - (?P<item>.*?) ?\(line (?P<line>\d+)\).*")
_LIBRARY_PATH = 'export CARGO="$(command -v cargo)" LD_LIBRARY_PATH="$(rustc --print target-libdir):$LD_LIBRARY_PATH"\n'
_MOST_LEFT_OUT = 300
_TESTS_FAILED = 101

dated_tests = base.ids_that_may_change


@dataclass
class _Job:
    """One test program, or one library's examples."""

    target: Target
    modules: dict[ModulePath, str]
    examples: bool
    results: dict[str, TestResult] = field(default_factory=dict)
    """By the program's own names."""
    error: str = ""
    """Why rustdoc could run none of the examples."""
    alone: bool = False
    """After a crash its tests run one at a time, so that the next can be blamed."""
    only: str = ""
    options: Sequence[str] = ()


def run(
    component: Component,
    targets: Sequence[str],
    tree: Tree,
    execute: Execute,
    *,
    early: bool,
    only: str = "",
    options: Sequence[str] = (),
) -> Report:
    """To investigate a flaky test: `only` names one test within the targets, and `options` are for libtest."""
    build = execute(cargo_build.script(component), {})
    if build.cut_short:
        return Report({}, {}, build.cut_short)
    if build.report.endswith(f"\n{cargo_build.REWRITTEN}\n".encode()):
        return Report({}, {}, Problem(Reason.NO_RESULTS, "The build rewrote a file of the tests, so none was run."))
    said = build.output[-LONGEST_MESSAGE:].decode(errors="replace")
    built = cargo_build.read_targets(component, build.report, tree)
    if built is None:
        return Report({}, {from_root(component, ""): printable(said)})
    wanted = {from_root(component, path) for path in targets}
    jobs: list[_Job] = []
    load_errors: dict[str, str] = {}
    for target in built:
        modules = module_files(target.root, tree)
        files = [path for path in modules.values() if path in wanted or not wanted]
        if files and target.has_tests and target.program:
            jobs.append(_Job(target, modules, examples=False, only=only, options=options))
        elif target.has_tests and build.exit_code:
            errors = target.errors or [error for other in built for error in other.errors]
            load_errors |= dict.fromkeys(files, printable("".join(errors)[:LONGEST_MESSAGE] or said))
        if target.has_examples and not only and any(b"```" in tree.get(path, b"") for path in files):
            jobs += [_Job(target, modules, examples=True)] * bool(target.library_built or target.program)
    # Examples take longest, so an early run gets to them only if nothing else has failed.
    problem = None
    for batch in ([job for job in jobs if job.examples is kind] for kind in (False, True)) if early else [jobs]:
        if not (early and (load_errors or any(r.status.failing for job in jobs for r in job.results.values()))):
            problem = problem or _run_jobs(component, batch, wanted, execute)
    results: dict[str, TestResult] = {}
    for job in jobs:
        if job.error:
            documented = (path for path in job.modules.values() if b"```" in tree.get(path, b""))
            load_errors |= {f"{path}::doc": job.error for path in documented if path in wanted or not wanted}
        for test, result in numbered(_with_ids(component, job)).items():
            # One file may be a module of several programs. The worse result stands.
            if (not wanted or base.file_of(test) in wanted) and not (test in results and results[test].status.failing):
                results[test] = result
    return Report(results, load_errors, problem)


def _run_jobs(component: Component, jobs: list[_Job], wanted: set[str], execute: Execute) -> Problem | None:
    for _ in range(MOST_RESTARTS + 1):
        if not jobs:
            return None
        scripts = (_script(component, number, job, wanted) for number, job in enumerate(jobs))
        execution = execute('source "$PATCHMILL_REPORT/run"', {"run": (_LIBRARY_PATH + "".join(scripts)).encode()})
        logs = libtest.read_logs(execution.report)
        again = []
        for number, job in enumerate(jobs):
            log = logs.get(number, libtest.Log())
            job.results |= libtest.results_with_messages(log, execution.output)
            if problem := _problem(job, log, execution):
                return problem
            if job.examples and log.exit_code and not log.results:
                job.error = printable(execution.output[-LONGEST_MESSAGE:].decode(errors="replace"))
            if log.unfinished:
                if job.alone:
                    ended = f"It ended the test process, with exit status {log.exit_code}."
                    job.results[log.unfinished[0]] = TestResult(Status.FAILED, ended)
                job.alone = True
                again.append(job)
        jobs = again
    return Problem(Reason.NO_RESULTS, f"The tests ended their process more than {MOST_RESTARTS} times in one run.")


def _problem(job: _Job, log: libtest.Log, execution: Execution) -> Problem | None:
    if execution.cut_short and log.exit_code is None:
        running = f" It had not finished {log.unfinished[0]}." if log.unfinished else ""
        return Problem(execution.cut_short.reason, printable(execution.cut_short.detail + running))
    failed = [name for name, status in log.results.items() if status is Status.FAILED]
    if log.unfinished or job.examples or not all(map(base.canary_in, failed)):
        return None
    if log.exit_code == (_TESTS_FAILED if failed else 0):
        return None
    words = base.last_words(execution.output)
    return Problem(Reason.NO_RESULTS, f"The tests of {job.target.root} exited with status {log.exit_code}: {words}")


def _script(component: Component, number: int, job: _Job, wanted: set[str]) -> str:
    target = job.target
    if job.examples:
        options = [word for word in component.arguments if not word.startswith(("--package=", "--workspace"))]
        command = shlex.join(["cargo", "test", "--doc", f"--package={target.package}", *options, "--"])
        files = [path for file in sorted(wanted) if (path := base.within(component, file)) and " " not in path]
        return libtest.script(number, command, files, listing=False)
    folder = posixpath.relpath(f"/{target.folder}", f"/{component.folder}")
    variables = [f"{name}={value}" for name, value in target.variables.items()]
    # A stable libtest takes unstable options only with this. The compiler never sees it.
    variables += ["RUSTC_BOOTSTRAP=1"] * bool(job.options)
    command = f"cd ./{shlex.quote(folder)} && {shlex.join(['env', *variables, target.program])}"
    modules = ["::".join(module) for module, path in job.modules.items() if path in wanted]
    names = [f"{module}::{job.only}".removeprefix("::") for module in modules if job.only]
    if job.alone:
        done = (f"--skip={name}" for name in job.results)
        return libtest.script(number, command, ["--test-threads=1", "--exact", *names, *done])
    if names:
        return libtest.script(number, command, ["--exact", *names])
    filters = [f"{module}::" for module in modules] if all(modules) else []
    return libtest.script(number, command, [*job.options, *filters])


def _with_ids(component: Component, job: _Job) -> Iterator[tuple[str, TestResult]]:
    if not job.examples:
        yield from (("::".join(place_of(name, job.modules)), result) for name, result in job.results.items())
        return
    prefixes = {path: "::".join(module) for module, path in job.modules.items()}
    matches = (match for name in job.results if (match := _EXAMPLE.fullmatch(name)))
    for match in sorted(matches, key=lambda match: int(match["line"])):
        path = posixpath.normpath(from_root(component, match["file"]))
        item = f"{match['item']}::".removeprefix(f"{prefixes.get(path, '')}::").removesuffix("::")
        yield f"{path}::doc::{item}".removesuffix("::"), job.results[match[0]]


def plain_command(component: Component, targets: Sequence[str], tree: Tree, evidence: Evidence) -> str:
    """libtest leaves tests out by any part of their names, so one that a wanted name contains must stay."""
    wanted = [test.partition("::")[2] for test in evidence.fail_to_pass + evidence.pass_to_pass]
    failing = [test.partition("::")[2] for test in evidence.still_failing]
    names = [re.sub(r"^doc::| #\d+$", "", name) for name in failing if name not in ("", "doc")]
    skipped = [f"--skip={name}" for name in names[:_MOST_LEFT_OUT] if not any(name in other for other in wanted)]
    kinds = []
    if "" in failing:
        # Some target does not compile, so the others are named.
        files = {base.file_of(test) for test in evidence.fail_to_pass + evidence.pass_to_pass}
        programs = (re.search(r"(?<!src/)\btests/([^/]+?)(\.rs$|/)", path) for path in files)
        kinds = sorted({f"--test={match[1]}" if match else "--lib" for match in programs})
    elif "doc" in failing:
        kinds = ["--tests"]
    return shlex.join(["cargo", "test", "--no-fail-fast", *kinds, *component.arguments, "--", *skipped]).removesuffix(
        " --"
    )
