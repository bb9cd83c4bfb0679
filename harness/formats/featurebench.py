"""FeatureBench's records of tasks and environments. An image holds the finished code, and a task is cut from it."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from harness.difficulty import spread_of
from harness.environments.dockerfile import image_tag, installed_dockerfile
from harness.errors import PatchError, PatchmillError
from harness.formats import carried
from harness.formats.exported import Exported, WriterOptions
from harness.formats.harnesses.packed import write_files
from harness.records import Component, printable
from harness.runners.base import file_of
from harness.sandbox.instructions import run
from harness.stages import tasks
from harness.stages.folder import json_line
from harness.stages.portable.suites import point_ids
from harness.stages.scripts import image_steps, scripts_for
from harness.stages.shapes import ENVIRONMENTS, environment_record, runtime_record
from harness.stages.task_image import one_commit, url_of
from harness.states import States

_USUAL_TIMEOUT = 600
_UNFINISHED = "environment.json"
_NAMED_AS_A_TEST = re.compile(r"(^|/)(tests/|test_[^/]*$)|_test\.py$")
_README = f"""# Tasks in FeatureBench's format

Written by patchmill. `{tasks.TASKS}` and `{ENVIRONMENTS}` follow the schema of FeatureBench's data factory.
`{carried.SIDE_FILE}` gives each `task_id` its patchmill id, and what the schema has no field for.

No image is published. To build them all, with the network, run `bash build.sh` here. It builds each folder of
`images/` under the name that the records give.

**An image holds the finished code, and every file here tells the fix.** To make a solver's workspace, apply
`gold_patch` and then `hidden_tests_patch` in reverse, delete `.git`, and commit. To grade, apply the solver's patch and
`hidden_tests_patch`, and ask the record's runner for `fail_to_pass` and `pass_to_pass`: all must pass.
"""


class FeaturebenchWriter:
    def __init__(self, folder: Path, options: WriterOptions) -> None:
        self._folder, self._bundled = folder, options.bundle
        self._images: dict[str, str] = {}
        self._task_ids: dict[str, str] = {}

    def add(self, task: Exported) -> None:
        component = _only_component(task)
        failing, passing = _points(task, component)
        fix, hidden = _patches(task, {*failing.values(), *passing.values()})
        environment, context = self._environment(task, component, failing | passing)
        tops = (max(1, spread_of(fix.encode()).places), tasks.added_lines(fix))
        prompt = printable(task.gold.candidate.statement)
        payload = tasks.payload(prompt, fix, hidden, failing, passing, *tops, _USUAL_TIMEOUT, failing | passing)
        record = tasks.task_record(environment, min(failing.values()), payload)
        if twin := self._task_ids.get(record["task_id"]):
            raise PatchmillError(f"featurebench would give it the id of {twin}, which has the same fix and tests")
        side = _side_line(task, record)

        self._task_ids[record["task_id"]] = task.id
        self._images[environment["environment_id"]] = environment["image"]
        files = {**context, "Dockerfile": environment["dockerfile"], _UNFINISHED: json_line(environment)}
        write_files(self._folder / "images" / environment["environment_id"], files)
        self._append(tasks.TASKS, json_line(record))
        self._append(carried.SIDE_FILE, side)

    def finish(self) -> None:
        for name in self._images:
            unfinished = self._folder / "images" / name / _UNFINISHED
            self._append(ENVIRONMENTS, unfinished.read_bytes())
            unfinished.unlink()
        builds = "".join(f"docker build --tag {image} images/{name}\n" for name, image in self._images.items())
        script = f'#!/bin/bash\nset -e\ncd -- "$(dirname -- "$0")"\n{builds}'
        write_files(self._folder, {"README.md": _README, "build.sh": script})

    def _environment(
        self, task: Exported, component: Component, points: Mapping[str, str]
    ) -> tuple[dict[str, Any], Mapping[str, bytes]]:
        """Its record, with the points of the earlier tasks that share it, and its build context."""
        store, candidate, setup = task.states.store, task.gold.candidate, task.gold.setup
        whole = store.diff(candidate.base_commit, task.states.after)
        finished = States(store, replace(candidate, bug_patch=whole, test_patch=b"", gold_patch=b""))
        source, lock = one_commit(finished, task.repo, bundled=self._bundled), setup.locks.get(component.name, "")
        dockerfile = installed_dockerfile(setup, source.lines, list(map(run, image_steps(component, lock))))
        record = environment_record(
            url=printable(url_of(task.repo) or task.repo),
            commit=source.commit,
            language=candidate.language,
            image=image_tag(task.repo, source.commit, dockerfile),
            dockerfile=dockerfile,
            runtime=runtime_record(scripts_for(component, lock), _USUAL_TIMEOUT),
            points={},
        )
        if record["environment_id"] in self._images:
            earlier = json.loads((self._folder / "images" / record["environment_id"] / _UNFINISHED).read_bytes())
            if any(earlier[name] != record[name] for name in ("dockerfile", "runtime")):
                raise PatchmillError("featurebench has one environment a commit, and an earlier task needs another")
            points = {point["id"]: point["path"] for point in earlier["verified_test_points"]} | dict(points)
        return record | {"verified_test_points": tasks.point_records(points, points)}, source.context

    def _append(self, name: str, line: bytes) -> None:
        with (self._folder / name).open("ab") as file:
            file.write(line)


def _side_line(task: Exported, record: Mapping[str, Any]) -> bytes:
    """With the task's own patches, where the record's were drawn anew and differ."""
    side = {"task_id": record["task_id"], "patchmill_id": task.id, carried.FIELD: carried.note(task)}
    for name, in_record in (("gold_patch", "gold_patch"), ("test_patch", "hidden_tests_patch")):
        own = getattr(task.gold.candidate, name).decode(errors="surrogateescape")
        if own != record["adapter"][in_record]:
            side[name] = own
    return json.dumps(side).encode() + b"\n"


def _only_component(task: Exported) -> Component:
    component, *others = task.gold.setup.recipe.components
    if others:
        raise PatchmillError("featurebench runs the tests of one project, and it has several")
    if component.services:
        raise PatchmillError("featurebench starts no server, and its tests need one")
    if "exit_code_only" in task.gold.evidence.labels:
        raise PatchmillError("featurebench needs single tests, and it is judged by an exit code alone")
    if not task.gold.evidence.pass_to_pass:
        raise PatchmillError("featurebench needs a pass_to_pass test, and it has none")
    return component


def _points(task: Exported, component: Component) -> tuple[dict[str, str], dict[str, str]]:
    """For each of the two lists: the path of each test, by the id that the record's runner knows it by."""
    evidence, files = task.gold.evidence, task.states.store.files(task.states.after)
    listed = evidence.fail_to_pass + evidence.pass_to_pass
    if not all(path in files and path.isprintable() for path in map(file_of, listed)):
        raise PatchmillError("featurebench finds a test by its file, and some of its tests name none")
    ids = _numbered(listed, task.test_orders()) if component.runner == "pytest" else {test: test for test in listed}
    failing, passing = (
        {ids[test]: file_of(test) for test in tests} for tests in (evidence.fail_to_pass, evidence.pass_to_pass)
    )
    return failing, passing


def _numbered(tests: Sequence[str], orders: Sequence[Sequence[str]]) -> dict[str, str]:
    """pytest's cases go by their places, so those must be the same in every run with the fix."""
    places = [dict(zip(order, point_ids(order), strict=True)) for order in orders]
    ids = {}
    for test in tests:
        found = {each.get(test) for each in places} if "[" in test.partition("::")[2] else set(point_ids([test]))
        if len(found) != 1 or (point := found.pop()) is None:
            raise PatchmillError("featurebench names a test's cases by their order, and its runs do not agree on one")
        ids[test] = point
    return ids


def _patches(task: Exported, test_files: set[str]) -> tuple[str, str]:
    """The fix and the hidden tests. A task with no test patch hides the files of the tests that fail."""
    states, store = task.states, task.states.store
    if any(each.path in test_files or _NAMED_AS_A_TEST.search(each.path) for each in states.fix_changes):
        raise PatchmillError("featurebench keeps the fix out of files of tests, and its fix changes one")
    start = states.start
    if not states.test_changes:
        start = store.edit(start, dict.fromkeys(map(file_of, task.gold.evidence.fail_to_pass)))
    fix, hidden = store.diff(states.before, states.after), store.diff(start, states.before)
    if not tasks.added_lines(fix.decode()):
        raise PatchmillError("featurebench needs a fix that adds a line, and its fix adds none")
    try:
        is_sound = not store.changes(store.apply(store.apply(start, fix), hidden), states.after)
    except PatchError:
        is_sound = False
    if not is_sound:
        raise PatchmillError("featurebench applies the tests after the fix, and its two patches overlap")
    return fix.decode(), hidden.decode()
