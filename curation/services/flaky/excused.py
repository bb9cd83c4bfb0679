"""Which tests a repository's candidates are verified without."""

from dataclasses import replace

from curation.models import Repository, Verification
from harness.environments.overrides import parse_override
from harness.records import Candidate, Reason
from harness.verify.trial import Terms


def by_override(repository: Repository) -> frozenset[str]:
    return frozenset(parse_override(repository.override).quarantine)


def by_curators(repository: Repository) -> frozenset[str]:
    return frozenset(repository.quarantines.values_list("test", flat=True))


def quarantined(repository: Repository) -> frozenset[str]:
    return by_override(repository) | by_curators(repository)


def for_candidate(terms: Terms, candidate: Candidate) -> Terms:
    """A quarantine must not become a way to try a flaky fail_to_pass test until it is lucky."""
    tries = Verification.objects.filter(code_hash=candidate.code_hash, reason=Reason.FLAKY) if terms.quarantine else ()
    return replace(terms, flipped=terms.quarantine & {test for each in tries for test in each.evidence.flaky})
