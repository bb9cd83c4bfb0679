"""One run of a module's tests, by either build tool. Its helper reads the selection and writes the record."""

import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence

from harness.git.tree import Tree
from harness.languages.base import Role
from harness.languages.java.paths import roles
from harness.records import Component, Evidence, Problem, Reason, TestResult, printable
from harness.runners import junit_xml
from harness.runners.base import (
    LONGEST_MESSAGE,
    MOST_RESTARTS,
    Execute,
    Execution,
    Report,
    canary_in,
    file_of,
    from_root,
    last_words,
    within,
)
from harness.runners.jvm.cases import Sources, results_of

_SCRIPT = """cd "$PATCHMILL_REPORT" && cp -r "$PATCHMILL_BUILT/uncompiled" . 2> /dev/null; cd "$OLDPWD"
[[ -f $PATCHMILL_REPORT/uncompiled/everything ]] || {command}
status=$?
tar --create --file="$TMPDIR/report" --directory="$PATCHMILL_REPORT" . && mv "$TMPDIR/report" "$PATCHMILL_REPORT"
exit $status"""
_DIAGNOSTIC = re.compile(
    r"(?m)^(?:\[ERROR\] +|e: )?(?:file://)?(/.+?\.\w+):.*(?:\n(?!/|\[INFO|\[ERROR\] [^ ]|e: ).+){0,4}"
)
_RESULTS = re.compile(r"xml/([^/]+/)?TEST-[^/]*\.xml")
"""Not those in a folder further down, where TestNG reports the same tests again."""
_TALLY = re.compile(
    rb"(?m)Tests run: \d+, Failures: (\d{1,9}), Errors: (\d{1,9}), Skipped: \d+$"
    rb"|^\d+ tests? completed, (\d{1,9}) failed"
)
_ENDED = "A test of this file ended the process."


def run(component: Component, targets: Sequence[str], tree: Tree, execute: Execute, command: str) -> Report:
    """After a crash nothing of that process is believed, and the files are halved until the one at fault is alone."""
    sources = Sources(component, tree)
    chosen = [path for target in targets if (path := from_root(component, target)) in sources.paths]
    if targets and not chosen:
        return Report({}, {})
    files = chosen or [path for path, role in roles(sources.paths, tree).items() if role is Role.TEST]
    if component.paths and not targets:
        places = tuple(f"{posixpath.normpath(from_root(component, path))}/" for path in component.paths)
        files = chosen = [path for path in files if f"{path}/".startswith(places)] or files
    results: dict[str, TestResult] = {}
    load_errors: dict[str, str] = {}
    pending = [files]
    for _ in range(MOST_RESTARTS * 2):
        part = pending.pop()
        others = set(files).difference(part)
        selection = {"include": _listing(chosen and part, sources), "exclude": _listing(others, sources)}
        execution = execute(_SCRIPT.format(command=command), selection)
        if execution.cut_short:
            return _cut_short(execution, execution.cut_short)
        left = {path.removeprefix("./"): content for path, content in junit_xml.files_in(execution.report).items()}
        if (log := left.get("uncompiled/everything")) is not None:
            return Report({}, {from_root(component, ""): _compiler_said(log, "")})
        load_errors |= _uncompiled(left, chosen)
        record = left.get("record", b"").decode(errors="replace")
        crash = re.search(r"(?m)^crashed (.*)", record)
        if not crash:
            found = _read(left, record, execution, sources)
            if found.problem:
                return found
            results |= {test: result for test, result in found.results.items() if file_of(test) not in others}
            load_errors |= found.load_errors
        elif len(part) > 1:
            pending += [part[len(part) // 2 :], part[: len(part) // 2]]
        elif not part or (not results and sum(why.startswith(_ENDED) for why in load_errors.values()) >= 2):
            break
        else:
            load_errors[part[0]] = printable(f"{_ENDED}\n{crash[1]}".replace("\f", "\n")[:LONGEST_MESSAGE])
        if not pending:
            wanted = {test: result for test, result in results.items() if not chosen or file_of(test) in chosen}
            return Report(wanted, load_errors)
    why = f"The process of the tests keeps ending early: {last_words(execution.output)}"
    return Report(results, load_errors, Problem(Reason.NO_RESULTS, why))


def order_of(report: bytes) -> list[str]:
    """The tests of one execution, class by class. Those of a class are in the order in which they ran."""
    left = sorted(junit_xml.files_in(report).items())
    reports = (junit_xml.read_cases(path, xml) for path, xml in left if _RESULTS.fullmatch(path.removeprefix("./")))
    return [f"{case.classname}::{case.name}" for cases in reports for case in cases or ()]


def _listing(paths: Iterable[str], sources: Sources) -> bytes:
    return "".join(f"{name}\n" for path in sorted(paths) for name in sources.classes_in(path)).encode(errors="replace")


def _read(left: dict[str, bytes], record: str, execution: Execution, sources: Sources) -> Report:
    reports = [junit_xml.read_cases(path, xml) for path, xml in left.items() if _RESULTS.fullmatch(path)]
    results, load_errors = results_of((case for cases in reports for case in cases or ()), sources)
    failure = re.search(r"(?m)^(?:failed|unresolved) (.*)", record)
    if None in reports:
        fault = "A report of the tests is not whole XML."
    elif not re.search(r"(?m)^finished ", record):
        fault = f"The build tool did not finish: {last_words(execution.output)}"
    elif failure:
        fault = f"The build tool did not run the tests: {' '.join(failure[1].split())[:400]}"
    elif execution.exit_code and not load_errors and not _explain_failure(results, execution.output):
        fault = f"The build tool failed, but reported no failing test: {last_words(execution.output)}"
    else:
        return Report(results, load_errors)
    return Report(results, load_errors, Problem(Reason.NO_RESULTS, printable(fault)))


def _explain_failure(results: dict[str, TestResult], output: bytes) -> bool:
    """Tests can edit the reports, but not what the build tool has printed. Canaries explain only their own number."""
    failing = [test for test, result in results.items() if result.status.failing]
    if not all(map(canary_in, failing)):
        return True
    counted = sum(int(number or 0) for numbers in _TALLY.findall(output) for number in numbers)
    return bool(failing) and counted <= len(failing)


def _uncompiled(left: dict[str, bytes], chosen: Sequence[str]) -> dict[str, str]:
    """The build lists the test files that it had to leave out, round by round, beside that round's log."""
    errors: dict[str, str] = {}
    for name, listing in left.items():
        if name.startswith("uncompiled/") and name.endswith(".files"):
            log = left.get(name.removesuffix(".files"), b"")
            paths = listing.decode(errors="replace").splitlines()
            errors |= {path: _compiler_said(log, path) for path in paths if not chosen or path in chosen}
    return errors


def _compiler_said(log: bytes, path: str) -> str:
    text = log.decode(errors="replace")
    found = (each[0].replace("[ERROR] ", "") for each in _DIAGNOSTIC.finditer(text) if each[1].endswith(path))
    return printable("\n".join(dict.fromkeys(found))[:LONGEST_MESSAGE] or text[-LONGEST_MESSAGE:])


def _cut_short(execution: Execution, problem: Problem) -> Report:
    """No report is left, so the log says how far it got."""
    log = execution.output.decode(errors="replace")
    seconds = sum(map(float, re.findall(r"Tests run:.*Time elapsed: (\d+\.?\d*)", log)))
    running = re.findall(r"(?m)^(?:\[INFO\] )?Running (\S{1,200})$", log)
    detail = problem.detail + (f" It was running {running[-1]}." if running else "")
    return Report({}, {}, Problem(problem.reason, printable(detail)), seconds)


def plain_selection(component: Component, tree: Tree, evidence: Evidence) -> dict[str, list[str]]:
    """The classes with tests that count. Where a file has tests that still fail, only these methods of them."""
    sources = Sources(component, tree)

    def own(tests: Iterable[str]) -> Iterator[tuple[str, str, bool]]:
        for test in tests:
            if "::" in test and file_of(test) in tree and within(component, test):
                file, *classes, method = test.partition("[")[0].split("::")
                package, dot, _ = sources.class_of(file).rpartition(".")
                yield package + dot + "$".join(classes), method.partition(" #")[0], "[" in test

    failing = {(name, method) for name, method, _ in own(evidence.still_failing)}
    mixed = {name.partition("$")[0] for name, _ in failing}
    selection: dict[str, list[str]] = {}
    for name, method, has_parameters in sorted(set(own(evidence.fail_to_pass + evidence.pass_to_pass))):
        if (outer := name.partition("$")[0]) not in mixed:
            selection |= {outer: [], name: []}
        elif (name, method) not in failing:
            # Only in JUnit 4 are the parameters part of the name that a filter sees.
            selection.setdefault(name, []).extend([method, *[f"{method}[*]"] * has_parameters])
    return selection
