"""Recipes for Cargo packages and workspaces."""

import posixpath
import re
import shlex
from dataclasses import replace

import tomli_w

from harness.errors import SetupError
from harness.git.tree import Tree, text
from harness.languages import common
from harness.languages.base import Situation
from harness.languages.config import items, parse_toml, strings, table
from harness.languages.rust import cargo
from harness.languages.rust.environment import WITHOUT
from harness.languages.rust.toolchain import suitable_versions
from harness.records import Component

# `--publish-time` is unstable; RUSTC_BOOTSTRAP opens it to a stable Cargo.
RESOLVE_AS_OF = 'RUSTC_BOOTSTRAP=1 cargo generate-lockfile -Zunstable-options --publish-time "$RESOLVED_AT"'
# Cargo takes a yanked release only from a lock file, so each that it asks for is written into one.
RESOLVE_NEWEST = (
    "rm -f Cargo.lock; export CARGO_RESOLVER_INCOMPATIBLE_RUST_VERSIONS=fallback; "
    "for _ in {1..20}; do said=$(cargo update --workspace 2>&1) && break; "
    r"[[ $said =~ requirement\ \`([^ ]+).*version\ ([^ ]+)\ is\ yanked ]] || break; "
    r"""printf '[[package]]\nname = "%s"\nversion = "%s"\nsource = "%s"\n' "${BASH_REMATCH[@]:1}" """
    "registry+https://github.com/rust-lang/crates.io-index >> Cargo.lock; done"
)
_UNSUITABLE_FEATURE = re.compile(r"nightly|unstable|bench|no[_-]?std|^docs?(_?rs)?$|clippy|rustc-dep-of-std")


def recipes(situation: Situation) -> list[Component]:
    tree, folder = situation.after, situation.folder
    common.require_readable(common.inside(folder, "Cargo.toml"), tree, parse_toml, "TOML")
    if not (root := cargo.manifest(tree, folder)):
        raise SetupError(f"There is no Cargo.toml in {folder!r}, so the rules cannot build it.")
    channel = "".join(text(tree, common.inside(folder, name)) for name in ("rust-toolchain", "rust-toolchain.toml"))
    needed = (table(root, place).get("rust-version") for place in ("package", "workspace.package"))
    oldest = next((each for each in needed if isinstance(each, str) and re.fullmatch(r"\d+(\.\d+)*", each)), "1")
    versions = [situation.version] if situation.version else suitable_versions(oldest, situation.date)
    packages = _packages(situation)
    selection = tuple(f"--package={name}" for name in packages.values()) if "workspace" in root else ()
    features = [
        f"{name}/{feature}" if selection else feature
        for package, name in packages.items()
        for feature in _features(situation, package)
    ]
    locked = common.inside(folder, "Cargo.lock") in tree
    dropped = _dropped(situation.start, tree, folder)
    dated = not locked and bool(cargo.registry_dependencies(tree, folder))
    best = Component(
        language="rust",
        version=versions[0],
        runner="cargo-test",
        folder=folder,
        install=(*[RESOLVE_AS_OF] * dated, *dropped),
        variables={"RUSTC_BOOTSTRAP": "1"} if "nightly" in channel else {},
        arguments=(*selection, *[f"--features={','.join(features)}"] * bool(features)),
        resolved_at=situation.date if dated else None,
        pinned=not dated,
    )
    newest = replace(best, install=(RESOLVE_NEWEST, *dropped), resolved_at=None, pinned=False)
    spare = " ".join(_spare_dependencies(situation))
    lean = [replace(each, variables={**each.variables, WITHOUT: spare}) for each in (best, newest) if spare]
    return [
        best,
        *[replace(best, arguments=selection)] * bool(features),
        *lean[:1],
        *[newest, *lean[1:]] * (dated or locked),
        *(replace(best, version=version) for version in versions[1:]),
    ]


def _packages(situation: Situation) -> dict[str, str]:
    """The names of the touched packages that both sides have, by folder."""
    folders = sorted({cargo.package_of(path, situation.after) for path in situation.changed})
    sides = (situation.start, situation.after)
    names = {each: {table(cargo.manifest(tree, each), "package").get("name") for tree in sides} for each in folders}
    return {folder: str(found.pop()) for folder, found in names.items() if len(found) == 1 and None not in found}


def _features(situation: Situation, package: str) -> list[str]:
    """Those that are off by default, and without which the changed code or its tests would not be compiled."""
    tree = situation.after
    values = cargo.manifest(tree, package)
    wanted: set[str] = set()
    for path in situation.changed:
        if path.endswith(".rs") and cargo.package_of(path, tree) == package:
            module = posixpath.basename(path.removesuffix(".rs").removesuffix("/mod"))
            wanted |= _named_features(text(tree, path))
            for parent in (f"{posixpath.dirname(path)}/mod.rs", common.inside(package, "src/lib.rs")):
                gates = re.findall(rf"((?:#\[.*\]\s*)+)(?:pub\S*\s+)?mod {re.escape(module)};", text(tree, parent))
                wanted |= _named_features("".join(gates))
            targets = (table(each) for each in items(values.get("test")) if table(each).get("name") == module)
            wanted |= {feature for target in targets for feature in strings(target.get("required-features"))}
    wanted &= cargo.features(values) & cargo.features(cargo.manifest(situation.start, package))
    return sorted(name for name in wanted - cargo.default_features(values) if not _UNSUITABLE_FEATURE.search(name))


def _spare_dependencies(situation: Situation) -> list[str]:
    """Test dependencies that neither the sources nor the changed tests name. One that cannot be built stops all."""
    tree, folder = situation.after, situation.folder
    values = cargo.manifest(tree, folder)
    own = (path for path in tree if path.endswith(".rs") and path.startswith(common.inside(folder, "src/")))
    changed = (path for path in situation.changed if path.endswith(".rs"))
    words = {word for path in (*own, *changed) for word in re.findall(r"\w+", text(tree, path))}
    names = table(values, "dev-dependencies").keys() - table(values, "dependencies").keys()
    return sorted(name for name in names if re.fullmatch(r"[\w-]+", name) and name.replace("-", "_") not in words)


def _named_features(source: str) -> set[str]:
    return set(re.findall(r'(?<!not\()\bfeature\s*=\s*"([\w+.-]+)"', source))


def _dropped(start: Tree, after: Tree, folder: str) -> tuple[str, ...]:
    """One environment serves both sides, so it also holds what only the starting state asks for."""
    kept = cargo.registry_dependencies(after, folder)
    gone = [wanted for key, wanted in cargo.registry_dependencies(start, folder).items() if key not in kept]
    if not gone:
        return ()
    values = {
        "package": {"name": "earlier", "version": "0.0.0"},
        "dependencies": {f"d{number}": wanted for number, wanted in enumerate(gone)},
        "lib": {"path": "Cargo.toml"},
    }
    manifest = shlex.quote(tomli_w.dumps(values))
    return (f'(cd "$(mktemp -d)" && printf %s {manifest} > Cargo.toml && cargo fetch) || true',)
