"""A setting as changes to a runner's command. The runners themselves run as they do in verification."""

import re
import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from importlib.resources import files

from harness.git.tree import Tree
from harness.records import Component
from harness.runners.base import file_of, within
from harness.runners.jvm.cases import Sources
from harness.runners.node import selection
from harness.runners.node.session import SEPARATOR

_JUNIT_ORDER = (
    "-Djunit.jupiter.testmethod.order.default=org.junit.jupiter.api.MethodOrderer$Random "
    "-Djunit.jupiter.testclass.order.default=org.junit.jupiter.api.ClassOrderer$Random "
    "-Djunit.jupiter.execution.order.random.seed="
)


@dataclass(frozen=True)
class Change:
    arguments: tuple[str, ...] = ()
    """After the recipe's own."""
    command: str = ""
    """In place of the recipe's."""
    shell: str = ""
    """Runs first."""
    plugins: Mapping[str, bytes] = field(default_factory=dict)
    libtest_only: str = ""
    libtest_options: tuple[str, ...] = ()


def export(name: str, value: object) -> str:
    return f"export {name}={shlex.quote(str(value))}\n"


def by_name(component: Component, test: str, tree: Tree) -> Change | None:
    """Picks the one test from its file. None if the runner cannot."""
    name = re.sub(r" #\d+$", "", test.partition("::")[2])
    if not name:
        return None
    match component.runner:
        case "pytest":
            return _pytest("ONLY", within(component, test))
        case "jest" | "vitest" | "mocha":
            option = "--grep" if component.runner == "mocha" else "--testNamePattern"
            return Change((f"{option}=^ ?{selection.any_of([name])}$",))
        case "node-test":
            return Change((f"--test-name-pattern=^{selection.escaped(name.rpartition(SEPARATOR)[2])}$",))
        case "go-test":
            return Change(("-run=" + "/".join(f"^{re.escape(part)}$" for part in name.split("/")),))
        case "cargo-test" if name.partition("::")[0] != "doc":
            return Change(libtest_only=name)
        case "maven" | "gradle":
            *classes, method = name.partition("[")[0].split("::")
            package, dot, _ = Sources(component, tree).class_of(file_of(test)).rpartition(".")
            owner = package + dot + "$".join(classes)
            if component.runner == "gradle":
                return Change((f"--tests={owner}.{method}",))
            return Change((f"-Dtest={owner}#{method}", "-Dsurefire.failIfNoSpecifiedTests=false"))
    return None


def shuffled(component: Component, seed: str) -> Change:
    match component.runner:
        case "pytest":
            return _pytest("SEED", seed)
        case "jest":
            return Change(("--randomize", f"--seed={seed}"))
        case "vitest":
            return Change(("--sequence.shuffle.tests", "--sequence.shuffle.files", f"--sequence.seed={seed}"))
        case "mocha":
            command = f'{component.command.strip() or "mocha"} --require "$PATCHMILL_REPORT/mocha-shuffle.cjs"'
            plugins = _plugin("node/mocha-shuffle.cjs")
            return Change(command=command, shell=export("PATCHMILL_FLAKY_SEED", seed), plugins=plugins)
        case "go-test":
            return Change((f"-shuffle={seed}",))
        case "cargo-test":
            return Change(libtest_options=("-Zunstable-options", f"--shuffle-seed={seed}", "--test-threads=1"))
    # Java's generator starts much the same way from neighbouring seeds.
    spread = str(int(seed) * 2654435761 % 2**31)
    # Through the JVM, since Gradle does not pass its own properties on to the tests.
    return Change(shell=f'export JAVA_TOOL_OPTIONS="$JAVA_TOOL_OPTIONS "{shlex.quote(_JUNIT_ORDER + spread)}\n')


def clock_at(component: Component, moment: str) -> Change:
    """The clock starts at the moment, and runs on from there."""
    shift = round((datetime.fromisoformat(moment) - datetime.now(UTC)).total_seconds(), 3)
    if component.runner == "pytest":
        return _pytest("SHIFT", shift)
    preload = 'export NODE_OPTIONS="$NODE_OPTIONS --require=$PATCHMILL_REPORT/clock.cjs"\n'
    return Change(shell=export("PATCHMILL_FLAKY_SHIFT", shift) + preload, plugins=_plugin("node/clock.cjs"))


def _pytest(name: str, value: object) -> Change:
    shell = export(f"PATCHMILL_FLAKY_{name}", value)
    return Change(("-p", "patchmill_flaky"), shell=shell, plugins=_plugin("patchmill_flaky.py"))


def _plugin(path: str) -> dict[str, bytes]:
    return {path.rpartition("/")[2]: files("harness.runners").joinpath(f"plugins/{path}").read_bytes()}
