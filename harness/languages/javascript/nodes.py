"""Finding a Node.js that suits a commit."""

import re
import subprocess
import threading
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache
from pathlib import Path

from harness.environments import conda, toolchains
from harness.errors import SetupError
from harness.languages.base import Packaged, Toolchain
from harness.records import Component
from harness.sandbox.base import Mount

OLDEST = 10
"""Older ones come with an npm that cannot resolve as of a date."""
_MANAGERS = (
    "~/.nvm/versions/node/*/bin",
    "~/.local/share/fnm/node-versions/*/installation/bin",
    "~/.volta/tools/image/node/*/bin",
    "~/.local/share/mise/installs/node/*/bin",
    "~/.asdf/installs/nodejs/*/bin",
    "/opt/hostedtoolcache/node/*/*/bin",
)
_COMPARISON = re.compile(r"(<=|>=|[<>=^~]|)\s*v?(\d{1,9}(?:\.\d{1,9}){0,2})[\w.*+-]*")

Version = tuple[int, ...]


@dataclass(frozen=True)
class Node:
    version: Version
    executable: Path
    npm: Path
    """The folder of the package."""


@cache
def _node(executable: Path) -> Node | None:
    """None for a version manager's shim, which works only in the user's shell, and for a Node without npm."""
    prefix = executable.parent.parent
    npm = next((p for p in (prefix / "lib/node_modules/npm", prefix / "share/nodejs/npm") if p.is_dir()), None)
    if executable.name != "node" or npm is None:
        return None
    try:
        said = subprocess.run([executable, "--version"], capture_output=True, text=True, check=True).stdout
        return Node(toolchains.version_key(said.strip().removeprefix("v")), executable, npm.resolve())
    except (OSError, ValueError, subprocess.CalledProcessError):
        return None


def host_nodes() -> dict[int, Node]:
    """One for each major version, those on PATH first."""
    found: dict[int, Node] = {}
    for node in filter(None, map(_node, toolchains.programs("node", _MANAGERS))):
        found.setdefault(node.version[0], node)
    return {major: node for major, node in found.items() if major >= OLDEST}


def available_toolchains() -> str:
    return repr((host_nodes(), toolchains.can_fetch()))


def describe_toolchains() -> str:
    return ", ".join(f"Node {major}" for major in host_nodes())


def satisfies(version: Version, wanted: str) -> bool:
    """By npm's ranges. What cannot be read allows everything."""

    def holds(operator: str, bound: Version) -> bool:
        own = version[: len(bound)]
        same = {"^": 1, "~": min(2, len(bound))}.get(operator, len(bound))
        ordered = {">=": own >= bound, ">": own > bound, "<=": own <= bound, "<": own < bound}
        return ordered.get(operator, own >= bound and own[:same] == bound[:same])

    options = (re.sub(r"(\S+) +- +(\S+)", r">=\1 <=\2", option) for option in wanted.split("||"))
    return any(
        all(holds(operator, toolchains.version_key(bound)) for operator, bound in _COMPARISON.findall(option))
        for option in options
    )


def _current_at(date: datetime) -> int:
    """An even version has entered long-term support each October."""
    return max(OLDEST, 2 * (date.year - 2013 - (date.month < 11)))


def suitable_versions(engines: str, pinned: str, date: datetime, least: int = OLDEST) -> list[str]:
    """At most two: the host's if it fits, and that of the commit's time. `pinned` is the text of `.nvmrc`.

    Raises SetupError when none can be had.
    """
    host = host_nodes()
    named = re.match(r"\s*v?(\d{1,3})\b", pinned)
    aim = max(least, int(named[1]) if named else _current_at(date))
    # Code that is developed on one version may use what earlier ones lack.
    floor = aim if named else least
    released = range(least + least % 2, _current_at(datetime.now(UTC)) + 3, 2)
    fetched = {major: (major, 999, 0) for major in released if toolchains.can_fetch()}
    versions = fetched | {major: node.version for major, node in host.items() if major >= least}
    fitting = [major for major, version in versions.items() if satisfies(version, engines)]
    if not fitting and satisfies((OLDEST - 1, 0, 0), re.sub(r"\b[0-9](\.[\dx*]+)*\b", "9", engines)):
        fitting = list(versions)  # It names only versions that are too old to use.
    if not fitting:
        raise SetupError(
            f"The project needs Node.js {engines or f'{least} or later'} with npm, and this machine has "
            f"{describe_toolchains() or 'none'}. Install one that fits, or put micromamba on PATH."
        )
    fitting.sort(key=lambda major: (abs(major - aim), -major))
    at_hand = [major for major in fitting if major in host and major >= floor]
    return [str(major) for major in dict.fromkeys(at_hand[:1] + fitting[:1])]


def toolchain(component: Component, folder: Path, stop: threading.Event) -> Toolchain:
    wanted = toolchains.version_key(component.version)
    node = host_nodes().get(wanted[0])
    parts = ["include/node"]
    if node is None or node.version[: len(wanted)] != wanted:
        node = _node(conda.install(folder, "nodejs", component.version, stop).resolve() / "bin/node")
        parts += ["lib", "ssl"]
    if node is None:
        raise SetupError(f"The Node.js {component.version} from conda-forge does not start. Install it by other means.")
    # At their own paths, and not the whole prefix, which may be ~/.local.
    prefix = node.executable.parent.parent
    mounts = {
        f"PATCHMILL_NODE_{number}": Mount(prefix / part, str(prefix / part))
        for number, part in enumerate(parts)
        if (prefix / part).is_dir() and not prefix.is_relative_to("/usr")
    }
    mounts["PATCHMILL_NODE"] = Mount(node.executable, str(node.executable))
    mounts["PATCHMILL_NPM"] = Mount(node.npm, str(node.npm))
    return Toolchain(f"{node.executable} {node.version}", mounts)


def packaged(component: Component, prefix: str) -> Packaged:
    variables = {"PATCHMILL_NODE": f"{prefix}/bin/node", "PATCHMILL_NPM": f"{prefix}/lib/node_modules/npm"}
    return Packaged((f"nodejs={component.version}",), variables)
