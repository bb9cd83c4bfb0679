"""The sandbox of containers, through a Docker engine: one container a command. See docs/docker.md."""

import math
import os
import shutil
import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path

from docker import types
from docker.errors import NotFound

from harness.errors import CancelledError, SetupError
from harness.locking import scratch_folder
from harness.sandbox.base import Command, Finished, Image, Images, Limits, Mount, SandboxError, base_variables
from harness.sandbox.copies import restored_afterwards
from harness.sandbox.docker_cleanup import remove_orphans
from harness.sandbox.docker_engine import HOME_LABEL, RUN_LABEL, Engine, reported
from harness.sandbox.docker_images import DockerImages
from harness.sandbox.docker_watch import WRAPPER, watch

_SCRIPT = "/patchmill/script"
_THREADS_A_PROCESS = 32
_GRACE_SECONDS = 60
"""How long after its time limit a container that nobody watches ends by itself."""


@dataclass
class DockerSandbox:
    engine: Engine
    images: Images | None
    base: Image
    user: tuple[int, int]
    """Who in a container makes files that are ours on the host."""
    name: str = "docker"
    overlays: bool = False

    def path(self, mount: Mount) -> str:
        return mount.target

    def run(self, command: Command, stop: threading.Event | None = None) -> Finished:
        stop = stop or threading.Event()
        if stop.is_set():
            raise CancelledError
        if any("\0" in text for text in (command.script, *command.variables.values())):
            raise SetupError("The command cannot be run (embedded null byte). Correct it with a recipe override.")
        with ExitStack() as stack:
            # Held for as long as this process lives, which tells its container from an orphan.
            own = stack.enter_context(scratch_folder(self.engine.scratch))
            for mount in command.mounts:
                if mount.access == "throwaway":
                    stack.enter_context(restored_afterwards(mount.source))
            mounts = list(self._mounts(command, own))
            with reported("The sandbox could not start"):
                container = self._create(command, mounts, own)
            stack.callback(self._remove, container)
            with reported("The sandbox could not start, or lost its engine"):
                return watch(self.engine.api, container, command.limits, stop)

    def _create(self, command: Command, mounts: list[types.Mount], own: Path) -> str:
        api, limits = self.engine.api, command.limits
        confinement = api.create_host_config(
            mounts=mounts,
            # As on the native sandbox, install steps reach a proxy or a registry on the host's loopback.
            network_mode="host" if command.network else "none",
            cap_drop=["ALL"],
            security_opt=["no-new-privileges"],
            read_only=True,
            tmpfs={"/tmp": f"rw,exec,nosuid,nodev,mode=1777,size={2 * limits.memory_bytes}"},
            # Larger than the memory, so that filling them is reported as going over that limit.
            shm_size=2 * limits.memory_bytes,
            mem_limit=limits.memory_bytes,
            memswap_limit=limits.memory_bytes,
            pids_limit=limits.processes * _THREADS_A_PROCESS,
            log_config=types.LogConfig(type="none"),
        )
        created = api.create_container(
            (command.image or self.base).id,
            entrypoint=["/bin/bash", "-c", WRAPPER, "bash"],
            command=[_SCRIPT, str(max(0, math.ceil(limits.seconds)) + _GRACE_SECONDS)],
            environment=base_variables("/tmp") | dict(command.variables),
            user="{}:{}".format(*self.user),
            hostname=None if command.network else "sandbox",
            working_dir="/tmp",
            labels={HOME_LABEL: self.engine.home, RUN_LABEL: own.name},
            host_config=confinement,
            # Or the SDK would give tests the proxies of ~/.docker/config.json, passwords and all.
            use_config_proxy=False,
        )
        return str(created["Id"])

    def _mounts(self, command: Command, own: Path) -> Iterator[types.Mount]:
        uid, gid = self.user
        files = {
            _SCRIPT: command.script,
            "/etc/passwd": f"sandbox:x:{uid}:{gid}::/tmp/home:/bin/sh\nroot:x:0:0::/root:/bin/sh\n"
            "nobody:x:65534:65534::/:/bin/false\n",
            "/etc/group": f"sandbox:x:{gid}:\nroot:x:0:\nnogroup:x:65534:\n",
        }
        if not command.network:
            files["/etc/hosts"] = "127.0.0.1 localhost sandbox\n::1 localhost\n"
        for target, content in files.items():
            (own / Path(target).name).write_bytes(os.fsencode(content))
            yield types.Mount(target, str(own / Path(target).name), "bind", read_only=True)
        # The engine refuses a second mount at one place. The last wins, as on the native sandbox.
        for number, mount in enumerate({mount.target: mount for mount in command.mounts}.values()):
            source = mount.source.resolve()
            if mount.access == "read" and source.is_file():
                # Such as the host's certificates: only the home is known to be within the engine's sight.
                source = Path(shutil.copy(source, own / f"file-{number}"))
            yield types.Mount(mount.target, str(source), "bind", read_only=mount.access == "read")

    def _remove(self, container: str) -> None:
        with reported("Docker could not remove a container"), suppress(NotFound):
            self.engine.api.remove_container(container, v=True, force=True)


def open_sandbox(scratch: Path | None = None) -> DockerSandbox:
    """Proves by a real container that the engine can work in `scratch`. Raises SandboxError, with the cure."""
    if scratch is None:
        scratch = Path(tempfile.gettempdir(), f"patchmill-docker-{os.getuid()}")
        scratch.mkdir(mode=0o700, exist_ok=True)
        if scratch.lstat().st_uid != os.getuid():
            raise SandboxError(f"{scratch} belongs to another user. Remove it, or set TMPDIR.")
    engine = Engine(scratch)
    with reported("Docker does not describe itself"):
        about = engine.api.info()
    if about.get("OSType") != "linux":
        raise SandboxError("This Docker engine runs Windows containers. Switch it to Linux containers.")
    if about.get("MemoryLimit") is False:
        raise SandboxError("This Docker engine cannot limit a container's memory. Give it the memory cgroup.")
    images = DockerImages(engine)
    base, failures = images.base(), []
    # With a rootless engine, it is the container's root who is us.
    for user in dict.fromkeys([(os.getuid(), os.getgid()), (0, 0)]):
        sandbox = DockerSandbox(engine, images, base, user)
        if not (failure := _probe(sandbox)):
            remove_orphans(engine)
            return sandbox
        failures.append(failure)
    raise SandboxError(
        f"Docker answers, but its containers cannot work in {engine.scratch} ({failures[0]}). The engine must see "
        "patchmill's home at the same path: use an engine on this machine, share the folder in Docker Desktop's "
        "settings, or, inside a container, mount the home from the host at the path that it has there."
    )


def _probe(sandbox: DockerSandbox) -> str:
    with scratch_folder(sandbox.engine.scratch) as folder:
        token, answer = os.urandom(8).hex(), folder / "answer"
        (folder / "question").write_text(token)
        command = Command("cat /probe/question > /probe/answer", (Mount(folder, "/probe", "write"),), limits=Limits(60))
        try:
            said = sandbox.run(command).output.decode(errors="replace").strip()
        except SandboxError as error:
            return str(error).partition(": ")[2].rpartition(". ")[0]
        if not answer.is_file():
            return said or "what they write does not arrive"
        if answer.stat().st_uid != os.getuid():
            return "what they write belongs to another user"
        return "" if answer.read_text() == token else said or "they see other files"


def check(scratch: Path | None = None) -> str:
    """Runs a container, and describes the engine for `doctor`. Raises SandboxError."""
    sandbox = open_sandbox(scratch)
    with reported("Docker does not describe itself"):
        version = sandbox.engine.api.version().get("Version", "")
    return f"Docker {version}, {sandbox.base.platform}"
