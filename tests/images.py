"""A Dockerfile, carried out step by step in the native sandbox.

The host's /usr stands in for the base image and its Debian packages. All other steps really run.
"""

import shlex
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from harness.environments import network
from harness.languages.base import Registry
from harness.languages.registry import language_named
from harness.sandbox.base import SYSTEM_PATH, Command, Finished, Limits, Mount, Sandbox
from harness.stages.scripts import HOME
from tests.dockerfiles import parse

_KEPT = ("opt", "root", "testbed", "tmp")
_JDKS = Path("/usr/lib/jvm")
_JAVA_TRUST = Path("/etc/ssl/certs/java/cacerts")


class Image:
    def __init__(self, sandbox: Sandbox, folder: Path, host_programs: Sequence[str] = ()) -> None:
        """With `host_programs`, these and our own Python stand in for all from conda-forge, which saves time."""
        self.sandbox, self.folder = sandbox, folder
        self.stand_ins: list[Mount] = []
        self.skipped: tuple[str, ...] = ("apt-get",)
        prefixes = {Path(shutil.which(name) or name).resolve().parents[1] for name in host_programs if name != "python"}
        if host_programs:
            prefixes.add(Path(sys.base_prefix))
            self.stand_ins = [Mount(each, str(each)) for each in prefixes if not each.is_relative_to("/usr")]
            self.stand_ins.append(Mount(Path(sys.prefix), HOME))
            self.skipped += ("micromamba create", f"{HOME}/bin/python -I -m pip")
        path = ":".join(["/tools", *(f"{each}/bin" for each in sorted(prefixes)), SYSTEM_PATH])
        self.variables = {"PATH": path, "HOME": "/root", "MAMBA_ROOT_PREFIX": "/opt/conda"}
        # An image is one file system, and steps link files from the home folder into the temp folder.
        self.variables["TMPDIR"] = "/root/tmp"
        for name in (*_KEPT, "empty", "root/tmp"):
            (folder / name).mkdir(parents=True, exist_ok=True)
        # The steps would prefer a JDK there, and the base image has none.
        if _JDKS.is_dir():
            self.stand_ins.append(Mount(folder / "empty", str(_JDKS)))

    def build(self, dockerfile: str, languages: Sequence[str], *mounts: Mount, context: Path = Path()) -> None:
        if micromamba := shutil.which("micromamba"):
            mounts += (Mount(Path(micromamba).resolve(), "/tools/micromamba"),)
        known = [language_named(name).registry() for name in ("python", *languages)]
        # A JVM reads neither $HOME nor the variables that name the host's certificates.
        jvm = "-Duser.home=/root" + f" -Djavax.net.ssl.trustStore={_JAVA_TRUST}" * _JAVA_TRUST.is_file()
        known.append(Registry({"JAVA_TOOL_OPTIONS": jvm}))
        registry = Registry(
            {name: value for each in known for name, value in each.variables.items()},
            tuple({mount for each in known for mount in each.mounts}),
            {name: value for each in known for name, value in each.files.items()},
        )
        for word, rest in parse(dockerfile):
            if word == "ENV":
                pairs = shlex.split(rest.replace("$PATH", self.variables["PATH"]))
                self.variables |= dict(pair.split("=", 1) for pair in pairs)
            elif word == "COPY":
                source, target = rest.split()
                shutil.copy(context / source, self.folder / target.lstrip("/"))
            elif word == "RUN" and not rest.startswith(self.skipped):
                finished = self.sandbox.run(network.online(self._command(rest, "write", mounts), registry))
                assert finished.exit_code == 0, f"{rest[:1500]}\n{finished.output[-3000:].decode(errors='replace')}"

    def run(self, script: str, *mounts: Mount) -> Finished:
        """In a fresh container, with no network."""
        return self.sandbox.run(self._command(script, "throwaway", mounts))

    def _command(self, script: str, access: Literal["write", "throwaway"], others: Sequence[Mount]) -> Command:
        mounts = (*(Mount(self.folder / name, f"/{name}", access) for name in _KEPT), *self.stand_ins, *others)
        return Command(f"cd /testbed\n{script}", mounts, self.variables, limits=Limits(900, 8 << 30))
