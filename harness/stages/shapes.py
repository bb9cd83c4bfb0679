"""FeatureBench's records for environments and failures, and its runner's response."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from harness.records import printable
from harness.stages.scripts import Scripts

ENVIRONMENTS = "environments.jsonl"
FAILURES = "failures.jsonl"
_LONGEST_ERROR = 50_000

Disposition = Literal["failed", "rejected", "interrupted"]
_ERROR_TYPES = {"failed": "BuildFailed", "rejected": "RepositoryRejected", "interrupted": "Interrupted"}


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)


class Point(_Strict):
    id: str
    path: str


class Result(_Strict):
    id: str
    outcome: Literal["passed", "failed", "skipped", "error"]
    message: str


class Response(_Strict):
    action: Literal["collect", "run"]
    exit_code: int
    collected: list[Point]
    results: list[Result]
    errors: list[str]
    output: str


class _Runtime(BaseModel):
    model_config = ConfigDict(extra="allow")

    activation: str
    runner: str


class Environment(BaseModel):
    """A line of environments.jsonl, whoever wrote it."""

    environment_id: str = Field(min_length=1)
    repository: str = Field(pattern=r"^[^\x00-\x1f]+$")
    commit: str = Field(pattern=r"^[0-9a-f]{40}$")
    language: str
    gpu_requirement: str
    image: str = Field(min_length=1)
    dockerfile: str
    runtime: _Runtime
    verified_test_points: list[Point]


@dataclass
class Failure(Exception):
    """`rejected` says that the repository is unsuitable, and `failed` that something broke."""

    disposition: Disposition
    phase: str
    category: str
    error: str
    attempts: int = 0

    def record(self, repository: str, **known: object) -> dict[str, Any]:
        return {
            "repository": repository,
            **{name: value for name, value in known.items() if value},
            "disposition": self.disposition,
            "category": self.category,
            "failed_phase": self.phase,
            "attempts": self.attempts,
            "error_type": _ERROR_TYPES[self.disposition],
            **error_fields(self.error),
        }


def error_fields(error: str) -> dict[str, str]:
    return {"error": printable(error)[-_LONGEST_ERROR:], "failed_at": f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}"}


def environment_id(url: str, commit: str) -> str:
    return hashlib.sha256(f"{url}@{commit}".encode()).hexdigest()[:24]


def runtime_record(scripts: Scripts, timeout: float) -> dict[str, Any]:
    """The limits are FeatureBench's usual ones, or more if validation was allowed more."""
    return {
        "workdir": "/testbed",
        "activation": scripts.activation,
        "runner": scripts.runner,
        "limits": {"collect_timeout_seconds": max(600, timeout), "baseline_total_timeout_seconds": max(1800, timeout)},
        "resources": {"network": "none", "memory": "4g"},
    }


def environment_record(
    url: str,
    commit: str,
    language: str,
    image: str,
    dockerfile: str,
    runtime: Mapping[str, Any],
    points: Mapping[str, str],
) -> dict[str, Any]:
    return {
        "environment_id": environment_id(url, commit),
        "repository": url,
        "commit": commit,
        "language": language,
        "gpu_requirement": "none",
        "image": image,
        "dockerfile": dockerfile,
        "runtime": runtime,
        "verified_test_points": [{"id": point, "path": path} for point, path in sorted(points.items())],
    }
