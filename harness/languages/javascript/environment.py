"""A JavaScript component as shell, for the sandbox and for a plain clone."""

import json
import posixpath
import re
import shlex
from importlib.resources import files

from harness.environments import shell
from harness.languages.base import Scripts
from harness.languages.javascript import inputs, managers
from harness.records import Component

_PLAIN = ".patchmill-node"
_CHUNK = 60_000
"""Characters of a lock in one plain command, which must fit in one argument of a process."""

_SETTINGS = {
    "npm_config_audit": "false",
    "npm_config_fund": "false",
    "npm_config_update_notifier": "false",
    "npm_config_engine_strict": "false",
    "npm_config_package_lock": "true",
    "npm_config_progress": "false",
    "npm_config_loglevel": "error",
    "npm_config_package_import_method": "copy",
    "npm_config_manage_package_manager_versions": "false",
    "YARN_NODE_LINKER": "node-modules",
    "YARN_ENABLE_TELEMETRY": "0",
    "YARN_ENABLE_IMMUTABLE_INSTALLS": "false",
    "YARN_ENABLE_HARDENED_MODE": "0",
    "HUSKY": "0",
    "CYPRESS_INSTALL_BINARY": "0",
    **dict.fromkeys(
        (
            "CI",
            "HUSKY_SKIP_INSTALL",
            "PUPPETEER_SKIP_DOWNLOAD",
            "PUPPETEER_SKIP_CHROMIUM_DOWNLOAD",
            "PLAYWRIGHT_SKIP_BROWSER_DOWNLOAD",
            "CHROMEDRIVER_SKIP_DOWNLOAD",
            "GECKODRIVER_SKIP_DOWNLOAD",
            "ELECTRON_SKIP_BINARY_DOWNLOAD",
            "SENTRYCLI_SKIP_DOWNLOAD",
            "DO_NOT_TRACK",
        ),
        "true",
    ),
}
_CREATE = """mkdir -p "$PATCHMILL_ENV/bin" "$PATCHMILL_ENV/workspace"
ln -s "$PATCHMILL_NODE" "$PATCHMILL_ENV/bin/node"
ln -s "$PATCHMILL_NPM/bin/npm-cli.js" "$PATCHMILL_ENV/bin/npm"
ln -s "$PATCHMILL_NPM/bin/npx-cli.js" "$PATCHMILL_ENV/bin/npx"
export npm_config_cache="$PATCHMILL_CACHE/npm" npm_config_store_dir="$PATCHMILL_CACHE/pnpm"
export XDG_CACHE_HOME="$PATCHMILL_CACHE/xdg" YARN_GLOBAL_FOLDER="$PATCHMILL_CACHE/yarn"
[ -d "${PATCHMILL_NODE%/bin/node}/include/node" ] && export npm_config_nodedir="${PATCHMILL_NODE%/bin/node}"
"""
# Yarn 1 spoils a cache that two installs write to.
_YARN_1 = 'export YARN_MUTEX="file:$PATCHMILL_CACHE/yarn.mutex"\n'
_CACHES = """export BABEL_CACHE_PATH="$PATCHMILL_BUILD_CACHE/babel.json" CACHE_DIR="$PATCHMILL_BUILD_CACHE"
export NODE_COMPILE_CACHE="$PATCHMILL_BUILD_CACHE/node" TS_NODE_CACHE_DIRECTORY="$PATCHMILL_BUILD_CACHE/ts-node"
export npm_config_update_notifier=false npm_config_offline=true npm_config_verify_deps_before_run=false
"""


def scripts(component: Component, lock: str | None) -> Scripts:
    activate = _activate(component, "$PATCHMILL_ENV/bin:$PATCHMILL_ENV/tools/node_modules/.bin") + "\n"
    settings = dict(_SETTINGS)
    if lock is None and component.resolved_at:
        settings["npm_config_before"] = component.resolved_at.isoformat()
    steps = component.install if lock is None else filter(None, map(managers.from_lock, component.install))
    stage = '"$TMPDIR/stage.cjs"'
    install = (
        _CREATE
        + _YARN_1 * (component.tools.get("yarn") == "1")
        + activate
        + f"printf %s {shlex.quote(_stage_source())} > {stage}\n"
        + "".join(f"{step} || exit\n" for step in _fetch_tools(component, '"$PATCHMILL_ENV/tools"'))
        + "".join(f"{line}\n" for line in shell.exports(settings))
        + f'node {stage} enter "$PATCHMILL_ENV" {_stage_settings(component)} || exit\n'
        + shell.steps(steps)
        + f'node {stage} seal "$PATCHMILL_ENV" {_stage_settings(component)} || exit\n'
        + shell.same_age('"$PATCHMILL_ENV"')
    )
    return Scripts(install, activate + _CACHES, shell.steps(component.build))


def plain_commands(component: Component, lock: str) -> tuple[list[str], str]:
    """The manifests are those of the lock while the install runs, as the clone's may lack what the fix adds."""
    activate = _activate(component, f"$PWD/{_PLAIN}/node_modules/.bin")
    stage = f"node {_PLAIN}/stage.cjs {{}} {_PLAIN} "
    enter, leave = (stage.format(verb) + _stage_settings(component) for verb in ("enter", "leave"))
    # With spaces, since bash takes `((` for arithmetic.
    steps = [f"( {step} )" for step in map(managers.from_lock, component.install) if step]
    install = " && ".join([*shell.exports(_SETTINGS), enter, *steps])
    return [
        f"mkdir -p {_PLAIN} && echo '*' > {_PLAIN}/.gitignore && : > {_PLAIN}/lock",
        *(f"printf %s {shlex.quote(lock[at : at + _CHUNK])} >> {_PLAIN}/lock" for at in range(0, len(lock), _CHUNK)),
        f"printf %s {shlex.quote(_stage_source())} > {_PLAIN}/stage.cjs",
        *_fetch_tools(component, _PLAIN),
        f'{activate} && ({install}; installed=$?; {leave} && exit "$installed")',
    ], activate


def _activate(component: Component, tools: str) -> str:
    """As `npm run` would have it, without the cost of starting npm."""
    depth = 0 if component.folder == "." else component.folder.count("/") + 1
    programs = ":".join(f"$PWD/{'../' * level}node_modules/.bin" for level in range(depth + 1))
    return f'export CI=true NO_UPDATE_NOTIFIER=1 PATH="{programs}:{tools}:$PATH"'


def _fetch_tools(component: Component, folder: str) -> list[str]:
    packages = shlex.join(managers.tool_package(*tool) for tool in component.tools.items())
    install = f"npm install --prefix {folder} --no-save --no-audit --no-fund --ignore-scripts {packages}"
    return [install] if packages else []


def _stage_source() -> str:
    return files(__package__).joinpath("stage.cjs").read_text(encoding="utf-8")


def _stage_settings(component: Component) -> str:
    at_root = (re.match(r"\(cd ((?:\.\./)*\.\.) && ", step) for step in component.install)
    own_locks = {"yarn": ["yarn.lock"], "pnpm": ["pnpm-lock.yaml"]}
    settings = {
        "top": posixpath.relpath("/", f"/{component.folder}"),
        "root": next((match[1] for match in at_root if match), "."),
        "locks": managers.LOCKS,
        "ownLocks": next((own_locks[name] for name in component.tools if name in own_locks), managers.NPM_LOCKS),
        "fields": inputs.INSTALL_FIELDS,
        "leftOut": inputs.left_out(component),
    }
    return shlex.quote(json.dumps(settings))
