"""An environment's activation and runner scripts, and the Dockerfile steps that give them what they need.

patchmill's sandbox keeps dependencies outside the checkout, and has entered the environment and built the project
before a script starts. It says so in $PATCHMILL_ENTERED, and the scripts then leave out those two steps.
"""

import json
import shlex
from collections.abc import Sequence
from dataclasses import dataclass

from harness.environments import dockerfile, shell
from harness.git.locations import without_credentials
from harness.languages.registry import language_named
from harness.records import Component, digest
from harness.runners.registry import RUNNERS
from harness.stages.bundle import Bundle, bundle

HOME = "/opt/patchmill-runner"
"""The runner's own Python, apart from the project's."""
PYTHON = "3.11"

_FOR_RUNNERS = ("language", "version", "runner", "folder", "arguments", "paths", "command", "report")
_CHUNK = 60_000
RUN_PYTHON = """"$runner/bin/python" -I -S -B -c 'import sys; sys.path[:0] = sys.argv[1:3]; del sys.argv[1:3]
{code}' "$own" "$(echo "$runner"/lib/python3.??/site-packages)\""""
"""Bash that runs `code` with the Python in $runner, and the bundle that was unpacked in $own."""
_RUNNER = """#!/bin/bash
# Usage: runner --request FILE --response FILE. Written by patchmill, whose {name} runner is packed below.
runner=${{PATCHMILL_RUNNER:-{home}}}
own=$(mktemp -d) || exit
trap 'rm -rf "$own"' EXIT
mkdir "$own/built" "$own/cache"
export PATCHMILL_WORKSPACE=${{PATCHMILL_WORKSPACE:-/testbed}} PATCHMILL_BUILT=${{PATCHMILL_BUILT:-$own/built}}
export PATCHMILL_BUILD_CACHE=${{PATCHMILL_BUILD_CACHE:-$own/cache}}
cat > "$own/settings.json" <<'SETTINGS'
{settings}
SETTINGS
{unpack}{python} "$@"
"""
_ANSWER = """import json, pathlib
from harness.stages.portable.program import main
main(json.loads(pathlib.Path(sys.path[0], "settings.json").read_bytes()))"""
_MAKE_JAVA_HELPERS = """import os, pathlib
from harness.languages.java import jdks, preparation
homes = {name: os.environ.get("PATCHMILL_" + name.upper()) for name in ("maven", "gradle")}
tools = {name: jdks.Found("", pathlib.Path(home)) for name, home in homes.items() if home}
jdk = jdks.jdk_at(pathlib.Path(os.environ["JAVA_HOME"]))
preparation.make_helpers(pathlib.Path(os.environ["PATCHMILL_JAVA_TOOLS"]), jdk, tools, preparation.on_host)"""
# A step may end in a trap that puts files back, so it gets a shell of its own, and only its variables are kept.
_ACTIVATION = """#!/bin/bash
cd "${{PATCHMILL_WORKSPACE:-/testbed}}"
if [[ -z ${{PATCHMILL_ENTERED:-}} ]]; then
  entered=$(set +u; {{ {enter}; }} >&2 || exit; set -o posix; export -p) || return 2> /dev/null || exit
  eval "$entered"; unset entered
fi
cd "${{PATCHMILL_WORKSPACE:-/testbed}}"
"""
# The image has no network when tests run. pytest's ids count cases in order, which a set's order must not change.
_OFFLINE = {
    "python": "export PYTHONHASHSEED=${PYTHONHASHSEED:-0} PIP_NO_INDEX=1",
    "go": "export GOPROXY=off GOSUMDB=off",
    "rust": 'export CARGO_NET_OFFLINE=true CARGO_BUILD_TARGET_DIR="${CARGO_BUILD_TARGET_DIR:-$PWD/target}"',
    "javascript": "export npm_config_offline=true npm_config_update_notifier=false",
}
# Or else each container would compile all dependencies again.
_WARM = {
    "go-test": "go test $GO_MODULE_FLAGS -vet=off -exec=true ./...",
    "cargo-test": "cargo build --tests --profile=test",
}
IGNORE_INSTALLED = (
    "mkdir -p .git/info && git -c core.quotePath=false ls-files --others --exclude-standard --directory "
    r"| sed 's/[][*?\]/\\&/g; s|^|/|' > /tmp/untracked && cat /tmp/untracked >> .git/info/exclude && rm /tmp/untracked"
)


@dataclass(frozen=True)
class Scripts:
    activation: str
    runner: str


def runner_bundle(component: Component) -> Bundle:
    return bundle("harness.stages.portable.program", _module_of(component))


def _module_of(component: Component) -> str:
    return str(vars(RUNNERS[component.runner])["__name__"])


def plain_entry(component: Component, lock: str) -> str:
    folder = f'cd "${{PATCHMILL_WORKSPACE:-/testbed}}"/{shlex.quote(component.folder)}'
    activate = language_named(component.language).plain_commands(component, lock)[1]
    return " && ".join([folder, *shell.exports(component.variables), activate])


def entry_and_build(component: Component, lock: str) -> tuple[str, str]:
    """Bash for the image: what enters the component's folder and environment, and what then builds it."""
    if needs_java_helpers(component):
        own = language_named(component.language).scripts(component, lock)
        return _java_prelude(component) + own.activate, own.build
    return f"{{ {plain_entry(component, lock)}; }} || exit\n", shell.steps(component.build)


def offline(component: Component) -> str:
    return f"{_OFFLINE.get(component.language, '')}\n"


def scripts_for(component: Component, lock: str) -> Scripts:
    enter, build = entry_and_build(component, lock)
    settings = {
        "runner": _module_of(component),
        "component": {name: getattr(component, name) for name in _FOR_RUNNERS},
        "prelude": f'if [[ $PATCHMILL_ENTERED ]]; then cd "$PATCHMILL_ENTERED" || exit; else\n{enter}fi\n'
        + offline(component),
        "build": f"[[ $PATCHMILL_ENTERED ]] && exit\n{build}" if component.build else "",
    }
    runner = _RUNNER.format(
        name=component.runner,
        home=HOME,
        settings=without_credentials(json.dumps(settings, indent=1)),
        unpack=runner_bundle(component).unpack('"$own"'),
        python=RUN_PYTHON.format(code=_ANSWER),
    )
    return Scripts(_ACTIVATION.format(enter=without_credentials(plain_entry(component, lock))), runner)


def python_steps(requirements: Sequence[str]) -> list[str]:
    """They give an image the runner's Python."""
    return [
        f"micromamba create --yes --quiet --prefix {HOME} --override-channels -c conda-forge python={PYTHON} pip"
        " && micromamba clean --yes --quiet --all --force-pkgs-dirs",
        *[f"{HOME}/bin/python -I -m pip install --no-cache-dir {shlex.join(requirements)}"] * bool(requirements),
    ]


def image_steps(component: Component, lock: str) -> list[str]:
    """They follow the project's own install. The last fails the image's build unless the tree is clean."""
    steps = [*python_steps(runner_bundle(component).requirements), *component_steps(component, lock)]
    return [*steps, f"{IGNORE_INSTALLED} && git diff --exit-code --stat HEAD"]


def component_steps(component: Component, lock: str) -> list[str]:
    """What running its tests needs beyond the plain install. The last of them does the fetching and compiling."""
    if needs_java_helpers(component):
        return list(map(without_credentials, _java_steps(component, without_credentials(lock))))
    if warm := _WARM.get(component.runner):
        entry = plain_entry(component, lock)
        return [without_credentials(f"{entry} && {warm} {shlex.join(component.arguments)} || true")]
    return []


def appending(text: str, file: str) -> list[str]:
    """Commands that each stay under the kernel's limit on one argument."""
    return [f"printf %s {shlex.quote(text[at : at + _CHUNK])} >> {file}" for at in range(0, len(text), _CHUNK)]


def needs_java_helpers(component: Component) -> bool:
    """These runners read what our extension of the build tool records."""
    return component.runner in ("maven", "gradle")


def _java_home(component: Component) -> str:
    return f"{HOME}/java" + f"-{digest(component.folder)[:8]}" * (component.folder != ".")


def _java_prelude(component: Component) -> str:
    places = {"PATCHMILL_ENV": f"{_java_home(component)}/env", "PATCHMILL_JAVA_TOOLS": f"{_java_home(component)}/tools"}
    variables = {**dockerfile.script_variables(component), **places, **component.variables}
    lines = [f'cd "$PATCHMILL_WORKSPACE"/{shlex.quote(component.folder)} || exit', *shell.exports(variables)]
    return "".join(f"{line}\n" for line in lines)


def _java_steps(component: Component, lock: str) -> list[str]:
    """The install of the sandbox, from the same lock: the plain one does not fetch what only running tests needs."""
    start = (
        f"runner={HOME} own=$(mktemp -d); trap 'rm -rf \"$own\"' EXIT\n"
        'export PATCHMILL_WORKSPACE=$PWD PATCHMILL_CACHE="$own/cache" TMPDIR="$own/tmp"\n'
        'mkdir "$PATCHMILL_CACHE" "$TMPDIR"\n' + _java_prelude(component)
    )
    unpack = bundle("harness.languages.java.preparation").unpack('"$own"')
    folder = f"{_java_home(component)}/env"
    return [
        f"mkdir -p {folder} && : > {folder}/lock",
        *appending(lock, f"{folder}/lock"),
        start + unpack + RUN_PYTHON.format(code=_MAKE_JAVA_HELPERS),
        start + language_named(component.language).scripts(component, lock).install,
    ]
