from contextlib import ExitStack

import pytest

from harness.environments.overrides import parse_override
from harness.environments.planning import plan
from harness.flaky.investigation import build
from harness.records import Setup
from harness.sources.history import candidate_from
from harness.states import States
from tests.lab import store_of
from tests.machine import require


@pytest.fixture
def built(lab):
    """The workspace of a kit's repaired project, with these files added."""
    with ExitStack() as stack:

        def build_kit(kit, files, override=""):
            for program in kit.programs:
                require(program)
            lab.repo.commit("Open the shop", kit.project | files, date=kit.date)
            lab.repo.commit("Count the first price", kit.fix, date=kit.date)
            store = stack.enter_context(store_of(lab.repo, lab.folder))
            states = States(store, candidate_from(store, store.mirror.commit("HEAD")))
            recipe = plan(states, parse_override(override or kit.override), lab.site.environments)[0]
            return build(lab.site, states, Setup(recipe), "after")

        yield build_kit
