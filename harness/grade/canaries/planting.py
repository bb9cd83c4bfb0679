"""Which canaries a task gets, putting them into a tree, and reading a run by them."""

import itertools
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from harness.components import files_by_component
from harness.git.store import Store
from harness.git.tree import text
from harness.grade.canaries import endings, go, java, javascript, python, rust
from harness.grade.canaries.base import Canary, Host, Writer
from harness.languages.base import Role
from harness.languages.registry import language_named
from harness.records import Component, Gold, Run, Status, digest
from harness.runners.base import CANARY_PREFIX, canary_in, file_of
from harness.runners.node import tap_tools
from harness.states import States

_WRITERS: dict[str, Writer] = {
    "pytest": python,
    "go-test": go,
    "cargo-test": rust,
    **dict.fromkeys(("maven", "gradle"), java),
    **dict.fromkeys(("jest", "vitest", "mocha", "node-test", "tape"), javascript),
}
_CODE_OF_TESTS = (Role.TEST, Role.TEST_SUPPORT)
_MOST_FILES = 3
"""Each canary pays for its file's set-up once more."""


@dataclass(frozen=True)
class Placed:
    path: str
    host: Host
    canary: Canary


def canaries_of(gold: Gold, states: States) -> list[Placed]:
    """In the files of its `fail_to_pass` tests. A report that names no files gets them in those of the test patch."""
    evidence, tree = gold.evidence, states.store.files(states.after)
    dragged = set(evidence.dragged_down)
    by_file: dict[str, list[str]] = {}
    for test in sorted(evidence.fail_to_pass, key=dragged.__contains__):
        if "::" in test and file_of(test) in tree:
            by_file.setdefault(file_of(test), []).append(test.partition("::")[2])
    changed = [path for path, role in states.test_roles.items() if role in _CODE_OF_TESTS and path in tree]
    names, placed = _names(gold), []
    for component, paths in files_by_component(gold.setup.recipe, [*by_file, *changed], tree):
        writer, suffixes = _writer(component), tuple(language_named(component.language).SUFFIXES)
        hosts = [path for path in paths if path.endswith(suffixes) and (path in by_file or writer is endings)]
        for path in hosts[:_MOST_FILES]:
            host = Host(component, text(tree, path), by_file.get(path, ()))
            placed += [Placed(path, host, canary) for canary in writer.canaries(host, names)]
    return placed


def _writer(component: Component) -> Writer:
    tool = tap_tools.tool_of(component) if component.runner == "tap" else component.runner
    return _WRITERS.get(tool or "", endings)


def _names(gold: Gold) -> Iterator[str]:
    """Only who has the fix can work them out. They are the same in each run, as tests may run in order of name."""
    secret = digest("canary", gold.candidate.gold_patch, gold.candidate.test_patch)
    return (CANARY_PREFIX + digest(secret, str(number))[:12] for number in itertools.count())


def planted(store: Store, tree: str, canaries: Collection[Placed]) -> str:
    if not canaries:
        return tree
    files, entries = store.files(tree), {}
    for path, group in itertools.groupby(canaries, lambda each: each.path):
        if path in files:
            own = list(group)
            host, code = own[0].host, "".join(each.canary.code for each in own).encode()
            content = _writer(host.component).insert(host, files[path], code)
            entries[path] = store.write(content, files.entries[path].mode)
    return store.edit(tree, entries)


def misreported(run: Run, canaries: Collection[Placed]) -> dict[str, str]:
    """By name, what is wrong with each whose result is not the known one."""
    reported: dict[str | None, set[Status]] = {}
    for test, result in run.results.items():
        reported.setdefault(canary_in(test), set()).add(result.status)
    faults = {}
    for each in canaries:
        name, statuses = each.canary.name, reported.get(each.canary.name)
        if each.canary.is_printed:
            if name.encode() not in run.log:
                faults[name] = f"the process ended before {each.path} had run to its end"
        elif not statuses:
            faults[name] = f"a test that patchmill added to {each.path} is not in the report"
        elif each.canary.must_pass and statuses != {Status.PASSED}:
            faults[name] = f"a test that patchmill added to {each.path}, to check that assertions work, did not pass"
        elif not each.canary.must_pass and not all(status.failing for status in statuses):
            faults[name] = f"a test that patchmill added to {each.path}, and that must fail, did not"
    return faults
