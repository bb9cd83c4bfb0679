import os

import pytest

from harness.sandbox.choose import choose_sandbox
from tests.docker_engine import StandInEngine


@pytest.fixture
def engine(native_sandbox, monkeypatch):
    stand_in = StandInEngine(native_sandbox)
    monkeypatch.setenv("DOCKER_HOST", stand_in.host)
    monkeypatch.setenv("DOCKER_CONFIG", str(stand_in.folder))
    yield stand_in
    stand_in.close()


@pytest.fixture
def scratch(tmp_path_factory):
    return tmp_path_factory.mktemp("scratch")


@pytest.fixture
def docker_sandbox(engine, scratch):
    return choose_sandbox("docker", scratch)


@pytest.fixture
def real_docker_sandbox(monkeypatch, scratch):
    if not (host := os.environ.get("PATCHMILL_TEST_DOCKER_HOST")):
        pytest.skip("needs a Docker engine, named by PATCHMILL_TEST_DOCKER_HOST")
    monkeypatch.setenv("DOCKER_HOST", host)
    return choose_sandbox("docker", scratch)
