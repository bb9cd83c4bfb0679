"""Which tests a repository's candidates are verified without."""

from collections.abc import Sequence
from dataclasses import replace

from curation.models import Repository, Verification
from harness.environments.overrides import parse_override
from harness.records import Candidate, Reason, Recipe
from harness.runners.base import file_of
from harness.verify.trial import Terms


def by_override(repository: Repository) -> frozenset[str]:
    return frozenset(parse_override(repository.override).quarantine)


def by_curators(repository: Repository) -> frozenset[str]:
    return frozenset(repository.quarantines.values_list("test", flat=True))


def quarantined(repository: Repository) -> frozenset[str]:
    return by_override(repository) | by_curators(repository)


def for_candidate(terms: Terms, candidate: Candidate, recipes: Sequence[Recipe]) -> Terms:
    """A rejected candidate must not be tried until a broken test is left out for time, or a flaky one is lucky.

    Only another recipe can have cured a flaky one.
    """
    flipped: set[str] = set()
    blamed: set[str] = set()
    rejections = Verification.objects.filter(
        code_hash=candidate.code_hash, reason__in=(Reason.FLAKY, Reason.BREAKS_TESTS)
    )
    for earlier in rejections:
        recipe = earlier.environment.setup.recipe if earlier.environment else None
        # A model's recipe is not known in advance, and may come again.
        same = recipe is not None and (recipe in recipes or any(each.by_model for each in recipe.components))
        flipped.update(test for test in earlier.evidence.flaky if same or test in terms.quarantine)
        blamed.update(earlier.evidence.flaky, earlier.evidence.broken)
    return replace(terms, flipped=frozenset(flipped), at_least=frozenset(map(file_of, blamed - terms.quarantine)))
