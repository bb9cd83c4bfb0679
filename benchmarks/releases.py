"""How long releases take in a large home. docs/figures.md has the method.

python -m benchmarks.releases [--tasks N] --home DIR

DIR must be new. It is filled with made-up tasks, each with a verification of 500 tests and a licence that is read.
"""

import argparse
import json
import multiprocessing
import os
import resource
import time
from collections.abc import Callable
from pathlib import Path

from curation.startup import start


def fill(count: int) -> None:
    from django.db import transaction
    from django.db.models import F

    from benchmarks import large_home
    from curation.models import Environment, Licence, Repository, Task, TaskLicence, Verification
    from harness import records, serialise
    from harness.licences.records import LICENCE_VERSION

    large_home.fill(count)
    recipe = records.Recipe((records.Component("python", "3.12", "pytest"),))
    with transaction.atomic():
        Repository.objects.update(declared_public=True)
        own = {}
        for each in Repository.objects.all():
            data = serialise.dump(records.Setup(recipe, {"python:.": f"{each.name}==1.0\n" * 100}))
            licence = Licence.objects.create(repository=each, found="MIT")
            own[each.pk] = (Environment.objects.create(repository=each, data=data), licence)
        evidence, tasks = Verification.objects.get().packed_evidence, Task.objects.values_list("pk", "repository")
        Verification.objects.bulk_create(
            Verification(pk=pk + 1, packed_evidence=evidence, environment=own[where][0]) for pk, where in tasks
        )
        TaskLicence.objects.bulk_create(
            TaskLicence(task_id=pk, version=LICENCE_VERSION, licence=own[where][1]) for pk, where in tasks
        )
        Task.objects.update(verification=F("pk") + 1, review="accepted", basis="review", leaks=False)


def measure() -> None:
    from django.db import connection
    from django.test import Client
    from django.test.utils import CaptureQueriesContext

    from curation.models import Task, User
    from curation.services.releases.cutting import cut
    from curation.services.releases.options import ReleaseOptions

    client = Client(headers={"Host": "localhost"})
    client.force_login(User.objects.filter(role=User.Role.CURATOR).get())

    def page(path: str) -> Callable[[], object]:
        def get() -> None:
            if (status := client.get(path).status_code) != 200:
                raise RuntimeError(f"{path} answered {status}")

        return get

    page("/releases/")()
    steps: dict[str, Callable[[], object]] = {
        "preview": page("/new-release/"),
        "cut all, public": lambda: cut(ReleaseOptions(name="all", public=True)),
        "cut to the plan": lambda: cut(ReleaseOptions(name="planned", plan=True)),
        "list": page("/releases/"),
        "release, last page": page("/releases/all/?page=999999"),
        "manifest": page("/releases/all/manifest.json"),
        "difference": page("/releases/planned/diff/"),
    }
    tasks = Task.objects.count()
    for name, step in steps.items():
        with CaptureQueriesContext(connection) as asked:
            started, cpu = time.perf_counter(), time.process_time()
            step()
            times = {"seconds": time.perf_counter() - started, "cpu_seconds": time.process_time() - cpu}
        figures = {key: round(value, 2) for key, value in times.items()}
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10
        print(
            json.dumps({"step": name, "tasks": tasks, **figures, "queries": len(asked), "peak_mib": peak}), flush=True
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--home", type=Path, required=True, metavar="DIR")
    parser.add_argument("--tasks", type=int, default=100_000, metavar="N")
    arguments = parser.parse_args()
    if arguments.home.exists():
        parser.error(f"{arguments.home} exists. A release cannot be removed, so give a new folder.")
    os.environ["PATCHMILL_HOME"] = str(arguments.home)
    # In a process of its own, so that filling does not count towards the peak of memory.
    filling = multiprocessing.Process(target=_start_and_fill, args=(arguments.tasks,))
    filling.start()
    filling.join()
    if filling.exitcode:
        raise SystemExit(filling.exitcode)
    start()
    measure()


def _start_and_fill(count: int) -> None:
    start()
    fill(count)


if __name__ == "__main__":
    main()
