import pytest

from tests.github_server import configured


@pytest.fixture
def github(monkeypatch):
    with configured(monkeypatch) as server:
        yield server
