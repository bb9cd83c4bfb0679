"""A strict checker of FeatureBench's run folders, at its commit 3113ddef. It shares no code with what writes them.

python -m tests.featurebench DIR...
"""

import hashlib
import json
import re
import sys
from datetime import timedelta
from pathlib import Path
from typing import Annotated, Literal

import yaml
from pydantic import AfterValidator, AwareDatetime, BaseModel, ConfigDict, Field, model_validator


def require(condition, fault):
    if not condition:
        raise ValueError(fault)


def _path(path):
    parts = path.split("/")
    require(parts[0] and not {"..", ".git"} & set(parts), "the path leaves the repository")
    require(not re.search(r"[\x00-\x1f\x7f]", path), "the path has a control character")
    return path


def _utc(moment):
    require(moment.utcoffset() == timedelta(0), "the time is not in UTC")
    return moment


def script(length):
    return Annotated[str, Field(min_length=length, pattern=r"^#!(/bin/bash|/usr/bin/env bash)")]


Text = Annotated[str, Field(min_length=1)]
Count = Annotated[int, Field(ge=0)]
Positive = Annotated[float, Field(gt=0)]
Commit = Annotated[str, Field(pattern=r"^[0-9a-f]{40}$")]
Moment = Annotated[AwareDatetime, AfterValidator(_utc)]


class Shape(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)


class Point(Shape):
    id: Text
    path: Annotated[Text, AfterValidator(_path)]


class Limits(Shape):
    collect_timeout_seconds: Positive = 120
    baseline_total_timeout_seconds: Positive = 3600


class Resources(Shape):
    network: str = "none"
    cpus: Positive = None
    memory: str = None
    gpus: str = None


class Runtime(Shape):
    workdir: Literal["/testbed"]
    activation: script(20)
    runner: script(100)
    limits: Limits
    resources: Resources


class Environment(Shape):
    environment_id: str
    repository: Text
    commit: Commit
    language: Text
    gpu_requirement: Literal["none", "optional", "required"]
    image: Text
    dockerfile: Annotated[str, Field(min_length=40)]
    runtime: Runtime
    verified_test_points: Annotated[list[Point], Field(min_length=1)]

    @model_validator(mode="after")
    def _holds_together(self):
        points = [(point.id, point.path) for point in self.verified_test_points]
        require(points == sorted(points), "the points are not sorted")
        require(len(dict(points)) == len(points), "a point's id is repeated")
        expected = hashlib.sha256(f"{self.repository}@{self.commit}".encode()).hexdigest()[:24]
        require(self.environment_id == expected, "the id is not that of the repository and commit")
        if self.language == "python":
            grammar = (re.fullmatch(rf"{re.escape(path)}(::[^\[]+)?#(0|[1-9]\d*)", id) for id, path in points)
            require(all(grammar), "an id breaks pytest's grammar")
        return self


class Failure(Shape):
    repository: Text
    error_type: Text
    error: Annotated[str, Field(max_length=50_000)]
    disposition: Literal["failed", "rejected", "interrupted"] = "failed"
    run_id: str = None
    task_id: str = None
    github_id: Annotated[int, Field(gt=0)] = None
    ref: str = None
    commit: Commit = None
    category: str = None
    environment_id: str = None
    failed_phase: str = None
    attempts: Count = None
    diagnostics_path: str = None
    failed_at: Moment = None


class GenerateFailure(Shape):
    run_id: Text
    adapter: Text
    environment_id: Text
    repository: Text
    image: Text
    disposition: Literal["failed", "rejected", "interrupted"]
    error_type: Text
    error: str
    task_ids: list[str] = []
    failed_at: Moment = None


class PatchMetrics(Shape):
    lines: Annotated[int, Field(ge=1)]
    files: Annotated[int, Field(ge=1)]


class TestMetrics(Shape):
    f2p: Count
    p2p: Count


class TopMetrics(Shape):
    objects: Annotated[int, Field(ge=1)]
    gold_patch_lines: Count
    gold_patch_ratio: Annotated[float, Field(ge=0, le=1)]


class Metrics(Shape):
    gold_patch: PatchMetrics
    tests: TestMetrics
    top: TopMetrics


class Payload(Shape):
    type: Literal["featurebench"]
    prompt: Text
    test_timeout_seconds: Positive
    gold_patch: Text
    hidden_tests_patch: Text
    fail_to_pass: Annotated[list[Point], Field(min_length=1)]
    pass_to_pass: Annotated[list[Point], Field(min_length=1)]
    metrics: Metrics

    @model_validator(mode="after")
    def _holds_together(self):
        ids = [point.id for point in self.fail_to_pass + self.pass_to_pass]
        require(len(ids) == len(set(ids)), "a test is listed twice")
        tests, patch, top = self.metrics.tests, self.metrics.gold_patch, self.metrics.top
        require((tests.f2p, tests.p2p) == (len(self.fail_to_pass), len(self.pass_to_pass)), "tests are miscounted")
        require(patch.lines == len(re.findall(r"(?m)^\+(?!\+\+)", self.gold_patch)), "lines are miscounted")
        require(patch.files == len(re.findall(r"(?m)^diff --git ", self.gold_patch)), "files are miscounted")
        require(abs(top.gold_patch_ratio - top.gold_patch_lines / patch.lines) <= 1e-12, "the ratio is wrong")
        listed = {point.path for point in self.fail_to_pass + self.pass_to_pass}
        for path in re.findall(r"(?m)^diff --git a/(.*) b/", self.gold_patch):
            is_test = path in listed or re.search(r"(^|/)(tests/|test_[^/]*$)|_test\.py$", path)
            require(not is_test, "the gold patch touches tests")
        return self


class Task(Shape):
    task_id: Annotated[str, Field(pattern=r"^featurebench-[0-9a-f]{24}$")]
    environment_id: Text
    image: Text
    runtime: Runtime
    adapter: Payload


def check_task(task, environments):
    """Against its environment. The record does not name its seed, which is one of the files of hidden tests."""
    environment, payload = environments.get(task["environment_id"]), task["adapter"]
    require(environment, "a task has no environment")
    require(all(task[name] == environment[name] for name in ("image", "runtime")), "a task's runtime was changed")
    points = payload["fail_to_pass"] + payload["pass_to_pass"]
    require(all(point in environment["verified_test_points"] for point in points), "a test is no verified point")
    patches = (payload["gold_patch"], payload["hidden_tests_patch"])
    seeds = {point["path"] for point in environment["verified_test_points"]}
    ids = (hashlib.sha256("\0".join((task["environment_id"], seed, *patches)).encode()).hexdigest() for seed in seeds)
    require(task["task_id"] in {f"featurebench-{each[:24]}" for each in ids}, "the id is not that of the task")


class Repository(Shape):
    discovery_run_id: Text
    github_id: Annotated[int, Field(gt=0)]
    full_name: Annotated[str, Field(pattern=r"^[^/]+/[^/]+$")]
    name: str
    owner: str
    clone_url: str
    html_url: str
    api_url: str
    default_branch: str
    language: str
    stars: Count
    forks: Count
    open_issues: Count
    size_kb: Count
    created_at: Moment
    updated_at: Moment
    node_id: str = ""
    description: str = None
    license: str = None
    topics: list[str] = []
    visibility: str = "public"
    archived: bool = False
    fork: bool = False
    private: bool = False
    pushed_at: Moment = None
    discovered_at: Moment = None


class Run(Shape):
    run_id: Text
    command: Literal["discover", "build", "generate"]
    config_files: list[str]
    output_directory: Text
    selection: Literal["unseen", "non-success"]
    repository_source: str | None
    environment_source: str | None
    environment_id: str | None
    adapter: str | None
    ref: str | None
    limit: int | None


class Result(Shape):
    id: Text
    outcome: Literal["passed", "failed", "skipped", "error"]
    duration_seconds: float = None
    message: str


class Response(Shape):
    action: Literal["collect", "run"]
    exit_code: int
    collected: list[Point]
    results: list[Result]
    errors: list[str]
    output: str

    @model_validator(mode="after")
    def _says_why(self):
        require(self.output or not self.exit_code, "a failure has no output")
        return self


FILES = {"environments.jsonl": Environment, "failures.jsonl": Failure, "repositories.jsonl": Repository}


def check(folder):
    """The records of each file, as plain values. Raises ValueError."""
    run = Run.model_validate(yaml.safe_load((folder / "run.yaml").read_bytes()))
    require(Path(run.output_directory) == folder.resolve(), "the folder was moved")
    require((folder / ".featurebench").is_dir(), "there is no state folder")
    found = {}
    generated = {"tasks.jsonl": Task, "failures.jsonl": GenerateFailure} if run.command == "generate" else {}
    for name, shape in (FILES | generated).items():
        *lines, rest = (folder / name).read_bytes().decode().split("\n") if (folder / name).exists() else [""]
        require(not rest, f"{name} does not end in a newline")
        found[name] = list(map(json.loads, lines))
        for line, value in zip(lines, found[name], strict=True):
            shape.model_validate_json(line)
            require(line == json.dumps(value, ensure_ascii=False, separators=(",", ":")), "a line is not compact")
    ids = [record["environment_id"] for record in found["environments.jsonl"]]
    require(len(ids) == len(set(ids)), "an environment is repeated")
    tasks = found.get("tasks.jsonl", [])
    require(len(tasks) == len({task["task_id"] for task in tasks}), "a task is repeated")
    for task in tasks:
        check_task(task, dict(zip(ids, found["environments.jsonl"], strict=True)))
    return found


if __name__ == "__main__":
    for argument in sys.argv[1:]:
        print(argument, {name: len(records) for name, records in check(Path(argument)).items()})
