"""What one would write in an afternoon: for each commit a checkout, an environment, and the suite four times.

It is given every advantage but sharing and parallelism: the recipe and lock that worked, uv with a warm cache,
and bytecode kept between its runs. It runs in the sandbox, like all repository code.
"""

import threading
import time

from curation.models import Commit
from curation.services import sites
from harness.environments import network, shell
from harness.environments.cache import SETUP_LIMITS, command_in
from harness.git.store import open_store
from harness.languages.registry import language_named
from harness.records import Evidence
from harness.runners.registry import RUNNERS
from harness.sandbox.base import Mount
from harness.sandbox.choose import choose_sandbox
from harness.sources.history import candidate_from
from harness.workspace import targets_by_component

_PRELUDE = """
export UV_CACHE_DIR=/cache/uv UV_LINK_MODE=copy UV_NO_CONFIG=1 VIRTUAL_ENV=/env/venv PATH=/env/venv/bin:$PATH
pip() { "$PATCHMILL_UV" pip "$@"; }
"$PATCHMILL_UV" venv --python "$PATCHMILL_PYTHON" /env/venv
"""


def run_plain_script(commit: Commit) -> float:
    """Seconds for one commit; 0 for one that has no environment. Raises RuntimeError if the script fails."""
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
            folder = store.new_path("environment")
            folder.mkdir()
            (folder / "tests.patch").write_bytes(candidate.test_patch)
            (folder / "gold.patch").write_bytes(candidate.gold_patch)
            workspace = store.checkout(candidate.base_commit, store.new_path("checkout")).folder
            mounts = {
                **language.toolchain(component, site.environments.toolchains, site.stop).mounts,
                "PATCHMILL_ENV": Mount(folder, "/env", "write"),
                "PATCHMILL_CACHE": Mount(site.environments.downloads, "/cache", "write"),
                "PATCHMILL_WORKSPACE": Mount(workspace, "/testbed", "write"),
            }
            twice = [f"{RUNNERS[component.runner].plain_command(component, targets, tree, Evidence())} || true"] * 2
            install = f"pip install --no-deps {' '.join(setup.locks[component.name].split())}"
            steps = [install, "git -C /testbed apply /env/tests.patch", *component.build, *twice]
            steps += ["git -C /testbed apply /env/gold.patch", *component.build, *twice]
            command = command_in(sandbox, component, mounts, _PRELUDE + shell.steps(steps), SETUP_LIMITS)
            finished = sandbox.run(network.online(command, language.registry()))
            if finished.exit_code:
                raise RuntimeError(finished.output[-2000:].decode(errors="replace"))
        return time.monotonic() - started
