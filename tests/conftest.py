import gc
import os
import threading

import pytest
from hypothesis import settings

from harness.environments.cache import Environments
from harness.sandbox.base import SandboxError
from harness.sandbox.choose import choose_sandbox
from tests.lab import Lab
from tests.machine import missing
from tests.repos import Repo

settings.register_profile("quick", max_examples=60, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")
gc.set_threshold(50_000)  # As in the program.

# No test may reach the user's own engine, GitHub, hub or model.
for _name in ("GITHUB_TOKEN", "GITHUB_API_URL", "HF_TOKEN", "PATCHMILL_MODEL", "OPENAI_API_KEY", "OPENAI_BASE_URL"):
    os.environ.pop(_name, None)
os.environ["HF_HUB_OFFLINE"] = "1"
os.environ["DOCKER_HOST"] = f"unix://{os.path.dirname(__file__)}/no-engine.sock"


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if {"db", "transactional_db"} & {*item.fixturenames} or item.get_closest_marker("django_db"):
            item.add_marker("database")
        if {"repo", "native_sandbox"} & {*item.fixturenames}:
            item.add_marker("repository")


@pytest.fixture(scope="session")
def native_sandbox():
    try:
        return choose_sandbox("native")
    except SandboxError as error:
        missing(str(error))


@pytest.fixture(scope="session")
def shared_folder(tmp_path_factory):
    """One for all of pytest-xdist's workers, so that each toolchain and environment is made once."""
    own = tmp_path_factory.getbasetemp()
    folder = (own.parent if "PYTEST_XDIST_WORKER" in os.environ else own) / "shared"
    folder.mkdir(exist_ok=True)
    return folder


@pytest.fixture
def repo(tmp_path):
    return Repo(tmp_path / "shop")


@pytest.fixture
def lab(repo, tmp_path, shared_folder, native_sandbox):
    """The engine on `repo`. Environments are shared between tests, as they are between commits."""
    folders = (shared_folder / name for name in ("environments", "downloads", "toolchains"))
    return Lab(repo, tmp_path, Environments(*folders, native_sandbox, threading.Event()))
