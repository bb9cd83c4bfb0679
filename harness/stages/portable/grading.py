"""Grades what a solver left in /testbed, inside a task's image."""

import ctypes
import json
import os
import subprocess
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from harness import serialise
from harness.components import run_components
from harness.git.mirror import Mirror
from harness.git.store import Checkout, Store
from harness.grade.restore import with_tests_restored
from harness.locking import remove_tree
from harness.protection import protect_tests
from harness.records import Candidate, Recipe, Run, Status, printable
from harness.runners.base import Execution
from harness.stages.portable.checkout import Shell
from harness.states import States

TESTBED = "/testbed"
UNTOUCHED = "/opt/patchmill-start"
"""A copy of the testbed as the image was built."""
UNRESOLVED = 10
"""The exit status of a verdict against the patch, unlike Python's own for a crash."""

_PR_SET_CHILD_SUBREAPER = 36


@dataclass(frozen=True)
class Order:
    """What a script carries in task.json, beside test.patch and gold.patch."""

    start: str
    """The id of the starting state's tree."""
    language: str
    recipe: Recipe
    targets: tuple[str, ...]
    labels: dict[str, str]
    """The tests that must pass, each with the name to print for it."""
    preludes: dict[str, str]
    """By component name, as are `builds` and `services`."""
    builds: dict[str, str]
    services: dict[str, str]


def main(own: Path) -> int:
    """Writes a line for each listed test to `results` in the script's folder. Only a resolved task returns 0."""
    order = serialise.load(Order, json.loads((own / "task.json").read_bytes()))
    if not Path(UNTOUCHED, ".git").is_dir():
        sys.exit(f"{UNTOUCHED} is missing. Run this script in the image that the task's Dockerfile builds.")
    # Processes that leave their parent become ours, so that none outlives the tests.
    ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    store = Store(Mirror(Path(UNTOUCHED, ".git")), own / "store")
    try:
        run = _run(order, store, own)
    finally:
        store.close()
        _end_descendants()
    if run.problem:
        _say(f"No pass of this run counts: {run.problem.detail}")
    passed = {test for test in order.labels if not run.problem and run.status(test) is Status.PASSED}
    lines = (f"[{'PASSED' if test in passed else 'FAILED'}] {label}\n" for test, label in order.labels.items())
    (own / "results").write_bytes("".join(lines).encode())
    return 0 if passed and len(passed) == len(order.labels) else UNRESOLVED


def _run(order: Order, store: Store, own: Path) -> Run:
    test_patch, gold_patch = ((own / f"{name}.patch").read_bytes() for name in ("test", "gold"))
    (own / "gold.patch").unlink()
    states = States(store, Candidate(order.start, test_patch, gold_patch, order.language))
    tree, undone = with_tests_restored(states, _solvers_tree(states), order.recipe)
    if undone:
        _say(f"Undid the edits to: {', '.join(sorted(undone))}")
    checkout, files = _afresh(states, tree), store.files(tree)

    def execute(name: str, script: str, given: dict[str, bytes]) -> Execution:
        shell = Shell(order.preludes[name])
        execution = shell.execute(script, given)
        _say(shell.output.decode(errors="replace"))
        return execution

    for name, script in order.builds.items():
        if execute(name, script, {}).exit_code:
            _say("The project does not build with the patch.")
            return Run("candidate")
    if order.builds:
        _say(protect_tests(checkout, files, order.recipe, [Path(UNTOUCHED)]).decode())
    report = run_components(
        order.recipe,
        order.targets,
        files,
        lambda part: lambda script, given: execute(part.name, order.services[part.name] + script, dict(given)),
    )
    return Run("candidate", report.results, report.load_errors, report.problem)


def _solvers_tree(states: States) -> str:
    """From the files alone, whatever became of .git. Ignored files are left out, unless the fix adds them too."""
    checkout = _index_of_start(states)
    checkout.git("add", "--update")
    added = checkout.git("ls-files", "-z", "--others", "--exclude-standard").split(b"\0")
    # The solver decides what git ignores, and could pass off an edited dependency as a new file.
    installed = _installed(states)
    added = [path for path in added if not (path + b"/").startswith(installed)]
    in_fix = {os.fsencode(change.path) for change in states.fix_changes if change.new and not change.old}
    added += [path for path in in_fix if _is_plain_file(Path(TESTBED, os.fsdecode(path)))]
    # A name that ends in a slash is another repository.
    paths = b"".join(path + b"\0" for path in added if path and not path.endswith(b"/"))
    checkout.git("update-index", "--add", "--replace", "-z", "--stdin", stdin=paths)
    return checkout.git("write-tree").decode().strip()


def _installed(states: States) -> tuple[bytes, ...]:
    """The files and folders that the image has besides the starting state, each with a slash at its end."""
    listed = _index_of_start(states, UNTOUCHED).git("ls-files", "-z", "--others", "--directory", "--no-empty-directory")
    return tuple(path.rstrip(b"/") + b"/" for path in listed.split(b"\0") if path)


def _is_plain_file(path: Path) -> bool:
    return path.is_file() and path.resolve() == path


def _afresh(states: States, tree: str) -> Checkout:
    """The testbed as the image was built, with this tree. So no edit to a dependency or a cache takes part."""
    for path in Path(TESTBED).iterdir():
        if path.is_dir() and not path.is_symlink():
            remove_tree(path)
        else:
            path.unlink()
    subprocess.run(["cp", "-a", f"{UNTOUCHED}/.", TESTBED], check=True)
    checkout = _index_of_start(states)
    # Only files that differ get a new time, and are compiled again.
    checkout.git("update-index", "-q", "--refresh")
    checkout.git("read-tree", "--reset", "-u", tree)
    return checkout


def _index_of_start(states: States, folder: str = TESTBED) -> Checkout:
    checkout = Checkout(states.store, Path(folder), states.store.new_path("index"))
    checkout.git("read-tree", states.start)
    return checkout


def _end_descendants() -> None:
    while left := psutil.Process().children(recursive=True):
        for process in left:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        psutil.wait_procs(left, timeout=1)


def _say(text: str) -> None:
    if text:
        sys.stdout.buffer.write(printable(text).rstrip("\n").encode() + b"\n")
        sys.stdout.buffer.flush()
