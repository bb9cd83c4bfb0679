import pytest

from curation.services.mining import mine
from curation.services.options import MineOptions
from curation.services.progress import Progress
from curation.services.repositories import add_repository
from tests.curation.services.stock import Stock


@pytest.fixture
def mined(db, repo, native_sandbox):
    """Mines `repo` with the given options, and returns the results by commit."""

    def run(**options):
        results = mine(add_repository(str(repo.path)), MineOptions(**options), Progress())
        return {result.commit: result for result in results}

    return run


@pytest.fixture
def stock(db, repo):
    return Stock(repo)
