"""The part that the test scripts of all exported tasks share: our grader and the task's tests, packed into bash."""

import json
import re
import shlex
from collections.abc import Iterable
from dataclasses import replace
from pathlib import PurePosixPath

from harness import serialise
from harness.environments import dockerfile, services, shell
from harness.errors import PatchmillError
from harness.git.locations import without_credentials
from harness.languages.parsing import GRAMMAR_MODULES
from harness.records import Component, Gold
from harness.stages.bundle import Bundle, archived, bundle
from harness.stages.portable.grading import TESTBED, UNRESOLVED, Order
from harness.stages.scripts import HOME, RUN_PYTHON, entry_and_build, offline
from harness.states import States

_MISREAD = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]|\A\s|\s\Z|(?<=>>>)>|(?<=OMNIGRIL)_")
# The password of a service that the tests start is theirs to use.
_LOOPBACK_URL = re.compile(r"(://[^\s/]*@(?:localhost|127\.0\.0\.1|\[::1\])(?![\w.@-]))")
_GRADE = """import pathlib
from harness.stages.portable.grading import main
sys.exit(main(pathlib.Path(sys.path[0])))"""
# Harnesses read the log, to which tests can write. So each line of theirs is set off, and no marker is left whole.
_CORE = r"""# Written by patchmill, whose grader is packed below with this task's tests and fix. Keep it from solvers.
set +eux
runner={home} verdict=2 results=
own=$(mktemp -d) || exit
(
mkdir "$own/built" "$own/cache" && cd "$own" || exit
export PATCHMILL_WORKSPACE={testbed} PATCHMILL_BUILT=$own/built PATCHMILL_BUILD_CACHE=$own/cache
{grader}{task}{python}
) < /dev/null > "$own/log" 2>&1
status=$?
tr '\r' '\n' < "$own/log" | LC_ALL=C sed 's/>>>>/>>>_/g; s/OMNIGRIL_/OMNIGRIL-/g; s/^/| /'; echo
if [[ $status =~ ^(0|{unresolved})$ && -s $own/results ]]; then
  verdict=$((status != 0)) results=$(< "$own/results")
else
  echo "patchmill's grader ended with status $status, and gave no verdict."
fi
rm -rf "$own"
"""


def grader() -> Bundle:
    return bundle("harness.stages.portable.grading", *GRAMMAR_MODULES)


def labels(tests: Iterable[str]) -> list[str]:
    """Our ids, with an escape for each character that a harness would strip, split at or take for a marker."""
    return [_MISREAD.sub(lambda found: f"\\u{ord(found[0]):04x}", test) for test in tests]


def grading_script(gold: Gold, states: States) -> str:
    """Bash that prints the tests' log and sets two variables. Raises PatchmillError.

    $verdict is 0 for resolved, 1 for unresolved and 2 if the grader broke.
    $results has `[PASSED] label` or `[FAILED] label` for each listed test.
    """
    evidence, setup = gold.evidence, gold.setup
    if not evidence.fail_to_pass:
        raise PatchmillError("It has no fail_to_pass test, so nothing could show a fix. Verify it again.")
    tests = list(dict.fromkeys(evidence.fail_to_pass + evidence.pass_to_pass))
    if len(set(labels(tests))) < len(tests):
        raise PatchmillError("Two of its tests would have one name in a log. Quarantine one of them.")
    parts = {part.name: (part, *_shell(part, setup.locks[part.name])) for part in setup.recipe.components}
    order = Order(
        start=states.store.git("rev-parse", f"{states.start}^{{tree}}").decode().strip(),
        language=gold.candidate.language,
        recipe=replace(setup.recipe, components=tuple(replace(part, install=()) for part in setup.recipe.components)),
        targets=evidence.targets,
        labels=dict(zip(tests, labels(tests), strict=True)),
        preludes={name: prelude for name, (_, prelude, _) in parts.items()},
        builds={name: build for name, (part, _, build) in parts.items() if part.build},
        services={name: _services(part) for name, (part, _, _) in parts.items()},
    )
    files = {
        "task.json": _as_json(order).encode(),
        "test.patch": gold.candidate.test_patch,
        "gold.patch": gold.candidate.gold_patch,
    }
    return _CORE.format(
        home=HOME,
        testbed=TESTBED,
        grader=grader().unpack('"$own"'),
        task=Bundle(archived(files), ()).unpack('"$own"'),
        python=RUN_PYTHON.format(code=_GRADE),
        unresolved=UNRESOLVED,
    )


def _as_json(order: Order) -> str:
    """Test ids stay as they are, though a parameter may look like a URL with a password."""
    fields = serialise.dump(order)
    for name in ("recipe", "preludes", "builds", "services"):
        fields[name] = _public(fields[name])
    return json.dumps(fields)


def _public(value: object) -> object:
    if isinstance(value, dict):
        return {name: _public(inner) for name, inner in sorted(value.items())}
    if isinstance(value, list):
        return list(map(_public, value))
    if not isinstance(value, str):
        return value
    parts = _LOOPBACK_URL.split(value)
    return "".join(part if number % 2 else without_credentials(part) for number, part in enumerate(parts))


def _shell(component: Component, lock: str) -> tuple[str, str]:
    enter, build = entry_and_build(component, lock)
    if component.language == "rust":
        # As in the sandbox, the lock decides the versions, whatever the patch did to the file.
        file = PurePosixPath(TESTBED, component.folder, "Cargo.lock")
        enter = f"printf %s {shlex.quote(lock)} > {shlex.quote(str(file))}\n{enter}"
    return dockerfile.own_toolchain(component) + enter + offline(component), build


def _services(component: Component) -> str:
    known = services.known(component.services)
    if "postgresql" in known:
        raise PatchmillError("Its tests need PostgreSQL, which does not start as root. Use the format patchbench.")
    places = {name: path for name, path in dockerfile.script_variables(component).items() if name.endswith("_BIN")}
    return "".join(f"{line}\n" for line in shell.exports(places)) + services.start(component.services)
