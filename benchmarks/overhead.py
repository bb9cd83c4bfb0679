"""What patchmill adds to one test run, and how long `--help` takes: python -m benchmarks.overhead [--files N]"""

import argparse
import json
import os
import subprocess
import tempfile
import threading
import time
from dataclasses import replace
from pathlib import Path
from statistics import median

from benchmarks import made_up
from benchmarks.program import command, patchmill
from curation.startup import start
from harness import records
from harness.git.store import open_store
from harness.sandbox.base import Command, Finished, Sandbox
from harness.sandbox.choose import choose_sandbox
from harness.sandbox.throttled import Throttled
from harness.states import States
from harness.workspace import Workspace

REPEATS = 20


class Clocked(Throttled):
    """Adds up the time that commands take by a clock inside the sandbox."""

    def __init__(self, sandbox: Sandbox) -> None:
        super().__init__(sandbox, 1)
        self.inside = 0.0

    def run(self, command: Command, stop: threading.Event | None = None) -> Finished:
        script = f'began=$EPOCHREALTIME\n(\n{command.script}\n)\nstatus=$?; echo " $began $EPOCHREALTIME"; exit $status'
        finished = super().run(replace(command, script=script), stop)
        output, began, ended = finished.output.rsplit(b" ", 2)
        self.inside += float(ended) - float(began)
        return replace(finished, output=output)

    def outside(self) -> float:
        """A clock that stands still while a command runs."""
        return time.monotonic() - self.inside


def run_overhead() -> dict[str, object]:
    from curation.models import Task
    from curation.services import sites
    from curation.services.tasks import setup_of
    from curation.services.verifications import Unsaved

    task, sandbox = Task.objects.get(), Clocked(choose_sandbox("native", sites.scratch()))
    site = sites.site_of(sites.mirror_of(task.repository.location), sandbox, threading.Event())
    setup, candidate = setup_of(task), task.current.candidate
    runs, snapshots = [], []
    for _ in range(REPEATS):
        with open_store(site.mirror, site.scratch) as store:
            tree = States(store, candidate).after
            built = {each.name: site.environments.get(each, store, tree) for each in setup.recipe.components}
            started = sandbox.outside()
            workspace = Workspace(site, store, tree, setup.recipe, built)
            prepared = sandbox.outside()
            run = workspace.run("after", (), 300)
            Unsaved.of(candidate, records.Verification(None, "", runs=(run,))).save(task.repository)
            ran = sandbox.outside()
        runs.append(ran - prepared)
        snapshots.append(prepared - started + sandbox.outside() - ran)
    return {
        "overlays": sandbox.overlays,
        "tests": len(run.results),
        "run_ms": round(1000 * median(runs)),
        "slowest_run_ms": round(1000 * max(runs)),
        "snapshot_ms": round(1000 * median(snapshots)),
    }


def help_ms() -> int:
    times = []
    for _ in range(REPEATS):
        started = time.monotonic()
        subprocess.run(command("--help"), stdout=subprocess.DEVNULL, check=True)
        times.append(time.monotonic() - started)
    return round(1000 * median(times))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=5000, metavar="N")
    files = parser.parse_args().files
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder, "home")
        patchmill(home, "mine", made_up.create(Path(folder, "repo"), made_up.Shape(tests=500, files=files)))
        os.environ["PATCHMILL_HOME"] = str(home)
        start()
        print(json.dumps({"files": files, **run_overhead(), "help_ms": help_ms()}))


if __name__ == "__main__":
    main()
