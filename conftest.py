"""No test, and no program that one starts, may fall back to the machine's own Docker engine."""

import os

import pytest


@pytest.fixture(scope="session", autouse=True)
def no_docker_engine(tmp_path_factory):
    folder = tmp_path_factory.mktemp("docker")
    os.environ.update(DOCKER_HOST=f"unix://{folder}/none", DOCKER_CONFIG=str(folder))
