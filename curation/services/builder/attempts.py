"""The order of attempts within one mining: remembered recipes, the rules, and then the agents."""

import threading
import time
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass, replace
from datetime import datetime

from django.utils import timezone

from curation.models import BuilderSession, Repository
from curation.models.packing import pack
from curation.services.builder import memory, settings
from curation.services.options import MineOptions
from harness import serialise
from harness.builder.evidence import wants_another_recipe
from harness.builder.records import Session, Spent, exceeded
from harness.builder.rounds import Rounds
from harness.builder.start import starting_point
from harness.environments.overrides import Override
from harness.environments.planning import plan
from harness.errors import PatchmillError, SetupError
from harness.llm.client import Model
from harness.llm.settings import check_prices, configured_model
from harness.records import Reason, Recipe, Verification
from harness.sandbox.unconfined import Unconfined
from harness.states import States
from harness.verify.contract import verify
from harness.verify.trial import Terms
from harness.workspace import Site

_MOST_MODEL_FAILURES = 2
"""Sessions in a row, after which a mining stops asking."""


@dataclass(frozen=True)
class Plan:
    recipes: list[Recipe]
    """The rules' guesses. Empty if they made none, and `refusal` says why."""
    refusal: str = ""
    reference: Recipe | None = None


@dataclass
class _Live:
    sha: str
    date: datetime
    session: Session
    row: int | None = None
    stored: tuple[object, ...] = ()


class Builder:
    """`verify` is for the pool's threads, and never touches the database. The rest is for the caller's."""

    def __init__(self, repository: Repository, options: MineOptions, override: Override, site: Site) -> None:
        self.repository, self.options, self.override, self.site = repository, options, override, site
        self._sandboxed = site.sandbox.name != Unconfined.name
        self.model = self._model()
        self.memory = memory.remembered(repository) if self._sandboxed else []
        self._consent_read_at = time.monotonic()
        self.limits = settings.settings_of(repository)
        self.earlier = settings.spent_on(repository)
        self._sessions: list[_Live] = []
        # One commit at a time, so that the next can use what this one found.
        self._turn = threading.Lock()
        # Only one job mines a repository at a time, so a session that is running now was cut off by a kill.
        repository.builder_sessions.filter(ending="running").update(ending="stopped", detail="It was stopped.")

    def _model(self) -> Model | None:
        choice, sandboxed = self.options.builder, self._sandboxed
        if choice == "always" and not sandboxed:
            raise PatchmillError("A model's steps are run only in a sandbox. Run without `--sandbox none`.")
        wanted = choice == "auto" and sandboxed and self.repository.may_go_to_model and configured_model()
        if not (wanted or choice == "always"):
            return None
        check_prices()
        return settings.model_for(self.repository)

    @property
    def conditions(self) -> tuple[str, ...]:
        """What makes a commit that did not verify worth another try."""
        return (self.model.name, self.options.builder, self.limits.model_dump_json()) if self.model else ()

    def plan(self, states: States) -> Plan:
        reference = memory.nearest_verified(self.repository, _date(states)) if self.model else None
        try:
            return Plan(plan(states, self.override, self.site.environments, self.options.paths), "", reference)
        except SetupError as error:
            if not (self.model or self.memory):
                raise
            return Plan([], str(error), reference)

    def verify(self, states: States, planned: Plan, terms: Terms) -> Verification:
        tried: list[Recipe] = []
        failure = None
        if self.options.builder != "always":
            failure = self._without_a_model(states, planned, terms, tried)
            if not (self.model and wants_another_recipe(failure, states)):
                return failure
        with self._turn:
            if failure and (found := self._from_memory(states, planned, terms, tried)):
                return found
            return self._by_agents(states, planned, terms, failure)

    def _without_a_model(self, states: States, planned: Plan, terms: Terms, tried: list[Recipe]) -> Verification:
        """Memory comes first, unless there is an override or it could narrow a suite that the rules would run whole."""
        first = not self.repository.override and all(each.amendment.keeps_the_suite for each in self.memory)
        recalled = self._from_memory(states, planned, terms, tried) if first else None
        # An amendment that does not suit this commit must not cost the task. Flakiness is never appealed.
        if recalled and recalled.reason not in (Reason.NO_FAIL_TO_PASS, Reason.TIMEOUT):
            return recalled
        found = Verification(Reason.ENVIRONMENT, planned.refusal)
        found = verify(self.site, states, planned.recipes, terms) if planned.recipes else found
        if self.memory and wants_another_recipe(found, states):
            return recalled or self._from_memory(states, planned, terms, tried) or found
        return found

    def _from_memory(self, states: States, planned: Plan, terms: Terms, tried: list[Recipe]) -> Verification | None:
        if not self.memory:
            return None
        start, component = starting_point(states, planned.recipes, self.options.paths)
        nearest = memory.closest([each for each in self.memory if each.component == component.name], _date(states))
        with suppress(SetupError):
            if nearest and (recipe := nearest.amendment.apply(start, component.name)) not in [start, *tried]:
                tried.append(recipe)
                found = verify(self.site, states, [recipe], terms)
                return None if wants_another_recipe(found, states) else found
        return None

    def _by_agents(self, states: States, planned: Plan, terms: Terms, failure: Verification | None) -> Verification:
        assert self.model is not None
        earlier = Spent.total([self.earlier, *(live.session.spent for live in self._sessions)])
        last = failure or Verification(Reason.ENVIRONMENT, planned.refusal)
        if why := self._why_not(earlier):
            return replace(last, detail=f"{last.detail} The agents were not asked: {why}".strip())
        session = Session(self.model.name)
        self._sessions.append(_Live(states.candidate.commit, _date(states), session))
        rounds = Rounds(self.site, states, terms, self.model, self.limits, earlier, session)
        found = rounds.hold(*starting_point(states, planned.recipes, self.options.paths), failure, planned.reference)
        if session.ending == "verified":
            self.memory.append(memory.Remembered.of(_date(states), session))
        last = failure or rounds.last or last
        return found or replace(last, detail=f"{last.detail} The agents did not build it. {session.detail}".strip())

    def _why_not(self, spent: Spent) -> str:
        if not self.repository.may_go_to_model:
            return "the repository is no longer to be sent to a model."
        if limit := exceeded(self.limits, Spent(), spent, starting_round=True):
            return f"they have reached {limit}. Raise it with `patchmill builder`."
        latest = [live.session for live in self._sessions[-_MOST_MODEL_FAILURES:]]
        if [session.ending for session in latest] == ["model_failed"] * _MOST_MODEL_FAILURES:
            return f"the model keeps failing. {latest[-1].detail}"
        return ""

    def store(self) -> None:
        """Called while the agents work too, so that pages show them and a kill loses no record of money."""
        for live in list(self._sessions):
            session = live.session
            if (state := (session.ending, session.spent)) == live.stored:
                continue
            fields = {
                "ending": state[0],
                "detail": session.detail,
                "figures": serialise.dump(state[1]),
                "packed_record": pack(serialise.dump(deepcopy(session))),
            }
            fixed = {"repository": self.repository, "sha": live.sha, "committed_at": live.date}
            row, _ = BuilderSession.objects.update_or_create(
                pk=live.row, defaults=fields, create_defaults={**fields, **fixed, "model": session.model[:200]}
            )
            live.row, live.stored = row.pk, state
        if self.model and time.monotonic() > self._consent_read_at + 1:
            self.repository.refresh_from_db(fields=["private", "model_allowed"])
            self._consent_read_at = time.monotonic()


def _date(states: States) -> datetime:
    return states.candidate.date or timezone.now()
