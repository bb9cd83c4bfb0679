"""The agents' rounds on one commit. The verification contract decides each; no opinion of a model does."""

import difflib
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from harness.builder.evidence import log_of, wants_another_recipe
from harness.builder.records import Ending, Limits, Role, Round, Session, Spent, Turn, exceeded
from harness.builder.roles import Guidance, Team
from harness.environments.overrides import describe
from harness.errors import CancelledError, SetupError
from harness.git.locations import without_credentials
from harness.llm.answers import Answer
from harness.llm.client import Model, Reply
from harness.llm.errors import LateError, ModelError
from harness.records import Component, Recipe, Verification, printable
from harness.states import States
from harness.verify.contract import verify
from harness.verify.trial import Terms
from harness.workspace import Site

_MOST_FAILURES_IN_A_ROW = 3
_LONGEST_REPLY = 20_000


class _Ended(Exception):
    def __init__(self, ending: Ending, detail: str) -> None:
        self.ending, self.detail = ending, detail


class _Until(threading.Event):
    """Set when the caller's event is, or when the time is up."""

    def __init__(self, caller: threading.Event, seconds: float) -> None:
        super().__init__()
        self.caller, self.deadline = caller, time.monotonic() + seconds

    def is_set(self) -> bool:
        return self.caller.is_set() or time.monotonic() >= self.deadline

    def wait(self, timeout: float | None = None) -> bool:
        return self.caller.wait(timeout) or self.is_set()


@dataclass
class Rounds:
    site: Site
    states: States
    terms: Terms
    model: Model
    limits: Limits
    earlier: Spent
    """On the repository's other commits."""
    session: Session
    last: Verification | None = None
    _started: float = field(default_factory=time.monotonic)
    _failures: int = 0

    def hold(
        self, start: Recipe, component: Component, failure: Verification | None, reference: Recipe | None
    ) -> Verification | None:
        """The tests' verdict, or None if no recipe let them give one. Raises SandboxError and CancelledError."""
        known = f"{failure.detail}\n{log_of(failure)[-4000:]}" if failure else ""
        tree = self.states.store.files(self.states.before)
        team = Team(self._ask, tree, component, self.states.changed_tests, known, reference)
        self.session.component = component.name
        ending: Ending = "stopped"
        detail = "It was stopped."
        try:
            found = self._work(team, start, {describe(start)} if failure else set())
            ending, detail = "rejected" if found.reason else "verified", found.detail
            return found
        except _Ended as ended:
            ending, detail = ended.ending, ended.detail
            return None
        finally:
            self._spend(Spent())
            self.session.detail, self.session.ending = printable(detail), ending

    def _work(self, team: Team, start: Recipe, tried: set[str]) -> Verification:
        everyone: list[Callable[[], None]] = [
            lambda: team.explore(""),
            lambda: team.write_environment(""),
            lambda: team.write_tests(""),
        ]
        turns, previous = everyone, describe(start)
        while True:
            self._check(starting_round=True)
            self.session.rounds.append(now := Round(len(self.session.rounds) + 1))
            self._spend(Spent(rounds=1))
            for turn in turns:
                turn()
            try:
                recipe = team.amendment.apply(start, team.component.name)
            except SetupError as refusal:
                now.outcome, now.detail = "refused", str(refusal)
            else:
                written = describe(recipe)
                now.recipe_diff, previous = _difference(previous, written), written
                self.session.amendment, self.session.recipe = team.amendment.model_dump(), recipe
                if written in tried:
                    now.outcome, now.detail = "unchanged", "This recipe has already failed, so it was not run."
                    now.log = log_of(self.last) if self.last else ""
                elif found := self._try(recipe, now):
                    return found
                tried.add(written)
            # No guidance is worth paying for if no round could follow it.
            self._check(starting_round=True)
            guidance = team.analyse(now) or Guidance(cause="", environment_manager=now.detail, test_manager=now.detail)
            if not (turns := team.who_must_act(guidance)):
                raise _Ended("gave_up", f"The analyst saw no way on: {guidance.cause[:500]}")

    def _try(self, recipe: Recipe, now: Round) -> Verification | None:
        site = replace(self.site, environments=replace(self.site.environments, stop=self._until()))
        try:
            self.last = found = verify(site, self.states, [recipe], self.terms)
        except CancelledError:
            now.outcome, now.detail = "stopped", "It was stopped before the tests decided."
            self._check()
            raise
        now.outcome, now.detail, now.log = found.outcome.value, printable(found.detail), log_of(found)
        return None if wants_another_recipe(found, self.states) else found

    def _ask(self, role: Role, instructions: str, prompt: str, shape: type[Answer]) -> Answer | None:
        self._check()
        prompt = without_credentials(prompt)
        self.session.rounds[-1].turns.append(turn := Turn(role, printable(prompt)))

        def heard(reply: Reply) -> None:
            turn.replies.append(printable(reply.text[:_LONGEST_REPLY]))
            self._spend(Spent.on(reply))

        try:
            answer = self.model.ask(instructions, prompt, shape, heard)
        except ModelError as error:
            turn.error = str(error)
            # A question that timed out may still be billed.
            self._spend(Spent(unpriced=int(isinstance(error, LateError))))
            self._failures += 1
            if self._failures >= _MOST_FAILURES_IN_A_ROW:
                raise _Ended("model_failed", str(error)) from error
            return None
        self._failures = 0
        return answer

    def _spend(self, more: Spent) -> None:
        spent = Spent.total([self.session.spent, more])
        self.session.spent = replace(spent, seconds=time.monotonic() - self._started)

    def _until(self) -> _Until:
        allowed = min(self.limits.minutes * 60, self.limits.total_minutes * 60 - self.earlier.seconds)
        return _Until(self.site.stop, allowed - (time.monotonic() - self._started))

    def _check(self, *, starting_round: bool = False) -> None:
        if self.site.stop.is_set():
            raise CancelledError
        self._spend(Spent())
        own = self.session.spent
        if limit := exceeded(self.limits, own, Spent.total([self.earlier, own]), starting_round=starting_round):
            raise _Ended("limit", f"They reached {limit}.")


def _difference(old: str, new: str) -> str:
    lines = difflib.unified_diff(old.splitlines(), new.splitlines(), lineterm="", n=2)
    return "\n".join(list(lines)[2:])
