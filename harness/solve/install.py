"""An agent that is installed by a command: once, with the network, where no task is in sight."""

import re
import sys
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from harness.environments import inventory, network, shell, sizes
from harness.environments.cache import SETUP_LIMITS, Environments, setup_failure
from harness.errors import SetupError
from harness.languages.base import Registry
from harness.languages.javascript.nodes import host_nodes
from harness.languages.registry import language_named
from harness.locking import locked, remove_tree, scratch_folder
from harness.records import Component, digest
from harness.sandbox.base import Command, Mount
from harness.space import require_space

TARGET = "/patchmill/agent"
_FOLDER = "agents"
"""Beside those of the repositories' environments, and laid out like one, so that the quota and `gc` cover it."""

_BEFORE = r"""
cd "$PATCHMILL_AGENT" && mkdir bin "$TMPDIR/tools" || exit
export UV_CACHE_DIR=/cache/uv UV_LINK_MODE=copy UV_NO_CONFIG=1 UV_PYTHON_DOWNLOADS=never UV_COMPILE_BYTECODE=1
export UV_PYTHON="$PATCHMILL_PYTHON" UV_TOOL_DIR="$PWD/tools" UV_TOOL_BIN_DIR="$PWD/bin" VIRTUAL_ENV="$PWD/venv"
export npm_config_prefix="$PWD" npm_config_cache=/cache/npm npm_config_update_notifier=false
export PATH="$TMPDIR/tools:$PWD/venv/bin:$PWD/bin:$PATH"
ln -s "$PATCHMILL_UV" "$TMPDIR/tools/uv"
uv venv --quiet venv || exit
printf '#!/bin/sh\nUV_PYTHON="$VIRTUAL_ENV" exec uv pip "$@"\n' | tee "$TMPDIR/tools/pip3" > "$TMPDIR/tools/pip"
chmod +x "$TMPDIR"/tools/pip*
if [[ $PATCHMILL_NODE ]]; then
  ln -s "$PATCHMILL_NODE" bin/node
  ln -s "$PATCHMILL_NPM/bin/npm-cli.js" "$TMPDIR/tools/npm"
fi
"""
# A script that asks PATH for Node would get the task's, which may be too old for it.
_AFTER = r"""
for program in venv/bin/*; do
  [[ -x $program && ! -e bin/${program##*/} && ! -L $program ]] && ln -s "../$program" bin
done
for program in bin/*; do
  if [[ $PATCHMILL_NODE ]] && head -c 99 "$program" | grep -qax '#! */usr/bin/env node.\?'; then
    sed -i --follow-symlinks "1s|.*|#!$PWD/bin/node|" "$program"
  fi
done
"""


@dataclass(frozen=True)
class Installed:
    files: Mount
    toolchains: tuple[Mount, ...]


def installed(command: str, environments: Environments, scratch: Path, held: ExitStack) -> Installed:
    """Nothing evicts it until `held` is closed. Raises SetupError and DiskError."""
    python = Component("python", "{}.{}".format(*sys.version_info), "")
    tools = [python, *(Component("javascript", str(major), "") for major in list(host_nodes())[:1])]
    found = [
        language_named(each.language).toolchain(each, environments.toolchains, environments.stop) for each in tools
    ]
    mounts = {name: mount for toolchain in found for name, mount in toolchain.mounts.items()}
    key = digest(command, _BEFORE, _AFTER, *(toolchain.identity for toolchain in found))
    folder = environments.folder.parent / _FOLDER / key[:24]
    held.enter_context(locked(inventory.use_lock(folder), environments.stop, shared=True))
    with locked(folder.with_suffix(".lock"), environments.stop):
        if not (folder / "ready").exists():
            if environments.disk:
                environments.disk.make_room(environments.stop)
            try:
                _install(command, folder, mounts, environments, scratch)
            finally:
                if not (folder / "ready").exists():
                    remove_tree(folder)
    inventory.mark_used(folder)
    return Installed(Mount(folder / "files", TARGET), tuple(mounts.values()))


def _install(command: str, folder: Path, tools: dict[str, Mount], environments: Environments, scratch: Path) -> None:
    remove_tree(folder)
    (folder / "files").mkdir(parents=True)
    require_space(folder)
    registry = _registries()
    with scratch_folder(scratch) as downloads:
        mounts = tools | {
            "PATCHMILL_AGENT": Mount(folder / "files", TARGET, "write"),
            "PATCHMILL_CACHE": Mount(downloads, "/cache", "write"),
        }
        # The environment has no pip of its own.
        step = re.sub(r"\b(python3? -m|uv) pip\b", "pip", command)
        variables = {name: mount.target for name, mount in mounts.items()}
        run = Command(_BEFORE + shell.steps([step]) + _AFTER, tuple(mounts.values()), variables, limits=SETUP_LIMITS)
        finished = environments.sandbox.run(network.online(run, registry), environments.stop)
    log = network.redact(finished.output, registry)
    if finished.exit_code or finished.exceeded:
        require_space(folder)
        cause = str(setup_failure("agent's install", finished, log)).rpartition(" See the log")[0]
        raise SetupError(f"{cause} Correct the install command.", log)
    (folder / "install.log").write_bytes(log)
    inventory.record(folder, Component("agent", "", ""), command, sizes.measure(folder), 0)
    (folder / "ready").touch()


def _registries() -> Registry:
    python, node = (language_named(name).registry() for name in ("python", "javascript"))
    return Registry(
        {**python.variables, **node.variables},
        python.mounts + node.mounts,
        {**python.files, **node.files},
        python.secrets + node.secrets,
    )
