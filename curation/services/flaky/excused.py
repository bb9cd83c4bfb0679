"""Which tests a repository's candidates are verified without."""

from curation.models import Repository
from harness.environments.overrides import parse_override


def by_override(repository: Repository) -> frozenset[str]:
    return frozenset(parse_override(repository.override).quarantine)


def by_curators(repository: Repository) -> frozenset[str]:
    return frozenset(repository.quarantines.values_list("test", flat=True))


def quarantined(repository: Repository) -> frozenset[str]:
    return by_override(repository) | by_curators(repository)
