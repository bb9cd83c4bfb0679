"""One candidate against the contract, with one recipe."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

from harness.components import files_by_component, selects_files
from harness.environments.cache import Environment
from harness.environments.projects import touched_projects
from harness.errors import SetupError
from harness.languages.base import Role
from harness.records import Evidence, Reason, Recipe, Run, Setup, Side, Status, Verification
from harness.runners.base import file_of
from harness.states import States
from harness.verify import judge, scope
from harness.verify.excluded import quarantined, unfit_for_scoring
from harness.verify.unchanged import unchanged_tests
from harness.verify.wants import Wants
from harness.wording import count
from harness.workspace import Site, Workspace

_WHEN = {"base": "On the untouched base", "before": "Before the fix", "after": "With the fix"}


@dataclass(frozen=True)
class Terms:
    timeout: float = 300
    """Seconds for one test run."""
    budget: float = 120
    """A whole suite that takes longer gives way to the tests nearest the change."""
    quarantine: frozenset[str] = frozenset()
    flipped: frozenset[str] = frozenset()
    """Tests known to be flaky on this candidate. If one is steady now, that may be luck."""
    targets: tuple[str, ...] | None = None
    """The test files to run, whatever the budget. Empty is the whole suite, and None leaves the choice open."""
    at_least: frozenset[str] = frozenset()
    """Test files that any such choice must hold."""


@dataclass(frozen=True)
class Begun:
    """The first of the four runs, which the caller has made, and the built states that the others start from."""

    unfixed: Workspace
    fixed: Workspace
    first: Run
    targets: tuple[str, ...]


class _Decided(Exception):
    def __init__(self, reason: Reason, detail: str) -> None:
        self.reason, self.detail = reason, detail


class Trial:
    def __init__(
        self, site: Site, states: States, recipe: Recipe, terms: Terms, locks: Mapping[str, str] | None = None
    ) -> None:
        self.site, self.states, self.recipe, self.terms, self.locks = site, states, recipe, terms, locks or {}
        self.wants = Wants(states, recipe)
        self.environments: dict[str, Environment] = {}
        self.workspaces: list[Workspace] = []
        self.runs: list[Run] = []
        self.targets: tuple[str, ...] = ()
        self.evidence = Evidence()

    def hold(self, begun: Begun | None = None) -> Verification:
        reason: Reason | None = None
        failed_log = b""
        try:
            detail = self._examine(begun)
        except _Decided as decided:
            reason, detail = decided.reason, decided.detail
        except SetupError as error:
            reason, detail, failed_log = Reason.ENVIRONMENT, str(error), error.log
        built: list[Environment | Workspace] = [*self.environments.values(), *self.workspaces]
        locks = {name: environment.lock for name, environment in self.environments.items()}
        return Verification(
            reason=reason,
            detail=detail,
            evidence=replace(self.evidence, targets=self.targets, labels=self._labels()),
            setup=Setup(self.recipe, {**locks, **self.locks}),
            runs=tuple(self.runs),
            log=b"".join(each.log for each in built) + failed_log,
            build_cpu_seconds=sum(each.cpu_seconds for each in built),
        )

    def _examine(self, begun: Begun | None) -> str:
        states = self.states
        for component in self.recipe.components:
            lock = self.locks.get(component.name)
            tree = states.to_install(component)
            self.environments[component.name] = self.site.environments.get(component, states.store, tree, lock)
        if begun:
            self.workspaces.append(begun.unfixed)
            unfixed, early, self.targets = begun.unfixed, None, begun.targets
            before = [self._keep(begun.first)]
        else:
            unfixed = self._workspace(states.before)
            early = self._look_early(unfixed)
            before = [self._first_run(unfixed, early)]
        if early is None and states.changed_tests and self._selects_files:
            self._require_a_failure(before[0])
        fixed = begun.fixed if begun else self._workspace(states.after)
        after = [self._run(fixed, "after")]
        before[0] = self._completed(before[0], unfixed, after[0])
        self.wants.check_both_sides(before[0], after[0])
        sound_at_base = self._sound_at_base(before[0], after[0])

        self.evidence = judge.sort_tests(before, after, early=early, sound_at_base=sound_at_base)
        early_disagrees = early and any(before[0].status(test) != r.status for test, r in early.results.items())
        if self.evidence.fail_to_pass or self.evidence.broken or early_disagrees:
            # Side by side, so that the last candidate of a mining does not leave a core idle.
            with ThreadPoolExecutor(1) as other:
                again = other.submit(unfixed.run, "before", self.targets, self.terms.timeout)
                last = fixed.run("after", self.targets, self.terms.timeout)
            before.append(self._completed(self._keep(again.result()), unfixed, after[0]))
            after.append(self._keep(last))
            self.evidence = judge.sort_tests(
                before,
                after,
                early=early,
                sound_at_base=sound_at_base,
                excluded=unfit_for_scoring(states, fixed, after[0], self.terms.timeout),
                quarantined=quarantined(self.terms.quarantine, before, after),
            )
        self._distrust_luck()
        self._require_the_bug_to_load(before)
        if not self.evidence.fail_to_pass and not self.evidence.flaky:
            self.wants.check_new_failures(after[0])
        if rejection := judge.rejection(self.evidence):
            reason, detail = rejection
            unfixed_tests = [t for t in self.evidence.still_failing if file_of(t) in states.changed_tests]
            if reason is Reason.NO_FAIL_TO_PASS and unfixed_tests:
                detail += f" In the changed files, {judge.some(unfixed_tests)} failed on both sides."
            raise _Decided(reason, detail)
        failing, passing = len(self.evidence.fail_to_pass), len(self.evidence.pass_to_pass)
        return f"The fix turns {count(failing, 'test')} from failing to passing, and keeps {passing:,} passing."

    @property
    def _selects_files(self) -> bool:
        return selects_files(self.recipe.components)

    def _workspace(self, tree: str) -> Workspace:
        self.workspaces.append(Workspace(self.site, self.states.store, tree, self.recipe, self.environments))
        return self.workspaces[-1]

    def _run(self, workspace: Workspace, side: Side, targets: Sequence[str] | None = None) -> Run:
        return self._keep(workspace.run(side, self.targets if targets is None else targets, self.terms.timeout))

    def _keep(self, run: Run) -> Run:
        self.runs.append(run)
        if run.problem:
            raise _Decided(run.problem.reason, f"{_WHEN[run.side]}: {run.problem.detail}")
        return run

    def _completed(self, run: Run, unfixed: Workspace, after: Run) -> Run:
        """A build tool may stop at the failure that is expected before the fix. The files that it left are run too."""
        passing = {file_of(test) for test, result in after.results.items() if result.status is Status.PASSED}
        unseen = passing - set(map(file_of, run.results))
        left = sorted(path for path in unseen if path in unfixed.files and run.load_error(path) is None)
        if not (left and self._selects_files):
            return run
        rest = unfixed.run("before", left, self.terms.timeout)
        if rest.problem:
            self._keep(rest)
        whole = replace(
            run,
            results={**rest.results, **run.results},
            load_errors={**rest.load_errors, **run.load_errors},
            log=run.log + rest.log,
            seconds=run.seconds + rest.seconds,
            cpu_seconds=run.cpu_seconds + rest.cpu_seconds,
        )
        self.runs = [whole if each is run else each for each in self.runs]
        return whole

    def _look_early(self, unfixed: Workspace) -> Run | None:
        """Most commits that change tests add none that fails, and this short run shows it."""
        if not self.states.changed_tests or not self._selects_files or scope.changes_most_of_the_suite(self.states):
            return None
        run = self._keep(unfixed.run("before", self.states.changed_tests, self.terms.timeout, early=True))
        self._require_a_failure(run)
        return run

    def _require_a_failure(self, run: Run) -> None:
        statuses = [result.status for result in run.results.values()]
        # No result at all says nothing: the suite may reach these files only in their compiled form.
        if not statuses or run.load_errors or any(status.failing for status in statuses):
            return
        if Status.PASSED not in statuses:
            self.wants.check_skips(run)
        if Role.TEST_SUPPORT in self.states.test_roles.values():
            return  # A changed fixture can make a test fail in any file.
        skipped = [test for test, result in run.results.items() if result.status is Status.SKIPPED]
        detail = "No test in the changed test files fails before the fix."
        if skipped:
            why = run.results[skipped[0]].message.removeprefix("Skipped: ")[:200]
            detail += f" {count(len(skipped), 'test')} skipped ({why}); a recipe override may make them run."
        raise _Decided(Reason.NO_FAIL_TO_PASS, detail)

    def _distrust_luck(self) -> None:
        evidence, flipped = self.evidence, self.terms.flipped
        if lucky := tuple(sorted(flipped.intersection(evidence.fail_to_pass + evidence.pass_to_pass))):
            self.evidence = replace(
                evidence,
                fail_to_pass=tuple(test for test in evidence.fail_to_pass if test not in flipped),
                pass_to_pass=tuple(test for test in evidence.pass_to_pass if test not in flipped),
                flaky=evidence.flaky + lucky,
            )
            why = "changed result between like runs in an earlier try, so its steady results may be luck"
            raise _Decided(Reason.FLAKY, f"{judge.some(lucky)} {why}.")

    def _require_the_bug_to_load(self, before: Sequence[Run]) -> None:
        """New tests may name what only the fix brings. Where there are none, a load error is just broken code."""
        unloaded = [test for test in self.evidence.fail_to_pass if any(test not in run.results for run in before)]
        if unloaded and self.states.candidate.bug_patch and not self.states.candidate.test_patch:
            raise _Decided(Reason.UNSUPPORTED, f"With the bug, {judge.some(unloaded)} cannot be loaded or compiled.")

    def _first_run(self, unfixed: Workspace, early: Run | None) -> Run:
        """Also settles which tests all later runs use: the widest choice that fits the budget."""
        if not self._selects_files:
            return self._run(unfixed, "before")
        if self.terms.targets is not None:
            self.targets = self.terms.targets
            return self._run(unfixed, "before")
        budget = min(self.terms.budget, self.terms.timeout)
        present = (path for path in self.terms.at_least if path in unfixed.files)
        needed = [path for _, own in files_by_component(self.recipe, present, unfixed.files) for path in own]
        suite = tuple(component.name for component in self.recipe.components)
        # Once may be a busy machine, or a slow bug.
        if self.site.slow_suites[suite] < 2:
            run = unfixed.run("before", (), budget)
            if run.timed_out and not run.stalled:
                self.site.slow_suites[suite] += 1
            elif not run.timed_out and (run.problem or scope.covers(run, early, needed)):
                return self._keep(run)
        least = tuple(sorted({*self.states.changed_tests, *needed}))
        self.targets = tuple(sorted({*least, *scope.nearest_unchanged(self.states)}))
        if least and least != self.targets:
            run = unfixed.run("before", self.targets, budget)
            if not run.timed_out:
                return self._keep(run)
            self.targets = least
        return self._run(unfixed, "before")

    def _sound_at_base(self, before: Run, after: Run) -> set[str]:
        """Of the tests that cannot load before the fix, those that are unchanged and pass on the untouched base."""
        start = self.states.store.files(self.states.start)
        unloaded = {file_of(test) for test in after.results if before.load_error(test) is not None}
        unloaded.update(path for path in self.states.changed_tests if before.load_error(path) is not None)
        files = [path for path in unloaded if path in start]
        if not files:
            return set()
        base = self._run(self._workspace(self.states.start), "base", sorted(files))
        passing = (test for test, result in base.results.items() if result.status is Status.PASSED)
        return unchanged_tests(passing, start, self.states.store.files(self.states.before))

    def _labels(self) -> tuple[str, ...]:
        before = [run for run in self.runs if run.side == "before" and not run.early]
        applies = {
            "load_error_before_fix": any(t not in run.results for run in before for t in self.evidence.fail_to_pass),
            "nearest_tests": bool(self.targets),
            "part_of_repository": any(component.folder != "." for component in self.recipe.components),
            "unchecked_project": len(self.recipe.components) < len(touched_projects(self.states)),
            "undated_dependencies": any(not (each.resolved_at or each.pinned) for each in self.recipe.components),
            "exit_code_only": any(each.runner == "exit-code" for each in self.recipe.components),
            "model_made_recipe": any(each.by_model for each in self.recipe.components),
            "recipe_from_row": any(each.anonymous and not each.by_model for each in self.recipe.components),
            "quarantined_tests": not self.terms.quarantine.isdisjoint(self.evidence.set_aside),
        }
        return tuple(label for label, yes in applies.items() if yes)
