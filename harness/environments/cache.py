"""Built environments of one repository, shared by the commits that need the same dependencies."""

import json
import re
import shlex
import threading
from collections import defaultdict
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

from harness.environments import inventory, network, pool, shell, sizes
from harness.environments.disk import Disk
from harness.environments.provision import toolchain_for
from harness.errors import SetupError
from harness.git.locations import without_credentials
from harness.git.store import Store
from harness.git.tree import Tree
from harness.languages.base import Toolchain
from harness.languages.registry import language_named
from harness.locking import locked, remove_tree
from harness.records import Component, digest
from harness.sandbox.base import Command, Finished, Limits, Mount, Sandbox
from harness.sandbox.unconfined import Unconfined
from harness.space import require_space

SHARING_PERIOD = timedelta(days=180)
"""A commit may use dependencies resolved this much earlier, but never later: they could hold its fix."""
SETUP_LIMITS = Limits(seconds=1800, memory_bytes=8 << 30)
_LAYOUT = "1"
"""Raise when what is on disk in an environment changes."""


@dataclass(frozen=True)
class Environment:
    folder: Path
    toolchain: Toolchain
    lock: str
    log: bytes
    cpu_seconds: float = 0.0
    """Spent on building it, if that happened just now."""

    @property
    def mounts(self) -> dict[str, Mount]:
        return {**self.toolchain.mounts, "PATCHMILL_ENV": Mount(self.folder / "files", "/env")}


def command_in(
    sandbox: Sandbox,
    component: Component,
    mounts: dict[str, Mount],
    script: str,
    limits: Limits,
    toolchain: Toolchain | None = None,
) -> Command:
    """The script in the component's folder, with each mount's path in the variable that it is listed under."""
    variables = {name: sandbox.path(mount) for name, mount in mounts.items()}
    lines = [
        f'cd "$PATCHMILL_WORKSPACE"/{shlex.quote(component.folder)} || exit',
        *shell.exports(component.variables),
    ]
    prelude, image = (toolchain.prelude, toolchain.image) if toolchain else ("", None)
    return Command(prelude + "\n".join([*lines, script]), tuple(mounts.values()), variables, limits=limits, image=image)


def setup_failure(kind: str, finished: Finished, log: bytes) -> SetupError:
    if finished.exceeded:
        cause = f"it went over {SETUP_LIMITS.describe(finished.exceeded)}"
    else:
        last_step = re.split(r"(?m)^\$ .*\n", log.decode(errors="replace"))[-1].strip()
        telling = re.findall(r"(?m)^\s*((?:\w+Error|error): .*(?:\n\s+(?:cause|Caused by): .*)*)", last_step)
        words = " ".join((telling[-1] if telling else last_step[-300:]).split())
        cause = words[:400].rstrip(".") or f"exit status {finished.exit_code}"
    return SetupError(f"The {kind} steps failed: {cause}. See the log, and override the recipe if need be.", log)


@dataclass
class Environments:
    folder: Path
    downloads: Path
    """Install scripts can write here, so it is not shared with other repositories."""
    toolchains: Path
    sandbox: Sandbox
    stop: threading.Event
    disk: Disk | None = None
    """Keeps the whole home within its quota."""

    _promised: defaultdict[str, set[datetime]] = field(default_factory=lambda: defaultdict(set))
    _failures: dict[Path, SetupError] = field(default_factory=dict)
    _found: dict[tuple[str, ...], Toolchain | SetupError] = field(default_factory=dict)
    _guard: threading.Lock = field(default_factory=threading.Lock)

    def with_shared_date(self, component: Component, tree: Tree) -> Component:
        """Moves `resolved_at` back to that of a nearby commit with the same dependencies, if there is one."""
        wanted = component.resolved_at
        if wanted is None:
            return component
        fingerprint = _fingerprint(component, tree)
        stamps = (path.parent.name.split("-")[1] for path in self.folder.glob(f"{fingerprint}-[0-9]*/ready"))
        with self._guard:
            dates = self._promised[fingerprint]
            dates.update(datetime.fromtimestamp(int(stamp), UTC) for stamp in stamps)
            chosen = max((date for date in dates if wanted - SHARING_PERIOD <= date <= wanted), default=wanted)
            dates.add(chosen)
        return replace(component, resolved_at=chosen)

    def get(
        self, component: Component, store: Store, tree: str, lock: str | None = None, *, alone: bool = False
    ) -> Environment:
        """Builds it from `tree` unless it exists. With a lock, it holds exactly those versions.

        One that is `alone` serves only this tree, and has nothing that another tree's install made.
        Nothing evicts it until `store` is closed. Raises SetupError and DiskError.
        """
        if component.anonymous and self.sandbox.name == Unconfined.name:
            raise SetupError("Steps from a model or a dataset run only in a sandbox. Run without `--sandbox none`.")
        toolchain = self._toolchain(component, store)
        stamp = int(component.resolved_at.timestamp()) if component.resolved_at else "undated"
        name = f"{_fingerprint(component, store.files(tree))}-{stamp}"
        machine = digest(_LAYOUT, toolchain.identity, self.sandbox.name)
        folder = self.folder / f"{name}-{machine[:12]}"
        if alone:
            folder = self.folder / f"alone-{digest(name, machine, lock or '', tree)[:24]}"
        elif lock is not None:
            with ExitStack() as trial:
                self._hold(folder, trial)
                if (existing := _open(folder, toolchain)) and existing.lock == lock:
                    store.held.enter_context(trial.pop_all())
                    return _used(existing, store)
            folder = self.folder / f"locked-{digest(name, machine, lock)[:24]}"
        self._hold(folder, store.held)
        with locked(folder.with_suffix(".lock"), self.stop):
            if folder in self._failures:
                raise self._failures[folder]
            if existing := _open(folder, toolchain):
                return _used(existing, store)
            self._make_room()
            require_space(self.folder)
            try:
                built = self._build(folder, component, toolchain, store, tree, lock, alone)
            except SetupError as error:
                # Before the folder goes: a full disk is not the commit's fault.
                require_space(self.folder)
                self._failures[folder] = error
                raise
            finally:
                if not (folder / "ready").exists():
                    remove_tree(folder)
        self._make_room()
        return _used(built, store)

    def _hold(self, folder: Path, until: ExitStack) -> None:
        until.enter_context(locked(inventory.use_lock(folder), self.stop, shared=True))

    def _make_room(self) -> None:
        if self.disk:
            self.disk.make_room(self.stop)

    def _toolchain(self, component: Component, store: Store) -> Toolchain:
        servers = (service.name for service in component.services if not service.start)
        tools = json.dumps([dict(component.tools), component.system_packages, *servers], sort_keys=True)
        key = (component.language, component.version, tools)
        if images := self.sandbox.images:
            store.held.enter_context(images.kept(self.stop))
        found = self._found.get(key)
        if isinstance(found, SetupError):
            raise found
        # An image may have been removed since it was last used.
        if found is None or images:
            try:
                found = self._found[key] = toolchain_for(component, self.toolchains, self.sandbox, self.stop)
            except SetupError as error:
                if self.toolchains.exists():
                    require_space(self.toolchains)
                if images or component.system_packages:
                    self._found[key] = error  # Failing again would take minutes for each commit.
                raise
        return found

    def _build(
        self,
        folder: Path,
        component: Component,
        toolchain: Toolchain,
        store: Store,
        tree: str,
        lock: str | None,
        alone: bool,
    ) -> Environment:
        language = language_named(component.language)
        remove_tree(folder)
        (folder / "files").mkdir(parents=True)
        if lock is not None:
            (folder / "files/lock").write_text(lock, encoding="utf-8")
        workspace = store.checkout(tree, store.new_path("install")).folder
        mounts = {
            **toolchain.mounts,
            "PATCHMILL_ENV": Mount(folder / "files", "/env", "write"),
            "PATCHMILL_CACHE": Mount(self.downloads, "/cache", "write"),
            "PATCHMILL_WORKSPACE": Mount(workspace, "/testbed", "write"),
        }
        scripts = language.scripts(component, lock)
        for number, name in enumerate(scripts.unsorted if alone else ()):
            (empty := store.new_path("cache")).mkdir()
            mounts[f"PATCHMILL_CACHE_{number}"] = Mount(empty, f"/cache/{name}", "write")
        command = command_in(self.sandbox, component, mounts, scripts.install, SETUP_LIMITS, toolchain)
        registry = language.registry()
        with locked(inventory.use_lock(self.downloads), self.stop, shared=True):
            self.downloads.mkdir(exist_ok=True)
            finished = self.sandbox.run(network.online(command, registry, anonymous=component.anonymous), self.stop)
            sizes.note(self.downloads)
        remove_tree(workspace)
        log = network.redact(finished.output, registry)
        if image := toolchain.image:
            log = image.log + f"patchmill runs this in the image {image.id} ({image.platform})\n".encode() + log
        written = folder / "files/lock"
        if finished.exit_code or finished.exceeded or written.is_symlink() or not written.is_file():
            raise setup_failure("install", finished, log)
        installed = without_credentials(network.redact(written.read_bytes(), registry).decode(errors="replace"))
        (folder / "install.log").write_bytes(log)
        (folder / "lock").write_text(installed, encoding="utf-8")
        pooled = self._share(folder)
        inventory.record(
            folder, component, installed if lock is None else lock, sizes.measure(folder), pooled, toolchain.image
        )
        (folder / "ready").touch()
        return Environment(folder, toolchain, installed, log, finished.cpu_seconds)

    def _share(self, folder: Path) -> int:
        # Without a sandbox a test can write to its environment, and would write to all the others.
        if self.sandbox.name == Unconfined.name:
            return 0
        pooled = pool.share(folder / "files", self.folder / pool.FOLDER)
        sizes.note(self.folder / pool.FOLDER)
        return pooled


def _used(environment: Environment, store: Store) -> Environment:
    inventory.mark_used(environment.folder)
    store.held.callback(inventory.mark_used, environment.folder)
    return environment


def _open(folder: Path, toolchain: Toolchain) -> Environment | None:
    if not (folder / "ready").exists():
        return None
    lock = (folder / "lock").read_text(encoding="utf-8")
    return Environment(folder, toolchain, lock, (folder / "install.log").read_bytes())


def _fingerprint(component: Component, tree: Tree) -> str:
    language = language_named(component.language)
    inputs = language.install_inputs(component, tree)
    settings = (component.name, component.version, component.install, component.constraints, *component.tools.items())
    packages = [sorted(component.system_packages)] if component.system_packages else []
    described = json.dumps([settings, sorted(component.variables.items()), inputs, *packages])
    return digest(described, *(language.install_essence(component, path, tree[path]) for path in inputs))[:16]
