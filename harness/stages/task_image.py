"""The image of an exported task: its starting state as one commit, installed, with no trace of its tests or fix."""

import base64
import posixpath
import re
import shlex
from collections.abc import Mapping
from dataclasses import dataclass

from harness.environments.dockerfile import installed_dockerfile, own_toolchain
from harness.git.locations import without_credentials
from harness.git.store import Store
from harness.languages.registry import language_named
from harness.records import Component, Setup
from harness.sandbox.instructions import run
from harness.stages import scripts
from harness.stages.bundle import archived
from harness.stages.portable.grading import TESTBED, UNTOUCHED
from harness.stages.task_script import grader
from harness.states import States

PACK = "start.pack"

_LARGEST_INLINE_PACK = 500_000
"""Every 45 kB of it is a layer, and an image may have little over a hundred."""
_COMMIT = "tree {tree}\nauthor patchmill <> 946684800 +0000\ncommitter patchmill <> 946684800 +0000\n\nStarting state\n"
_FETCH = (
    "{{ git -C /tmp/source fetch --quiet --depth=1 -- {url} {base}"
    " || git -C /tmp/source fetch --quiet -- {url} '+refs/heads/*:refs/heads/source/*' '+refs/tags/*:refs/tags/*'; }}"
)
# One step, so that no layer keeps what was fetched: for a synthetic task, that is the answer.
_CHECK_OUT = (
    "git init --quiet --initial-branch=main --template= .",
    "echo {commit} | tee /tmp/source/shallow > .git/shallow",
    "echo {commit} | git -C /tmp/source pack-objects --quiet --revs --stdout | git index-pack --stdin",
    "git update-ref HEAD {commit}",
    "git reset --quiet --hard",
    f"rm -rf /tmp/source /tmp/{PACK}",
)


@dataclass(frozen=True)
class TaskImage:
    dockerfile: str
    context: Mapping[str, bytes]
    """The files that must lie beside it."""


@dataclass(frozen=True)
class Source:
    lines: list[str]
    """Instructions that fill the working folder."""
    context: dict[str, bytes]
    commit: str


def task_image(setup: Setup, states: States, repo: str, *, bundled: bool) -> TaskImage:
    """Raises SetupError."""
    source = one_commit(states, repo, bundled=bundled)
    steps = [step for part in setup.recipe.components for step in _steps(part, setup.locks.get(part.name, ""), states)]
    steps.append(f"git reset --quiet --hard && {scripts.IGNORE_INSTALLED} && cp -a {TESTBED} {UNTOUCHED}")
    before = [*map(run, scripts.python_steps(grader().requirements)), *source.lines]
    return TaskImage(installed_dockerfile(setup, before, [*map(run, steps), *_for_the_solver(setup)]), source.context)


def url_of(repo: str) -> str:
    """None is known for a folder's name, and a build has no key for ssh."""
    if re.fullmatch(r"[\w-]+/[\w.-]+", repo):
        return f"https://github.com/{repo}.git"
    return without_credentials(repo) if repo.startswith(("https://", "http://", "git://")) else ""


def one_commit(states: States, repo: str, *, bundled: bool) -> Source:
    """The starting state, fetched from `repo` if that names a place, unless it is `bundled`.

    An injected bug comes as whole files: its patch, read backwards, is the fix.
    """
    store, url = states.store, "" if bundled else url_of(repo)
    base = commit = store.git("rev-parse", f"{states.candidate.base_commit}^{{commit}}").decode().strip()
    if states.candidate.bug_patch:
        made = _COMMIT.format(tree=states.start).encode()
        commit = store.git("hash-object", "-w", "-t", "commit", "--stdin", stdin=made).decode().strip()
    objects = _objects(store, commit)
    steps = ["set -o pipefail", "git init --quiet --bare /tmp/source"]
    if url:
        objects -= _objects(store, base)
        steps.append(_FETCH.format(url=shlex.quote(url), base=base))
    lines, context = [], {}
    if objects:
        pack = _pack(store, objects)
        if inline := url and len(pack) <= _LARGEST_INLINE_PACK:
            lines = list(map(run, scripts.appending(base64.encodebytes(pack).decode(), f"/tmp/{PACK}")))
        else:
            lines, context = [f"COPY {PACK} /tmp/{PACK}"], {PACK: pack}
        steps.append(f"{'base64 -d' if inline else 'cat'} /tmp/{PACK} | git -C /tmp/source index-pack --stdin")
    steps += [step.format(commit=commit) for step in _CHECK_OUT]
    return Source([*lines, run(" && ".join(steps))], context, commit)


def _objects(store: Store, commit: str) -> set[bytes]:
    return set(store.git("rev-list", "--objects", "--no-object-names", "--no-walk", commit).split())


def _pack(store: Store, objects: set[bytes]) -> bytes:
    """The same bytes however the mirror happens to store them."""
    listed = b"".join(name + b"\n" for name in sorted(objects))
    return store.git("pack-objects", "--quiet", "--stdout", "--window=0", "--no-reuse-object", stdin=listed)


def _steps(component: Component, lock: str, states: States) -> list[str]:
    """Cargo, Maven and Gradle learn what to fetch from the manifests, so for that step they get the fix's."""
    steps = scripts.component_steps(component, lock)
    manifests = {}
    if component.language == "rust" or scripts.needs_java_helpers(component):
        manifests = _later_manifests(component, lock, states)
    if component.language == "rust":
        fetch = without_credentials(f"{scripts.plain_entry(component, lock)} && cargo fetch")
        steps = [f"({fetch}) || exit\n" + "".join(steps)]
    steps = [own_toolchain(component) + step for step in steps]
    if not manifests:
        return steps
    start = states.store.files(states.start)
    added = shlex.join(sorted(path for path in manifests if path not in start and not path.endswith("Cargo.lock")))
    borrow = "base64 -d /tmp/manifests | tar -xzm --no-same-owner && rm /tmp/manifests || exit\n"
    lent = f"{borrow}(\n{steps[-1]}\n) || exit\nrm -f -- {added} && git reset --quiet --hard"
    return [*steps[:-1], *scripts.appending(archived(manifests), "/tmp/manifests"), lent]


def _later_manifests(component: Component, lock: str, states: States) -> dict[str, bytes]:
    start, after = states.store.files(states.start), states.store.files(states.after)
    wanted = {path: after[path] for path in language_named(component.language).install_inputs(component, after)}
    if component.language == "rust":
        if any(content != start.get(path) for path, content in wanted.items()):
            # Cargo refuses a manifest whose targets have no file.
            wanted |= {path: b"" for path in after if path.endswith(".rs") and path not in start}
        wanted[posixpath.normpath(f"{component.folder}/Cargo.lock")] = without_credentials(lock).encode()
    return {path: content for path, content in wanted.items() if content != start.get(path)}


def _for_the_solver(setup: Setup) -> list[str]:
    """So that `python` is the project's in a shell that has activated nothing."""
    folders = [part.folder for part in setup.recipe.components if part.language == "python"]
    programs = [posixpath.normpath(f"{TESTBED}/{each}/.patchmill-env/bin") for each in folders[:1]]
    return [f'ENV PATH="{each}:$PATH"' for each in programs if re.fullmatch(r"[\w./-]+", each)]
