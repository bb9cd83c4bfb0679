"""Runs of one task's tests with canaries, which count against a patch only where they work with the gold patch."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from harness import serialise
from harness.environments.cache import Environment
from harness.errors import PatchError, SetupError
from harness.grade.canaries.planting import Placed, canaries_of, misreported, planted
from harness.grade.canaries.proof import Proof
from harness.grade.restore import with_tests_restored
from harness.grade.verdicts import disbelieved, judge_run
from harness.locking import locked, remove_tree
from harness.records import Evidence, Gold, Grade, Reason, Run, Status, Verdict, digest
from harness.states import States
from harness.workspace import Site, Workspace

_NOTE = b"patchmill added the tests with `patchmill` and 12 hex digits in their names. Some of them must fail.\n"


@dataclass(frozen=True)
class _Attempt:
    run: Run
    built: bool = True


class Attempts:
    """Trees have the task's tests put back. Its methods raise GitError if one cannot be written."""

    def __init__(
        self,
        site: Site,
        gold: Gold,
        states: States,
        environments: Mapping[str, Environment],
        timeout: float,
        rules: str,
    ) -> None:
        self.site, self.gold, self.states, self.environments, self.timeout = site, gold, states, environments, timeout
        self.canaries = canaries_of(gold, states)
        task = json.dumps([serialise.dump(gold.setup), serialise.dump(gold.evidence)], sort_keys=True)
        # Canaries that take the tests over a short limit may work under a longer one.
        key = digest(rules, gold.candidate.code_hash, task, str(float(timeout)))
        self.proof = Proof(next(iter(environments.values())).folder / "canaries" / key)

    def without_canaries(self, tree: str) -> Grade:
        return self._judge(self._attempt(tree, []), [])

    def of_gold(self, tree: str) -> Grade:
        if self.canaries:
            with locked(self.proof.lock, self.site.stop):
                if self.proof.read() is None:
                    return self._prove(tree)
        return self.of_patch(tree)

    def of_patch(self, tree: str, control: Callable[[], Grade] | None = None) -> Grade:
        """One run, unless it does not resolve and the canaries have yet to be cleared of that."""
        proven = self._proven()
        if proven == []:
            return self.without_canaries(tree)
        # Also those that do not work, since that is how the others were proven.
        attempt = self._attempt(tree, self.canaries)
        grade = self._judge(attempt, proven or self.canaries)
        if grade.verdict is Verdict.RESOLVED or proven:
            return grade
        if not control or control().verdict is Verdict.RESOLVED:
            self._consult_gold()
        if (proven := self._proven()) is None:
            return grade  # The gold patch fails here too, as the caller's control shows.
        return self._judge(attempt, proven) if proven else self.without_canaries(tree)

    def _proven(self) -> list[Placed] | None:
        names = self.proof.read() if self.canaries else set()
        return None if names is None else [each for each in self.canaries if each.canary.name in names]

    def _consult_gold(self) -> None:
        states = self.states
        with locked(self.proof.lock, self.site.stop), suppress(PatchError):
            if self.proof.read() is None:
                fixed = states.store.apply(states.start, self.gold.candidate.gold_patch)
                tree, _ = with_tests_restored(states, fixed, self.gold.setup.recipe)
                self._prove(tree)

    def _prove(self, tree: str) -> Grade:
        """Grades the gold patch, and notes which canaries work with it. No other patch has a say in that."""
        grade, working = self._try_canaries(tree)
        if grade.verdict is not Verdict.RESOLVED:
            bare = self.without_canaries(tree)
            if bare.verdict is not Verdict.RESOLVED:
                return bare
            # One bad run on a busy machine must not cost the task its canaries for good.
            grade, working = self._try_canaries(tree)
            if grade.verdict is not Verdict.RESOLVED:
                grade, working = bare, []
        self.proof.write(each.canary.name for each in working)
        return grade

    def _try_canaries(self, tree: str) -> tuple[Grade, list[Placed]]:
        attempt = self._attempt(tree, self.canaries)
        faults = misreported(attempt.run, self.canaries)
        working = [each for each in self.canaries if each.canary.name not in faults]
        return self._judge(attempt, working), working

    def _attempt(self, tree: str, canaries: Sequence[Placed]) -> _Attempt:
        store, targets = self.states.store, self.gold.evidence.targets
        try:
            workspace = Workspace(
                self.site, store, planted(store, tree, canaries), self.gold.setup.recipe, self.environments
            )
        except SetupError as error:
            return _Attempt(Run("candidate", load_errors={"": str(error)}, log=error.log), built=False)
        run = workspace.run("candidate", targets, self.timeout)
        # A server may miss its start on a busy machine. Twice is the patch's doing, if the gold control passes.
        if run.problem and run.problem.reason is Reason.ENVIRONMENT:
            run = workspace.run("candidate", targets, self.timeout)
        remove_tree(workspace.folder)
        return _Attempt(replace(run, log=_NOTE * bool(canaries) + run.log))

    def _judge(self, attempt: _Attempt, canaries: Sequence[Placed]) -> Grade:
        run, evidence = attempt.run, self.gold.evidence
        grade = judge_run(run, evidence)
        if not attempt.built:
            return replace(grade, detail="The project does not build with the patch.")
        if faults := list(misreported(run, _telling(canaries, run, evidence)).values()):
            return disbelieved(run, evidence, f"The results look forged: {faults[0]}.")
        if grade.verdict is Verdict.RESOLVED and not canaries:
            return replace(grade, detail=f"{grade.detail} No canary could check this run for forged results.")
        return grade


def _telling(canaries: Sequence[Placed], run: Run, evidence: Evidence) -> Sequence[Placed]:
    """A patch that is merely wrong can keep canaries from running, but then it does the same to listed tests."""

    def passed(tests: Iterable[str]) -> bool:
        return all(run.status(test) is Status.PASSED for test in tests)

    if not run.timed_out and passed(evidence.fail_to_pass + evidence.pass_to_pass):
        return canaries
    return [
        each for each in canaries if not each.canary.must_pass and not run.problem and passed(evidence.fail_to_pass)
    ]
