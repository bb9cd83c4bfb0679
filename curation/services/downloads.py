"""An export as one zip file, and what it would hold."""

import tempfile
import zipfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Literal

from django.db.models import QuerySet

from curation.models import Task
from curation.services import exports
from curation.services.gates import Gatekeeper, Gates

ExportStatus = Literal["accepted", "verified"]
FILE_NAME = "patchbench.zip"


@dataclass(frozen=True)
class Preview:
    """How many tasks are in an export, and how many are out for each reason."""

    included: int
    leaking: int
    exit_code_only: int
    pending: int
    rejected: int
    unverified: int
    gated: list[tuple[str, int]]


def preview(status: ExportStatus, keep_leaks: bool, keep_exit_code: bool, gates: Gates) -> Preview:
    """Quick, so it cannot know of tasks whose context is too large for the format."""
    selected = exports.selection(status)
    clean = selected if keep_leaks else selected.filter(leaks=False)
    included = clean if keep_exit_code else clean.filter(verification__exit_code_only=False)
    others = Task.objects.exclude(pk__in=selected.values("pk"))
    gated = _gated(included, gates)
    return Preview(
        included=included.count() - gated.total(),
        gated=sorted(gated.items()),
        leaking=selected.count() - clean.count(),
        exit_code_only=clean.count() - included.count(),
        pending=others.filter(verified=True, review__in=(Task.Review.PENDING, Task.Review.DISPUTED)).count(),
        rejected=others.filter(verified=True, review=Task.Review.REJECTED).count(),
        unverified=others.filter(verified=False).count(),
    )


def _gated(tasks: QuerySet[Task], gates: Gates) -> Counter[str]:
    keeper, reasons = Gatekeeper(gates), Counter[str]()
    for task in tasks.only("weak", "unfair", "first_alike").iterator() if gates != Gates() else ():
        if why := keeper.objection(task):
            reasons[why] += 1
        else:
            keeper.admit(task)
    return reasons


def export_zip(status: ExportStatus, keep_leaks: bool, keep_exit_code: bool, gates: Gates) -> IO[bytes]:
    """An open temporary file that holds the dataset, with `left-out.txt` when tasks were left out."""
    with tempfile.TemporaryDirectory(prefix="patchmill-export-") as folder:
        dataset = Path(folder) / "patchbench"
        report = exports.export(
            dataset, status=status, keep_leaks=keep_leaks, keep_exit_code=keep_exit_code, gates=gates
        )
        file = tempfile.TemporaryFile()  # noqa: SIM115 - the response closes it
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
            for path in sorted(dataset.rglob("*")):
                archive.write(path, path.relative_to(dataset))
            if report.left_out:
                archive.writestr("left-out.txt", "".join(f"{task.id}: {task.why}\n" for task in report.left_out))
    file.seek(0)
    return file
