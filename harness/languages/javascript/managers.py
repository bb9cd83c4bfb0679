"""The package managers, and which of them a project uses."""

import re
from dataclasses import dataclass, field
from datetime import UTC, datetime

from harness.git.tree import Tree, text
from harness.languages.common import inside
from harness.languages.javascript.packages import Package, parse

NPM_LOCKS = ("npm-shrinkwrap.json", "package-lock.json")
LOCKS = (*NPM_LOCKS, "yarn.lock", "pnpm-lock.yaml")
FORGET_LOCKS = f"rm -f {' '.join(LOCKS)}"
# Apart from the install, because one package that cannot download a browser must not undo it.
_RUN_SCRIPTS = "timeout 600 {} rebuild || true"
_PEERS_INSTALLED_SINCE = datetime(2021, 10, 26, tzinfo=UTC)
_PNPM_BY_LOCK = {"5.3": "6", "5.4": "7", "6.0": "8", "6.1": "8", "9.0": "9"}
_NODE_FOR_PNPM = {"6": 12, "7": 14, "8": 16, "9": 18, "10": 18}


@dataclass(frozen=True)
class Manager:
    exact: str
    """Installs what the lock says. "" if the project has no lock."""
    loose: str
    add: str
    finish: tuple[str, ...] = ()
    tools: dict[str, str] = field(default_factory=dict)
    least_node: int = 10
    tolerates_extra_entries: bool = True
    """Whether `exact` accepts a lock that holds more than the manifests ask for."""


def npm(date: datetime, lock: bytes | None = None) -> Manager:
    """Before version 7, npm left peer dependencies alone, and projects of that time are full of conflicts."""
    version = (parse(lock or b"") or {}).get("lockfileVersion")
    old = version == 1 if version else date < _PEERS_INSTALLED_SINCE

    def command(verb: str) -> str:
        strict = f"npm {verb} --ignore-scripts"
        return f"{strict} --legacy-peer-deps" if old else f"{strict} || {strict} --legacy-peer-deps"

    add = "npm install --ignore-scripts " + ("--legacy-peer-deps" if old else "--force")
    least_node = 16 if version == 3 else 10
    exact = command("ci") if lock else ""
    return Manager(exact, command("install"), add, (_RUN_SCRIPTS.format("npm"),), least_node=least_node)


def choose(root: Package, tree: Tree, date: datetime) -> Manager:
    """By `packageManager`, else by the lock file. Without either it is npm, which alone can resolve as of a date."""
    named = re.match(r"(npm|yarn|pnpm)@(\d+(?:\.\d+)*)", str(root.fields.get("packageManager", "")))
    name, version = named.groups() if named else ("", "")
    locks = {each: text(tree, inside(root.folder, each)) for each in LOCKS}
    npm_lock = next((locks[each].encode() for each in NPM_LOCKS if locks[each]), None)
    pnpm_lock, yarn_lock = locks["pnpm-lock.yaml"], locks["yarn.lock"]
    has_pnpm_workspace = inside(root.folder, "pnpm-workspace.yaml") in tree
    if name in ("", "pnpm") and (pnpm_lock or has_pnpm_workspace):
        return _pnpm(version, pnpm_lock, date)
    if yarn_lock and (name == "yarn" or not npm_lock):
        return _yarn(version if name == "yarn" else "", yarn_lock)
    return npm(date, npm_lock)


def _pnpm(version: str, lock: str, date: datetime) -> Manager:
    written = re.search(r"lockfileVersion: '?(\d+\.\d+)", lock)
    by_lock = _PNPM_BY_LOCK.get(written[1], "6") if written else "9"
    version = version or ("10" if by_lock == "9" and date >= datetime(2025, 3, 1, tzinfo=UTC) else by_lock)
    return Manager(
        exact="pnpm install --frozen-lockfile --ignore-scripts" if lock else "",
        loose="pnpm install --no-frozen-lockfile --ignore-scripts",
        add="pnpm add --ignore-scripts --ignore-workspace-root-check",
        finish=(_RUN_SCRIPTS.format("pnpm --recursive"),),
        tools={"pnpm": version},
        least_node=_NODE_FOR_PNPM.get(version.partition(".")[0], 22),
        tolerates_extra_entries=False,
    )


def _yarn(version: str, lock: str) -> Manager:
    written = re.search(r"__metadata:\s+version: (\d+)", lock)
    if not written:
        options = "--ignore-scripts --ignore-engines --non-interactive"
        install = f"yarn install {options}"
        finish = (_RUN_SCRIPTS.format("npm"),)
        # Not --frozen-lockfile: in a workspace it installs what the lock lacks all the same, and does not record it.
        return Manager(install, install, f"yarn add -W {options}", finish, {"yarn": "1"})
    major = "2" if int(written[1]) <= 4 else "3" if int(written[1]) <= 6 else "4"
    return Manager(
        exact="yarn install --immutable",
        loose="yarn install",
        add="yarn add",
        # Not every release of Yarn 2 and 3 is in the registry. A project that commits its own gets that one.
        tools={"yarn": version if major == "4" and version.startswith("4.") else major},
        least_node=18 if major == "4" else 12,
        tolerates_extra_entries=False,
    )


def tool_package(name: str, version: str) -> str:
    return f"{'@yarnpkg/cli-dist' if name == 'yarn' and version.partition('.')[0] != '1' else name}@{version}"


def from_lock(step: str) -> str:
    """An install step as it is for a rebuild, when the stored lock is in place; "" if the lock covers it."""
    if FORGET_LOCKS in step:
        return ""
    adds = re.fullmatch(r"(npm (install|i)|(yarn|pnpm) add)( +-[\w-]+)*( +[^-\s;&|][^;&|]*)", step)
    if adds and not re.search(r" (--no-save|-g|--global)\b", step):
        return ""
    step = re.sub(r"\bnpm install(?=( --[\w-]+)*( \|\||;|$))", "npm ci", step)
    return step.replace("--no-frozen-lockfile", "--frozen-lockfile")
