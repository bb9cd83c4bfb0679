"""An environment record's Dockerfile, carried out step by step in the native sandbox, and a host for its scripts.

The host's /usr stands in for the base image and its Debian packages. All other steps really run.
"""

import json
import shlex
import shutil
from pathlib import Path

from harness.environments import network
from harness.languages.base import Registry
from harness.languages.registry import language_named
from harness.sandbox.base import SYSTEM_PATH, Command, Limits, Mount
from tests import featurebench
from tests.dockerfiles import parse


class ReplayedImage:
    def __init__(self, sandbox, folder, record):
        self.sandbox, self.folder, self.record = sandbox, folder, record
        self.variables = {"PATH": f"/tools:{SYSTEM_PATH}", "HOME": "/root", "MAMBA_ROOT_PREFIX": "/opt/conda"}
        for name in ("opt", "root", "testbed", "exchange"):
            (folder / name).mkdir(parents=True, exist_ok=True)

    def build(self):
        source = Path(self.record["repository"])
        tools = (Mount(Path(shutil.which("micromamba")).resolve(), "/tools/micromamba"), Mount(source, str(source)))
        own, pip = (language_named(name).registry() for name in (self.record["language"], "python"))
        registry = Registry({**pip.variables, **own.variables}, tuple({*pip.mounts, *own.mounts}), own.files)
        for word, rest in parse(self.record["dockerfile"]):
            if word == "ENV":
                pairs = shlex.split(rest.replace("$PATH", self.variables["PATH"]))
                self.variables |= dict(pair.split("=", 1) for pair in pairs)
            elif word == "RUN" and not rest.startswith("apt-get"):
                self._succeed(network.online(self._command(rest, "write", *tools), registry))
        return self

    def ask(self, action, *ids, first=""):
        """In a fresh container, where `first` runs before the activation."""
        exchange = self.folder / "exchange"
        (exchange / "response").unlink(missing_ok=True)
        (exchange / "request").write_text(json.dumps({"action": action, "test_ids": ids}))
        for name in ("activation", "runner"):
            (exchange / name).write_text(self.record["runtime"][name])
        script = (
            f"set -euo pipefail; {first or ':'}; cd /; source /exchange/activation; [[ $PWD = /testbed ]]\n"
            + ("" if first else "[[ -z $(git status --porcelain | tee /dev/stderr) ]]\n")
            + "bash /exchange/runner --request /exchange/request --response /exchange/response"
        )
        self._succeed(self._command(script, "throwaway", Mount(exchange, "/exchange", "write")))
        return featurebench.Response.model_validate_json((exchange / "response").read_bytes())

    def _command(self, script, access, *others):
        mounts = (Mount(self.folder / name, f"/{name}", access) for name in ("opt", "root", "testbed"))
        return Command(f"cd /testbed\n{script}", (*mounts, *others), self.variables, limits=Limits(900, 8 << 30))

    def _succeed(self, command):
        finished = self.sandbox.run(command)
        assert finished.exit_code == 0, f"{command.script[:1500]}\n{finished.output[-3000:].decode(errors='replace')}"
