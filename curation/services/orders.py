"""What `build` and `generate` tell the engine of a repository."""

from curation.models import Repository
from curation.services.builder import memory
from curation.services.flaky import excused
from harness.environments.overrides import Override
from harness.git.mirror import Commit
from harness.sandbox.base import Sandbox
from harness.sandbox.unconfined import Unconfined
from harness.stages.build import Order


def order_for(
    repository: Repository, url: str, commit: Commit, override: Override, timeout: float, sandbox: Sandbox
) -> Order:
    """A recipe that a model wrote is never run unconfined."""
    nearest = memory.nearest(repository, commit.date)
    remembered = (nearest,) if nearest and sandbox.name != Unconfined.name else ()
    return Order(repository.name, url, commit, override, timeout, remembered, excused.quarantined(repository))
