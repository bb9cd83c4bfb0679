"""tape, AVA and tap, with a process for each file."""

import re
import shlex
from collections.abc import Sequence

from harness.git.tree import Tree, subtree
from harness.languages.javascript.commands import program_of
from harness.languages.javascript.paths import CODE
from harness.records import Component, Evidence, Problem, Reason, Status, TestResult, printable
from harness.runners import junit_xml, tap_stream
from harness.runners.base import LONGEST_MESSAGE, Execute, Report, file_of, from_root, last_words, numbered
from harness.runners.node import selection, session
from harness.text import without_colours

_TOOLS = ("tape", "ava", "tap")
# AVA gives these as if they were tests.
_NOT_A_TEST = re.compile(
    r"(Uncaught exception|Unhandled rejection|No tests found) in \S+.*|\S+ exited (with|due to) .*|Internal error.*"
    r"|Exiting due to process\.exit.*|Exited because no new tests completed.*|\d+ tests? remaining in .*"
    r"|(.* › )?(before|after)(Each)?(\.always)? hook( for .*)?"
)
_NO_COVERAGE = (
    'case $(tap --version) in 1[89].* | [2-9]?.*) plain="--disable-coverage --allow-empty-coverage";; '
    "*) plain=--no-coverage;; esac"
)


def tool_of(component: Component) -> str | None:
    """None for a command of the recipe's own."""
    if component.language != "javascript" or component.report or re.search(r"[|;&]", component.command):
        return None
    return next((tool for word in component.command.split() if (tool := program_of(word)) in _TOOLS), None)


def run(component: Component, targets: Sequence[str], tree: Tree, execute: Execute) -> Report:
    suite = _suite(component, tree)
    # A file of the suite may do no more than require the others.
    files = [target for target in targets if target in suite] or suite
    if tool_of(component) != "tape":
        return _read_tap(component, files, execute)
    command = selection.with_variables(
        selection.command(component, "tape"), 'NODE_OPTIONS="$NODE_OPTIONS --require=$PATCHMILL_REPORT/tape.cjs"'
    )

    def script(files: Sequence[str]) -> str:
        return (
            f'for file in {shlex.join(files)}; do PATCHMILL_FILE=$file {command} "$file"\n'
            "[ $? != 127 ] || exit 127; done\n"
            """echo '{"event": "end", "time": '"$(date +%s)"'000}' >> "$PATCHMILL_REPORT/report\""""
        )

    return session.run(component, files, execute, script, ["tape.cjs"])


def plain_command(component: Component, targets: Sequence[str], tree: Tree, evidence: Evidence) -> str:
    """None of them can skip a test by name, so a file with one that still fails is left out unless the fix needs it."""
    spoilt = set(map(file_of, evidence.still_failing)) - set(map(file_of, evidence.fail_to_pass))
    files = [path for path in selection.passing_files(component, evidence) if from_root(component, path) not in spoilt]
    return f'({_prelude(component)}for file in {shlex.join(files)}; do {_command(component)} "$file" || exit; done)'


def _suite(component: Component, tree: Tree) -> list[str]:
    if not component.paths or all(path.startswith("!") for path in component.paths):
        return selection.test_files(component, tree)
    named = [path for path in selection.matching(component, subtree(tree, component.folder)) if path.endswith(CODE)]
    return sorted(named) or [path for path in component.paths if "*" not in path]


def _prelude(component: Component) -> str:
    return f"{_NO_COVERAGE}; " if _command(component).endswith("$plain") else ""


def _command(component: Component) -> str:
    command = selection.command(component, "")
    return {"ava": f"{command} --tap", "tap": f"{command} --reporter=tap $plain"}.get(tool_of(component) or "", command)


def _read_tap(component: Component, files: Sequence[str], execute: Execute) -> Report:
    script = (
        f'{_prelude(component)}number=0; : > "$PATCHMILL_REPORT/report"; for file in {shlex.join(files)}; do\n'
        f'{_command(component)} "$file" > "$TMPDIR/$number.tap" 2> "$TMPDIR/$number.said"\n'
        'echo $? > "$TMPDIR/$number.status"; cat "$TMPDIR/$number".{tap,said}\n'
        'tar --append --file="$PATCHMILL_REPORT/report" -C "$TMPDIR" $number.{tap,said,status}\n'
        "number=$((number + 1)); done"
    )
    execution = execute(script, {})
    members = junit_xml.files_in(execution.report)
    results: list[tuple[str, TestResult]] = []
    load_errors: dict[str, str] = {}
    for number, file in enumerate(files):
        status = members.get(f"{number}.status", b"").strip()
        if status in (b"126", b"127"):
            detail = f"The test command could not be run: {last_words(execution.output)}"
            return Report({}, {}, Problem(Reason.ENVIRONMENT, detail))
        if status:
            path, said = from_root(component, file), members.get(f"{number}.said", b"").decode(errors="replace")
            stream = tap_stream.read(members.get(f"{number}.tap", b""))
            tests, error = _tests_of_file(component, file, stream, failed=status != b"0")
            results += [(f"{path}::{name}", result) for name, result in tests]
            if error:
                load_errors[path] = printable(without_colours(f"{error}\n{said}".strip()))[:LONGEST_MESSAGE]
    return Report(numbered(results), load_errors, execution.cut_short)


def _tests_of_file(
    component: Component, file: str, stream: tap_stream.Stream, *, failed: bool
) -> tuple[list[tuple[str, TestResult]], str]:
    """Also what went wrong outside them, after which none counts as passing."""
    points, faults = stream.points, [f"Its TAP is not whole, as {stream.fault}."] * bool(stream.fault)
    if tool_of(component) == "tap":
        own = next((point for point in points if point.name.removeprefix("./") == file), None)
        points = own.inner if own else []
        faults += own.said if own and own.status.failing and not any(p.status.failing for p in points) else []
    else:
        faults += ["\n".join([p.name, *p.said]) for p in points if p.status.failing and _NOT_A_TEST.fullmatch(p.name)]
        points = [point for point in points if not _NOT_A_TEST.fullmatch(point.name)]
    tests = [] if stream.fault else list(tap_stream.results(points, leaves=False))
    if failed and not faults and not any(result.status.failing for _, result in tests):
        faults.append("Its process failed, though none of its tests did.")
    error = "\n".join(faults)
    spoilt = TestResult(Status.ERROR, error)
    return [(name, spoilt if error and r.status is Status.PASSED else r) for name, r in tests], error
