"""What a result that made no task depends on. When it changes, the candidate is worth another try."""

from curation.models import Repository
from harness.environments.planning import RULES_VERSION
from harness.languages.registry import LANGUAGES
from harness.records import digest
from harness.sandbox.base import Sandbox
from harness.verify.trial import Terms


def conditions_of(repository: Repository, terms: Terms, sandbox: Sandbox, *more: str) -> str:
    toolchains = (language.available_toolchains() for language in LANGUAGES.values())
    limits = f"{terms.timeout:g} {terms.budget:g}"
    quarantine = sorted(terms.quarantine)
    return digest(RULES_VERSION, repository.override, limits, sandbox.name, *toolchains, *quarantine, *more)
