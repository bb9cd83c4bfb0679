"""Scores variants of one gold patch by the grader's own steps, and stops as soon as one has failed."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Literal

from harness.components import selects_files
from harness.errors import PatchError, PatchmillError, SetupError
from harness.git.store import Store
from harness.grade.grader import judge_run
from harness.grade.restore import with_tests_restored
from harness.locking import remove_tree
from harness.patience import run_patiently
from harness.records import Gold, Reason, Run, Status, Verdict
from harness.runners.base import file_of
from harness.states import States
from harness.workspace import Site, Workspace

Outcome = Literal["caught", "survived", "unbuilt"]
_SHORT_ON_THE_JVM = 15


class StrengthError(PatchmillError):
    """The gold patch does not resolve its task here, so a wrong patch that fails would prove nothing."""


class Bench:
    """Raises StrengthError unless the gold patch resolves the task."""

    def __init__(self, site: Site, store: Store, gold: Gold, timeout: float) -> None:
        self.site, self.gold, self.timeout = site, gold, timeout
        evidence, recipe = gold.evidence, gold.setup.recipe
        if not evidence.fail_to_pass:
            raise StrengthError("The task has no fail_to_pass test, so nothing could show a fix. Verify it again.")
        try:
            self.states = States(store, gold.candidate)
            self.fixed = store.apply(self.states.start, gold.candidate.gold_patch)
            self.environments = {
                each.name: site.environments.get(each, store, self.states.to_install(each), gold.setup.locks[each.name])
                for each in recipe.components
            }
            self.tested, _ = with_tests_restored(self.states, self.fixed, recipe)
            workspace = Workspace(site, store, self.tested, recipe, self.environments)
        except PatchError as error:
            raise StrengthError(f"The task's own patches do not apply ({error}). Check the repository.") from None
        except SetupError as error:
            raise StrengthError(f"The task could not be built with its gold patch. {error}") from None
        self._usual = run = _served(partial(workspace.run, "candidate", evidence.targets), timeout)
        if (grade := judge_run(run, evidence)).verdict is not Verdict.RESOLVED:
            raise StrengthError(f"The gold patch does not resolve the task here: {grade.detail} Verify it again.")
        self._listed = evidence.fail_to_pass + evidence.pass_to_pass
        selects = selects_files(recipe.components)
        first = sorted(set(map(file_of, set(evidence.fail_to_pass) - set(evidence.dragged_down))))
        is_mostly_start = run.seconds < _SHORT_ON_THE_JVM and any(each.language == "java" for each in recipe.components)
        is_quicker = selects and not is_mostly_start and all(each in workspace.files for each in first)
        # A test that needs an earlier file would fail alone with any patch, and so seem to catch them all.
        self._first = first if is_quicker and not self._failure(self._run(workspace, first, early=True)) else []
        remove_tree(workspace.folder)

    def tree_with(self, path: str, content: bytes) -> str:
        """The gold patch's result, with this file in place of its own."""
        store = self.states.store
        is_unwritten = not content and path not in store.files(self.states.start)
        mode = store.files(self.fixed).entries[path].mode
        return store.edit(self.fixed, {path: None if is_unwritten else store.write(content, mode)})

    def outcome(self, tree: str) -> Outcome:
        recipe = self.gold.setup.recipe
        tested, _ = with_tests_restored(self.states, tree, recipe)
        try:
            workspace = Workspace(self.site, self.states.store, tested, recipe, self.environments)
        except SetupError:
            return "unbuilt"
        try:
            if self._first and (failure := self._failure(self._run(workspace, self._first, early=True))):
                return failure
            run = self._run(workspace, self.gold.evidence.targets)
        finally:
            remove_tree(workspace.folder)
        if judge_run(run, self.gold.evidence).verdict is Verdict.RESOLVED:
            return "survived"
        could_not_run = run.problem and run.problem.reason is Reason.ENVIRONMENT
        return self._failure(run) or ("unbuilt" if could_not_run else "caught")

    def _failure(self, run: Run) -> Outcome | None:
        """A test that is merely missing shows nothing, as the run may have stopped at one that is in neither list."""
        if any(test in run.results and run.status(test).failing for test in self._listed):
            return "caught"
        if any(run.status(test) is Status.ERROR for test in self._listed):
            return "unbuilt"
        return "caught" if run.timed_out else None

    def _run(self, workspace: Workspace, targets: Sequence[str], early: bool = False) -> Run:
        run = partial(workspace.run, "candidate", targets, early=early)
        return run_patiently(partial(_served, run), self._usual, self.timeout)


def _served(run: Callable[[float], Run], seconds: float) -> Run:
    """A server may miss its start on a busy machine."""
    first = run(seconds)
    return run(seconds) if first.problem and first.problem.reason is Reason.ENVIRONMENT else first
