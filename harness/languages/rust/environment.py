"""A Rust component as shell. Its lock is Cargo.lock, which every run starts from."""

import os
import re
import shlex
from datetime import UTC
from pathlib import Path

import tomli_w

from harness.environments import shell
from harness.environments.network import host_setting
from harness.git.locations import without_credentials
from harness.git.tree import Tree
from harness.languages import common
from harness.languages.base import Registry, Scripts
from harness.languages.config import parse_toml, table
from harness.languages.rust import cargo
from harness.records import Component

WITHOUT = "CARGO_WITHOUT"
"""The variable that lists test dependencies to take out of Cargo.toml, for the install and for each run."""
_CHOOSES_VERSIONS = re.compile(r"cargo (generate-lockfile|update)|^rm -f Cargo\.lock")
_SETTINGS_FILE = "cargo-settings.toml"
_LONGEST_PLAIN_LOCK = 100_000

# Warnings that later compilers added must not fail a project that denies them all.
_LENIENT = 'export CARGO_BUILD_RUSTFLAGS="--cap-lints=allow" CARGO_BUILD_RUSTDOCFLAGS="--cap-lints=allow"'
_TOOLCHAIN = f"""export CARGO_HOME="$PATCHMILL_ENV/cargo" CARGO_TERM_COLOR=never CARGO_INCREMENTAL=0
export PATH="$CARGO_HOME/bin:$PATCHMILL_RUST_BIN:$PATH" CARGO_PROFILE_DEV_DEBUG=0 CARGO_PROFILE_TEST_DEBUG=0
export CARGO_BUILD_TARGET_DIR="$PATCHMILL_BUILD_CACHE" CARGO_CACHE_AUTO_CLEAN_FREQUENCY=never
{_LENIENT}
"""
_PREPARE = rf"""
mkdir -p "$CARGO_HOME/registry" "$PATCHMILL_CACHE/crates" "$PATCHMILL_ENV/build-cache"
[ ! -f "$HOME/{_SETTINGS_FILE}" ] || cp "$HOME/{_SETTINGS_FILE}" "$CARGO_HOME/config.toml"
flock "$PATCHMILL_CACHE/crates" cp -a "$PATCHMILL_CACHE/crates/." "$CARGO_HOME/registry"
export CARGO_BUILD_TARGET_DIR="$PATCHMILL_CACHE/cargo-target"
"""
_FETCH = r"""
cargo fetch --target "$(rustc -vV | sed -n 's/^host: //p')" || exit
cp Cargo.lock "$PATCHMILL_ENV/lock"
(cd "$CARGO_HOME/registry" && flock "$PATCHMILL_CACHE/crates" cp -an cache index "$PATCHMILL_CACHE/crates") 2> /dev/null
"""
# Cargo judges a project's own files by their times, so only dependencies, which it knows by version, are kept.
_WARM = r"""
if grep -q '^source = ' Cargo.lock; then
  cargo build --tests --profile test --keep-going --message-format=json {arguments} 2> /dev/null \
    | grep -E '^."reason":"(compiler-artifact|build-script-executed)","package_id":"[^"]*(registry|sparse|git)\+' \
    | grep -oE -- '-[0-9a-f]{{16}}[./"]' | cut -c 2-17 | sort -u > "$TMPDIR/units"
  (cd "$CARGO_BUILD_TARGET_DIR" && find debug -mindepth 2 -maxdepth 2 | grep -Ff "$TMPDIR/units" \
    | xargs -r -d '\n' cp -a --parents -t "$PATCHMILL_ENV/build-cache")
fi; true
"""
_OFFLINE = 'export CARGO_NET_OFFLINE=true; cp -p "$PATCHMILL_ENV/lock" Cargo.lock\n'
_LEAVE_OUT = f"for name in ${WITHOUT}; do cargo remove --quiet --offline --dev $name 2> /dev/null || true; done"
_PUT_BACK = """kept=$(mktemp) && cp Cargo.toml "$kept" && trap 'cp "$kept" Cargo.toml' EXIT"""


def scripts(component: Component, lock: str | None) -> Scripts:
    if lock is None:
        steps = f"{_date(component)}\n{shell.steps(component.install)}"
    else:
        steps = 'cp "$PATCHMILL_ENV/lock" Cargo.lock\n' + shell.steps(_steps_after_lock(component))
    warm = _WARM.format(arguments=shlex.join(component.arguments))
    lean = f"{_LEAVE_OUT}\n" * (WITHOUT in component.variables)
    install = _TOOLCHAIN + _PREPARE + lean + steps + _FETCH + warm
    may_build = any("cargo fetch" not in step for step in _steps_after_lock(component))
    unsorted = ("crates", *["cargo-target"] * may_build)
    return Scripts(install, _TOOLCHAIN + lean + _OFFLINE, shell.steps(component.build), unsorted=unsorted)


def plain_commands(component: Component, lock: str) -> tuple[list[str], str]:
    """A committed Cargo.lock is left as it is, since the fix may change it."""
    if component.pinned:
        steps = list(component.install)
    elif len(lock) > _LONGEST_PLAIN_LOCK:
        steps = [f"{_date(component)}; {step}" for step in component.install]
    else:
        steps = [f"[ -f Cargo.lock ] || printf %s {shlex.quote(lock)} > Cargo.lock", *_steps_after_lock(component)]
    if WITHOUT not in component.variables:
        return [*steps, "cargo fetch"], _LENIENT
    lean = f"{WITHOUT}={shlex.quote(component.variables[WITHOUT])} && {_PUT_BACK} && {_LEAVE_OUT}"
    return [f"{lean} && {{ {step}; }}" for step in (*steps, "cargo fetch")], f"{lean} && {_LENIENT}"


def _date(component: Component) -> str:
    date = component.resolved_at
    return f"RESOLVED_AT={date.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}" if date else "true"


def _steps_after_lock(component: Component) -> list[str]:
    return [step for step in component.install if not _CHOOSES_VERSIONS.search(step)]


def install_inputs(component: Component, tree: Tree) -> list[str]:
    others = (common.inside(component.folder, name) for name in ("Cargo.lock", ".cargo/config", ".cargo/config.toml"))
    return cargo.manifests_under(tree, component.folder) + [path for path in others if path in tree]


def registry() -> Registry:
    """Where the registries are stays in the environment, as offline builds need it. Tokens do not."""
    home = Path(os.environ.get("CARGO_HOME") or "~/.cargo")
    settings, credentials = (
        parse_toml((host_setting(home / name) or host_setting(home / f"{name}.toml")).encode()) or {}
        for name in ("config", "credentials")
    )
    places: dict[str, dict[str, str]] = {}
    tokens: dict[str, str] = {}
    for values in (settings, credentials, _registries_in_variables()):
        for name, entry in table(values, "registries").items():
            if index := table(entry).get("index"):
                places[name] = {"index": str(index)}
            if token := table(entry).get("token"):
                tokens[f"CARGO_REGISTRIES_{name.upper().replace('-', '_')}_TOKEN"] = str(token)
    public = without_credentials(tomli_w.dumps({"registries": places, "source": table(settings, "source")}))
    variables = tokens | {"CARGO_REGISTRY_GLOBAL_CREDENTIAL_PROVIDERS": "cargo:token"}
    return Registry(variables, files={_SETTINGS_FILE: public}, secrets=tuple(tokens.values()))


def _registries_in_variables() -> dict[str, object]:
    found: dict[str, dict[str, str]] = {}
    for variable, value in os.environ.items():
        if match := re.fullmatch(r"CARGO_REGISTRIES_(\w+)_(INDEX|TOKEN)", variable):
            found.setdefault(match[1].lower().replace("_", "-"), {})[match[2].lower()] = value
    return {"registries": found}
