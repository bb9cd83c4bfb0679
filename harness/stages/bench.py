"""One commit built in the sandbox, where its recorded scripts are run as a host of the protocol would run them."""

import json
import os
import shlex
import sys
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from pydantic import ValidationError

from harness.environments.cache import Environment
from harness.environments.dockerfile import toolchain_dockerfile
from harness.git.process import git, own_environment
from harness.git.snapshot import write_repository
from harness.git.store import Store
from harness.locking import remove_tree
from harness.records import Component, Recipe, printable
from harness.runners import pytest
from harness.runners.base import Execute, Execution, Report, from_root, last_words
from harness.sandbox.base import Mount
from harness.sandbox.instructions import run as instruction
from harness.sandbox.instructions import text_of
from harness.stages.scripts import HOME, Scripts, python_steps, runner_bundle, scripts_for
from harness.stages.shapes import Failure, Response
from harness.workspace import Site, Workspace

_ENTER = 'export PATCHMILL_ENTERED=$PWD; given=$PATCHMILL_REPORT; unset PATCHMILL_REPORT; cd "$PATCHMILL_WORKSPACE"\n'
_ASK = 'source "$given/activation" && bash "$given/runner" --request "$given/request" --response "$given/report"'
_LOOK = """before=$(git status --porcelain) && cd / && source "$given/activation" || exit
[[ $PWD -ef $PATCHMILL_WORKSPACE ]] || { echo "error: it ends in $PWD"; exit 1; }
[[ $(git status --porcelain) = "$before" ]] || { echo "error: it changes the checkout"; exit 1; }
git rev-parse HEAD > "$given/report"
"""
_LARGEST_RESPONSE = 50_000_000


class Bench:
    """Raises SetupError if the component cannot be installed or built. All that happens is added to `log`."""

    def __init__(
        self,
        site: Site,
        store: Store,
        commit: str,
        component: Component,
        timeout: float,
        log: bytearray,
        *,
        state: str = "",
        scripts: Scripts | None = None,
    ) -> None:
        """A `state` is a tree to build in the commit's environment. It gets a history of its own, as a solver's has."""
        self.component, self.commit, self.timeout, self.log = component, commit, timeout, log
        environment = site.environments.get(component, store, commit)
        log += environment.log
        self.environment, self.lock = environment, environment.lock
        self.scripts = scripts or scripts_for(component, self.lock)
        environments = {component.name: _with_runner(environment, site, store, component)}
        self.workspace = Workspace(site, store, state or commit, Recipe((component,)), environments)
        log += self.workspace.log
        checkout = self.workspace.folder / "testbed"
        self.modified = [] if state else _make_clone(store, commit, checkout)
        """Tracked files that the build of the commit changed."""
        if state:
            (apart := store.new_path("state")).mkdir()
            write_repository(store, state, apart)
            _plant(apart / ".git", checkout)

    def head(self) -> str:
        """The commit that git finds after the activation."""
        execution = self._execute("activation", _LOOK, {})
        if execution.exit_code:
            raise Failure(
                "failed", "activation", "bad_activation", f"Activation failed: {last_words(execution.output)}"
            )
        return execution.report.decode(errors="replace").strip()

    def ask(self, phase: str, ids: Sequence[str] = ()) -> Response:
        """Runs these tests in a fresh copy, or with none collects. Raises Failure if the protocol is broken."""
        action = "run" if ids else "collect"
        request = {"action": action, "test_ids": list(ids)}
        execution = self._execute(phase, _ASK, {"request": json.dumps(request).encode()})
        try:
            response = Response.model_validate_json(execution.report[:_LARGEST_RESPONSE])
        except ValidationError:
            response = None
        if execution.exit_code or response is None:
            fault = f"gave no valid response: {last_words(execution.output)}"
        elif response.action != action or sorted(each.id for each in response.results) != sorted(ids):
            fault = "did not answer for exactly the requested tests."
        elif response.exit_code and not response.output:
            fault = "reported a failure without any output."
        else:
            self.log += "\n".join([response.output, *response.errors, ""]).encode(errors="replace")
            return response
        raise Failure("failed", phase, "runner_protocol", f"The runner {fault}")

    def pytest_ids(self) -> list[str]:
        """As pytest names them, with their parameters."""
        listed: list[str] = []

        def start(execute: Execute) -> Report:
            listed.extend(pytest.collect(self.component, [], execute).listed or ())
            return Report({}, {})

        self.workspace.run_one(self.component, start, self.timeout)
        return [printable(from_root(self.component, node)) for node in listed]

    def _execute(self, phase: str, script: str, files: Mapping[str, bytes]) -> Execution:
        scripts = {"activation": self.scripts.activation.encode(), "runner": self.scripts.runner.encode()}
        executions = []

        def start(execute: Execute) -> Report:
            executions.append(execute(_ENTER + script, {**scripts, **files}))
            return Report({}, {})

        run = self.workspace.run_one(self.component, start, self.timeout)
        self.log += f"\n--- {phase} ({run.seconds:.1f} s)\n".encode() + run.log
        if problem := executions[0].cut_short:
            advice = " Raise --timeout." * (problem.reason == "timeout")
            raise Failure("failed", phase, f"tests_{problem.reason}", problem.detail + advice)
        return executions[0]


def _with_runner(environment: Environment, site: Site, store: Store, component: Component) -> Environment:
    """Adds the runner's Python: to an image by the record's own steps, else as one more cached environment."""
    toolchain = environment.toolchain
    requirements = runner_bundle(component).requirements
    if images := site.sandbox.images:
        text = toolchain_dockerfile([component]) + text_of(list(map(instruction, python_steps(requirements))))
        return replace(environment, toolchain=replace(toolchain, image=images.build(text, site.stop)))
    install = (f"pip install {shlex.join(requirements)}",) * bool(requirements)
    python = Component("python", f"3.{sys.version_info.minor}", "pytest", install=install, pinned=True)
    own = site.environments.get(python, store, store.git("mktree").decode().strip())
    taken = {mount.target for mount in toolchain.mounts.values()}
    mounts = {f"{name}_OF_RUNNER": mount for name, mount in own.toolchain.mounts.items() if mount.target not in taken}
    mounts["PATCHMILL_RUNNER"] = Mount(own.folder / "files/venv", HOME)
    return replace(environment, toolchain=replace(toolchain, mounts={**toolchain.mounts, **mounts}))


def _make_clone(store: Store, commit: str, checkout: Path) -> list[str]:
    """Gives the checkout a `.git` that holds the commit. It is made apart, as the build could have left one."""
    folder = store.new_path("git")
    environment = own_environment(folder) | {"GIT_WORK_TREE": str(checkout)}

    def ask(*arguments: str | Path) -> bytes:
        return git(*arguments, environment=environment, cwd=checkout)

    ask("init", "--quiet", "--template=")
    ask("config", "--unset", "core.worktree")
    ask("fetch", "--quiet", "--no-tags", "--no-recurse-submodules", "--depth=1", store.mirror.path, commit)
    ask("update-ref", "--no-deref", "HEAD", commit)
    ask("read-tree", commit)
    modified = ask("diff", "--name-only", "-z", "--ignore-submodules", "HEAD")
    _plant(folder, checkout)
    return [os.fsdecode(path) for path in modified.split(b"\0") if path]


def _plant(folder: Path, checkout: Path) -> None:
    planted = checkout / ".git"
    if planted.is_dir() and not planted.is_symlink():
        remove_tree(planted)
    else:
        planted.unlink(missing_ok=True)
    folder.rename(planted)
