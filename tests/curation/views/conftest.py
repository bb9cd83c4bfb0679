import pytest

from tests.curation.views import seeds


@pytest.fixture
def repository(db):
    return seeds.repository()


@pytest.fixture
def admin(db):
    return seeds.browser_of("admin")


@pytest.fixture
def reviewer(db):
    return seeds.browser_of("reviewer")
