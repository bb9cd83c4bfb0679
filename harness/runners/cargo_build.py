"""Compiling a Rust component's test programs, and what Cargo says about them."""

import json
import posixpath
import shlex
from dataclasses import dataclass, field
from typing import Any

from harness.git.tree import Tree
from harness.languages.config import items, strings, table
from harness.languages.rust import cargo
from harness.records import Component
from harness.runners.base import CANARY, from_root

_LIBRARIES = {"lib", "rlib", "dylib", "proc-macro"}
_READABLE_ERRORS = r"""sed -nE 's/.*"rendered":"(error([^"\\]|\\.)*)".*/\1/p' | sed 's/\\n/\n/g; s/\\"/"/g'"""
REWRITTEN = "patchmill-tests-rewritten"
"""A line of the report: a build script or a macro has touched a file that scoring put canaries in."""
_WATCH = f"""mapfile -d '' watched < <(grep -rlZE --include='*.rs' '{CANARY.pattern}' .)
stamps() {{ stat -Lc '%i %z' -- "${{watched[@]}}" 2>&1; }}; untouched=$(stamps)
"""


@dataclass
class Target:
    package: str
    folder: str
    """Of the package. Like `root`, from the repository's root."""
    root: str
    has_tests: bool
    has_examples: bool
    """Whether it is a library whose documentation Cargo would test."""
    variables: dict[str, str]
    """What Cargo would give the program."""
    program: str = ""
    """Empty if it did not compile."""
    library_built: bool = False
    errors: list[str] = field(default_factory=list)


def script(component: Component) -> str:
    report = '"$PATCHMILL_REPORT/report"'
    return (
        'rm -rf "$CARGO_BUILD_TARGET_DIR"/tmp/*\n'  # What an earlier run's tests left.
        f"cargo metadata --no-deps --format-version=1 > {report} || exit\n"
        f"{_WATCH}cargo build --tests --profile=test --keep-going --message-format=json "
        f"{shlex.join(component.arguments)} >> {report}; status=$?\n"
        f"""[[ $(stamps) = "$untouched" ]] || printf '\\n{REWRITTEN}\\n' >> {report}\n"""
        f"< {report} {_READABLE_ERRORS}; exit $status"
    )


def read_targets(component: Component, report: bytes, tree: Tree) -> list[Target] | None:
    """The targets of the chosen packages; None if Cargo could not read the manifests."""
    metadata, *messages = [table(_json(line)) for line in report.split(b"\n")]
    if not isinstance(top := metadata.get("workspace_root"), str):
        return None

    def local(path: object) -> str:
        return posixpath.normpath(from_root(component, posixpath.relpath(str(path) or top, top)))

    named = {word.partition("=")[2] for word in component.arguments if word.startswith("--package=")}
    everything = "--workspace" in component.arguments
    usual = strings(metadata.get("workspace_members" if everything else "workspace_default_members"))
    targets: dict[tuple[str, str], Target] = {}
    for package in map(table, items(metadata.get("packages"))):
        if package.get("name") in named if named and not everything else package.get("id") in usual:
            where = posixpath.dirname(str(package.get("manifest_path")))
            variables = {f"CARGO_PKG_{key.upper()}": str(package.get(key) or "") for key in ("name", "version")}
            variables["CARGO_MANIFEST_DIR"] = where
            programs = cargo.own_harness(cargo.manifest(tree, local(where)))
            for target in map(table, items(package.get("targets"))):
                has_tests = bool(target.get("test")) and target.get("name") not in programs
                has_examples = bool(target.get("doctest")) and not _LIBRARIES.isdisjoint(strings(target.get("kind")))
                root = local(target.get("src_path"))
                found = Target(str(package.get("name")), local(where), root, has_tests, has_examples, variables)
                targets[str(package.get("id")), root] = found
    for message in messages:
        _note(message, targets, local(table(message, "target").get("src_path", "")))
    return list(targets.values())


def _note(message: dict[str, Any], targets: dict[tuple[str, str], Target], root: str) -> None:
    package = str(message.get("package_id"))
    siblings = [each for (owner, _), each in targets.items() if owner == package]
    target = targets.get((package, root))
    if table(message, "message").get("level") == "error":
        # An error in a dependency stops every target.
        for each in [target] if target else targets.values():
            each.errors.append(str(message["message"].get("rendered")))
    elif message.get("reason") == "build-script-executed" and siblings:
        siblings[0].variables["OUT_DIR"] = str(message.get("out_dir"))
        pairs = (pair for pair in map(items, items(message.get("env"))) if len(pair) == 2)
        siblings[0].variables |= {str(name): str(value) for name, value in pairs}
    elif message.get("reason") == "compiler-artifact" and target:
        program = str(message.get("executable") or "")
        if table(message, "profile").get("test"):
            target.program = program
        elif program:
            target.variables[f"CARGO_BIN_EXE_{table(message, 'target').get('name')}"] = program
        else:
            target.library_built = True


def _json(line: bytes) -> object:
    try:
        return json.loads(line)
    except (ValueError, RecursionError):
        return None
