"""A real request to each outside service that is configured. Mining needs none of them."""

import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from pydantic import BaseModel

from curation import deployment
from curation.home import disk_of, open_home
from harness.errors import PatchmillError
from harness.github import host
from harness.llm.settings import check_prices, require_model

_SECONDS = 60


class _Sum(BaseModel):
    total: int


def configured() -> dict[str, Callable[[], str]]:
    """Each check describes its service, or raises PatchmillError."""
    checks = (
        ("Redis", deployment.is_team(), _redis),
        ("GitHub", host.is_configured(), _github),
        ("model", os.environ.get("PATCHMILL_MODEL"), _model),
        ("Docker", os.environ.get("DOCKER_HOST"), _docker),
    )
    return {name: check for name, wanted, check in checks if wanted}


def scratch_folder() -> Path:
    folder = disk_of(open_home()).scratch
    folder.mkdir(exist_ok=True)
    return folder


def _redis() -> str:
    from redis import Redis, RedisError

    try:
        with Redis.from_url(deployment.redis_url(), socket_timeout=5, socket_connect_timeout=5) as server:
            server.ping()
    except RedisError as error:
        raise PatchmillError(f"{str(error).rstrip('.')}. Check REDIS_URL, and that the server is running.") from error
    except ValueError:  # Its words can hold a part of the password.
        raise PatchmillError("REDIS_URL cannot be read. Percent-encode the special characters in it.") from None
    return "It answers."


def _github() -> str:
    from harness.github import client

    return client.check()


def _model() -> str:
    model = replace(require_model(), seconds=_SECONDS)
    check_prices()
    model.ask("Add the numbers.", "1 and 2", _Sum)
    return f"{model.name} answers in JSON" + ("" if model.prices else "; PATCHMILL_MODEL_PRICES is not set")


def _docker() -> str:
    from harness.sandbox import docker

    return docker.check(scratch_folder())
