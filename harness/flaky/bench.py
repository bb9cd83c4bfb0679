"""Reruns one test of a built workspace under a setting."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from harness.components import targets_by_component
from harness.errors import PatchmillError
from harness.flaky import changes
from harness.flaky.changes import Change, export
from harness.flaky.offers import Offer, offers
from harness.flaky.records import Condition, Rerun, Setting
from harness.records import Component, Run, Status, printable
from harness.runners import cargo_test
from harness.runners.base import Execute, Execution, Report, file_of
from harness.runners.jvm import suite
from harness.runners.registry import RUNNERS
from harness.workspace import Workspace

_LOG_BYTES = 100_000
_SHARED_NAME = "Another test has the same name, and only their order tells them apart."


class Bench:
    """`targets` are the files that verification ran. Raises PatchmillError if no component has the test."""

    def __init__(self, workspace: Workspace, test: str, targets: Sequence[str], hash_seed: int) -> None:
        self.workspace, self.test, self.hash_seed = workspace, test, hash_seed
        self.component, self.file = _home_of(workspace, test)
        verified = targets_by_component(workspace.recipe, targets, workspace.files)
        self.targets = next((own for component, own in verified if component == self.component), self.file)
        self.offers = offers(self.component, test, workspace.files.get(file_of(test), b""))
        if not self.file and self.offers[Condition.ALONE].available:
            self.offers[Condition.ALONE] = Offer(False, "The test's id names no file.")
        self._by_name = changes.by_name(self.component, test, workspace.files)
        self._name_works = False
        self._name_is_shared = bool(re.search(r" #\d+$", test))
        self._order: list[str] = []
        """Of the JVM's tests in the latest run."""
        self._usual_order: list[str] = []

    def rerun(self, setting: Setting, seconds: float) -> Rerun:
        """Raises SandboxError and CancelledError."""
        condition = setting.condition
        if condition is Condition.ALONE:
            return self._alone(setting, seconds)
        if condition is Condition.ORDER:
            return self._shuffled(setting, seconds)
        change = Change()
        if condition is Condition.TIME_ZONE:
            change = Change(shell=export("TZ", setting.value))
        elif condition is Condition.CLOCK:
            change = changes.clock_at(self.component, setting.value)
        run = self._run(setting, change, self.targets, seconds)
        if condition is Condition.VERIFIED:
            self._usual_order = self._order
            self._name_is_shared |= f"{self.test} #2" in run.results
        return self._read(run)

    def _alone(self, setting: Setting, seconds: float) -> Rerun:
        if self._by_name:
            run = self._run(setting, self._by_name, self.file, seconds)
            found = self._read(run, must_start=True)
            if found.passed is not None or self._name_works:
                self._name_works = True
                self.offers[Condition.ALONE] = Offer(True, "The single test, picked by name.")
                return found
            self._by_name, seconds = None, max(1, seconds - run.seconds)
        return self._read(self._run(setting, Change(), self.file, seconds))

    def _shuffled(self, setting: Setting, seconds: float) -> Rerun:
        if self._name_is_shared:
            return Rerun(None, _SHARED_NAME)
        run = self._run(setting, changes.shuffled(self.component, setting.value), self.targets, seconds)
        # An older JUnit ignores the request without a word.
        if self._order and self._order == self._usual_order:
            return Rerun(None, "The order did not change. The JUnit may be too old, or the class may set its own.")
        return self._read(run, must_start=True)

    def _run(self, setting: Setting, change: Change, targets: Sequence[str], seconds: float) -> Run:
        shell = change.shell
        if Condition.CONTROL in self.offers and setting.condition is not Condition.VERIFIED:
            varied = setting.condition is Condition.HASH_SEED
            shell += export("PYTHONHASHSEED", setting.value if varied else self.hash_seed)
        component = replace(
            self.component,
            arguments=self.component.arguments + change.arguments,
            command=change.command or self.component.command,
        )

        def start(execute: Execute) -> Report:
            def changed(script: str, files: Mapping[str, bytes]) -> Execution:
                execution = execute(shell + script, {**files, **change.plugins})
                if component.runner in ("maven", "gradle"):
                    self._order = suite.order_of(execution.report)
                return execution

            tree = self.workspace.files
            if change.libtest_only or change.libtest_options:
                only, options = change.libtest_only, change.libtest_options
                return cargo_test.run(component, targets, tree, changed, early=False, only=only, options=options)
            return RUNNERS[component.runner].run(component, targets, tree, changed, early=False)

        return self.workspace.run_one(self.component, start, seconds)

    def _read(self, run: Run, *, must_start: bool = False) -> Rerun:
        """With `must_start` a failure to load is no result: an old runner may have refused our option."""
        log = printable(run.log[-_LOG_BYTES:].decode(errors="replace"))
        result = run.result(self.test)
        if (result.status is Status.PASSED or result.status.failing) and (self.test in run.results or not must_start):
            return Rerun(result.status is Status.PASSED, result.message, log)
        if run.problem:
            return Rerun(None, run.problem.detail, log)
        if result.status in (Status.SKIPPED, Status.XFAIL):
            # Only a pass is a pass, as in verification. But a runner also skips what our own filter missed.
            return Rerun(None if must_start else False, "The test was skipped, or expected to fail.", log)
        return Rerun(None, f"The runner did not report the test. {result.message[:200]}".strip(), log)


def _home_of(workspace: Workspace, test: str) -> tuple[Component, list[str]]:
    """The test's component, and its file as a target. Some runners' ids name no file."""
    recipe = workspace.recipe
    if file_of(test) in workspace.files:
        for found in targets_by_component(recipe, [file_of(test)], workspace.files):
            return found
    whole = [component for component in recipe.components if not RUNNERS[component.runner].SELECTS_FILES]
    if len(recipe.components) > 1 and len(whole) != 1:
        raise PatchmillError(f"Cannot tell which of the recipe's components has {test[:200]}.")
    return (whole or recipe.components)[0], []
