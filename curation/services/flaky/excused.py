"""Which tests a repository's candidates are verified without."""

from collections.abc import Sequence
from dataclasses import replace

from curation.models import Repository, Verification
from harness.environments.overrides import parse_override
from harness.records import Candidate, Reason, Recipe
from harness.verify.trial import Terms


def by_override(repository: Repository) -> frozenset[str]:
    return frozenset(parse_override(repository.override).quarantine)


def by_curators(repository: Repository) -> frozenset[str]:
    return frozenset(repository.quarantines.values_list("test", flat=True))


def quarantined(repository: Repository) -> frozenset[str]:
    return by_override(repository) | by_curators(repository)


def for_candidate(terms: Terms, candidate: Candidate, recipes: Sequence[Recipe]) -> Terms:
    """A flaky fail_to_pass test must not be tried until it is lucky. Only another recipe can have cured it."""
    flipped: set[str] = set()
    for earlier in Verification.objects.filter(code_hash=candidate.code_hash, reason=Reason.FLAKY):
        recipe = earlier.environment.setup.recipe if earlier.environment else None
        # A model's recipe is not known in advance, and may come again.
        same = recipe is not None and (recipe in recipes or any(each.by_model for each in recipe.components))
        flipped.update(test for test in earlier.evidence.flaky if same or test in terms.quarantine)
    return replace(terms, flipped=frozenset(flipped))
