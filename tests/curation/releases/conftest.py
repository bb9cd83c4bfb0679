import pytest

from tests.curation.releases.shop import Shop


@pytest.fixture(scope="session")
def shared_shop(tmp_path_factory):
    return Shop(tmp_path_factory.mktemp("releases") / "shop")


@pytest.fixture
def shop(db, shared_shop):
    return shared_shop
