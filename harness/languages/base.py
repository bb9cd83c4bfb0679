"""What a language provides. Each is a module with these members, listed in `registry.py`."""

import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from enum import Enum, auto
from pathlib import Path
from typing import Protocol

from harness.git.tree import Tree
from harness.records import Component
from harness.sandbox.base import Image, Mount, Sandbox


class Role(Enum):
    TEST = auto()
    """A file of tests that a runner can be pointed at."""
    TEST_SUPPORT = auto()
    """Fixtures, helpers and snapshots: any test may depend on them."""
    TEST_SETTINGS = auto()
    """Runner settings and test dependencies."""
    SOURCE = auto()
    OTHER = auto()
    """Documentation, CI files and lock files. Part of the fix, but not enough to make one."""

    @property
    def belongs_to_tests(self) -> bool:
        return self in (Role.TEST, Role.TEST_SUPPORT, Role.TEST_SETTINGS)


@dataclass(frozen=True)
class Situation:
    """What the rules may look at to make a recipe."""

    start: Tree
    after: Tree
    folder: str
    """The project to make it for, as `project_of` names it."""
    changed: Sequence[str]
    """The project's files that the test patch or the fix changes."""
    date: datetime
    latest_tag: str
    version: str = ""
    """The toolchain version that the curator asked for, if any."""


@dataclass(frozen=True)
class Toolchain:
    identity: str
    """Differs whenever an environment made with one would not work with the other."""
    mounts: Mapping[str, Mount] = field(default_factory=dict)
    """By the name of the variable through which scripts find each."""
    prelude: str = ""
    """Bash that comes before every script."""
    image: Image | None = None
    """What holds it, in a sandbox that does not see the host's programs."""


@dataclass(frozen=True)
class Packaged:
    """A toolchain as an image has it: from conda-forge, in a prefix of its own."""

    packages: tuple[str, ...]
    variables: Mapping[str, str]
    """The paths that `Toolchain.mounts` gives to scripts on a host."""
    plain_variables: Mapping[str, str] = field(default_factory=dict)
    """What the plain commands need, beside the prefix's programs on PATH."""
    finish: tuple[str, ...] = ()
    """Commands that complete the prefix."""
    helpers: Callable[[Path, Sandbox, Image, threading.Event], Mapping[str, Mount]] | None = None
    """Makes, in the folder and with the image's programs, what scripts need beside the image. Raises SetupError."""


@dataclass(frozen=True)
class Scripts:
    """Bash, run in the component's folder.

    $PATCHMILL_ENV is the environment, writable during `install`, which leaves its lock in `$PATCHMILL_ENV/lock`.
    When an environment is built again, the earlier lock is there from the start. $PATCHMILL_CACHE is for
    downloads, during `install` only. $PATCHMILL_BUILT is for what `build` makes outside the workspace.
    `activate` comes before the build and the tests.

    `install` may fill two more folders, with dependencies and never with the project's own code. The files of
    `$PATCHMILL_ENV/workspace` appear in each workspace, under its root. Those of `$PATCHMILL_ENV/build-cache`
    appear in $PATCHMILL_BUILD_CACHE, which the build and the runs of one state share, and no other state sees.
    """

    install: str
    activate: str
    build: str
    by_hand: str = ""
    """Follows `activate` for an agent, so that the usual commands work as typed. It may write to $PATCHMILL_BUILT."""
    unsorted: tuple[str, ...] = ()
    """Folders of $PATCHMILL_CACHE from which `install` may take what another commit left, with that commit's code."""


@dataclass(frozen=True)
class Registry:
    """The host's package-registry settings, for install steps alone."""

    variables: Mapping[str, str]
    mounts: tuple[Mount, ...] = ()
    files: Mapping[str, str] = field(default_factory=dict)
    """Contents, by path within the home folder of the install steps, which goes when they end."""
    secrets: tuple[str, ...] = ()
    """To keep out of logs and locks. Those inside URLs are found without being listed."""


class InlineTests(Protocol):
    """For a language whose tests live inside source files."""

    def differ(self, one: bytes, other: bytes) -> bool:
        """Whether two versions of a file hold different tests."""

    def are_in(self, source: bytes) -> bool: ...

    def divide(self, old: bytes, new: bytes, *, examples: bool = True) -> tuple[bytes, bytes]:
        """`old` with only the changes to its tests, and `old` with only the others.

        `examples` says whether those in documentation count as tests.
        """

    def restore(self, source: bytes, original: bytes) -> bytes:
        """`source` with the tests of `original` in place of its own."""

    def restorable(self, names: Sequence[str], before: bytes, after: bytes) -> set[str]:
        """Of these tests of `after`, named as in their ids, those that `restore` brings back from `before`."""


class Language(Protocol):
    """Paths start at the repository's root, and trees are whole."""

    NAME: str
    SUFFIXES: Mapping[str, str]
    """Of its source files, each with the language that a task about such a file is in."""
    MANIFESTS: tuple[str, ...]
    """Names of the files that make a folder one of its projects."""
    NEEDS_MANIFEST: bool

    def inline_tests(self, path: str) -> InlineTests | None:
        """None unless this source file could hold tests too."""

    def roles(self, paths: Sequence[str], tree: Tree) -> dict[str, Role]: ...

    def is_shared(self, path: str) -> bool:
        """Whether it is a manifest, which can hold both a part of the tests and a part of the fix."""

    def divide(self, path: str, old: bytes, new: bytes) -> tuple[bytes, bytes]:
        """For a shared file: `old` with only the test hunks, and `old` with only the others."""

    def without_tampering(self, path: str, content: bytes, before: bytes, after: bytes) -> bytes:
        """A candidate's shared file, less any runner settings that are neither those before nor after the fix."""

    def configures_runner(self, path: str) -> bool:
        """Whether the runner obeys a file of this name without being asked to. No build may create one."""

    def is_runner_hook(self, path: str, tree: Tree) -> bool:
        """Whether adding this file, though it is no test, would let it steer the runner."""

    def nearest_tests(self, changed: Sequence[str], tree: Tree) -> list[str]:
        """Unchanged test files that are likely to reach the changed paths, nearest first."""

    def wanted_dependency(self, message: str, tree: Tree) -> str | None:
        """What a failure shows to be missing from the environment, in words; None if it shows nothing."""

    def project_of(self, path: str, tree: Tree) -> str:
        """The folder of the component that builds and tests this file; "." for the root."""

    def recipes(self, situation: Situation) -> list[Component]:
        """The rules' guesses, best first. Raises SetupError if there is none."""

    def install_inputs(self, component: Component, tree: Tree) -> list[str]:
        """The files that the install steps read."""

    def install_essence(self, component: Component, path: str, content: bytes) -> bytes:
        """Of one of those files, the part that can change what is installed."""

    def available_toolchains(self) -> str:
        """Changes when a toolchain is installed or removed."""

    def describe_toolchains(self) -> str:
        """What the host has, in a few words for `doctor`; "" if it has none."""

    def toolchain(self, component: Component, folder: Path, stop: threading.Event) -> Toolchain:
        """Finds one on the host, or installs it in `folder`. Raises SetupError."""

    def packaged(self, component: Component, prefix: str) -> Packaged:
        """The same toolchain for an image, which has it at `prefix`."""

    def registry(self) -> Registry: ...

    def scripts(self, component: Component, lock: str | None) -> Scripts: ...

    def plain_commands(self, component: Component, lock: str) -> tuple[list[str], str]:
        """For a plain clone: the set-up commands, and the line that must come before a build or test command."""
