"""What one would write in an afternoon: for each commit a checkout, an environment, and the suite four times.

It is given every advantage but sharing and parallelism: the recipe and lock that worked, uv for Python, and one home
folder for all commits, where package managers and Go's compiler keep their caches. It runs in the sandbox, like all
repository code.
"""

import threading
import time
from dataclasses import replace

from curation.models import Commit
from curation.services import sites
from harness.components import targets_by_component
from harness.environments import network, shell
from harness.environments.cache import SETUP_LIMITS, command_in
from harness.git.store import open_store
from harness.languages.registry import language_named
from harness.records import Component, Evidence
from harness.runners.registry import RUNNERS
from harness.sandbox.base import Mount
from harness.sandbox.choose import choose_sandbox
from harness.sources.history import candidate_from

_HOME = 'mkdir -p /cache/plain-home; cp -a "$HOME/." /cache/plain-home; export HOME=/cache/plain-home\n'
_TOOLCHAINS = {
    "python": """export UV_CACHE_DIR=/cache/uv UV_LINK_MODE=copy UV_NO_CONFIG=1 VIRTUAL_ENV=/env/venv
        PATH=/env/venv/bin:$PATH; pip() { "$PATCHMILL_UV" pip "$@"; }
        "$PATCHMILL_UV" venv --python "$PATCHMILL_PYTHON" /env/venv""",
    "go": 'PATH="$PATCHMILL_GO/bin:$PATH"',
    "rust": 'PATH="$PATCHMILL_RUST_BIN:$PATH"',
    "javascript": """ln -s "$PATCHMILL_NODE" /env/node; PATH=/env:$PATH
        for program in npm npx; do ln -s "$PATCHMILL_NPM/bin/$program-cli.js" /env/$program; done""",
    "java": """PATH="$JAVA_HOME/bin:$PATCHMILL_MAVEN/bin:$PATCHMILL_GRADLE/bin:$PATH"
        [ -f ~/trust ] || java -cp "$PATCHMILL_JAVA_TOOLS/classes" patchmill.Trust "$SSL_CERT_FILE" ~/trust
        trust="-Djavax.net.ssl.trustStore=$HOME/trust -Djavax.net.ssl.trustStorePassword=changeit"
        export JAVA_TOOL_OPTIONS="-Duser.home=$HOME $trust\"""",
}


def _set_up(component: Component, lock: str) -> tuple[list[str], str]:
    """The steps, and the line that comes before a build or a test run."""
    if component.language == "python":
        return [f"pip install --no-deps {' '.join(lock.split())}"], "true"
    return language_named(component.language).plain_commands(component, lock)


def run_plain_script(commit: Commit, *, runs_a_side: int = 2) -> float:
    """Seconds for one commit; 0 for one that has no environment. Raises RuntimeError if its set-up fails."""
    verification = commit.verification
    if verification is None or verification.environment is None or not verification.runs.exists():
        return 0.0
    setup = verification.environment.setup
    sandbox = choose_sandbox("native")
    site = sites.site_of(sites.mirror_of(commit.repository.location), sandbox, threading.Event())
    with open_store(site.mirror, site.scratch) as store:
        candidate = candidate_from(store, site.mirror.commit(commit.sha))
        tree = store.files(commit.sha)
        started = time.monotonic()
        for component, targets in targets_by_component(setup.recipe, verification.evidence.targets, tree):
            language = language_named(component.language)
            steps, activate = _set_up(component, setup.locks[component.name])
            test = RUNNERS[component.runner].plain_command(component, targets, tree, Evidence())
            for patch in ("tests", "gold")[: 2 * bool(runs_a_side)]:
                steps.append(f"git -C /testbed apply /env/{patch}.patch")
                steps += [f"{activate} && {{ {step}; }} || true" for step in (*component.build, *[test] * runs_a_side)]
            folder = store.new_path("environment")
            folder.mkdir()
            (folder / "tests.patch").write_bytes(candidate.test_patch)
            (folder / "gold.patch").write_bytes(candidate.gold_patch)
            (folder / "script").write_text(f"{_HOME}{_TOOLCHAINS[component.language]}\n{shell.steps(steps)}")
            workspace = store.checkout(candidate.base_commit, store.new_path("checkout")).folder
            mounts = {
                **language.toolchain(component, site.environments.toolchains, site.stop).mounts,
                "PATCHMILL_ENV": Mount(folder, "/env", "write"),
                "PATCHMILL_CACHE": Mount(site.environments.downloads, "/cache", "write"),
                "PATCHMILL_WORKSPACE": Mount(workspace, "/testbed", "write"),
            }
            limits = replace(SETUP_LIMITS, output_bytes=1 << 30)
            command = command_in(sandbox, component, mounts, "source /env/script", limits)
            finished = sandbox.run(network.online(command, language.registry()))
            if finished.exit_code:
                raise RuntimeError(finished.output[-2000:].decode(errors="replace"))
            (sites.home() / "plain-script.log").write_bytes(finished.output)
        return time.monotonic() - started
