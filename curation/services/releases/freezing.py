"""The chosen tasks' lines of the manifest. They are made from rows that never change, so no lock is needed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from curation.models import Environment, Task, Verification
from curation.models.packing import unpack
from curation.services.licences.gate import PublicGate
from curation.services.progress import Progress
from harness.errors import CancelledError, PatchmillError
from harness.formats.manifest import Line, environment_hash, tests_hash

_BATCH = 900


@dataclass(frozen=True)
class Frozen:
    lines: list[Line]
    exit_code_only: int


@dataclass(frozen=True)
class _Verified:
    tests: str
    environment: str
    exit_code_only: bool


def freeze(tasks: Sequence[Task], gate: PublicGate, progress: Progress) -> Frozen:
    lines, exit_code_only = [], 0
    for task, verified in _with_verifications(tasks, progress):
        dataset = gate.dataset_of(task)
        exit_code_only += verified.exit_code_only
        lines.append(
            Line(
                id=task.public_id,
                language=task.language,
                source=task.source,
                origin=task.origin,
                repo=task.repository.name,
                licence=gate.licence_of(task),
                dataset_licence=dataset.licence if dataset else "",
                code=task.current.code_hash,
                statement=task.current.statement_hash,
                tests=verified.tests,
                environment=verified.environment,
            )
        )
    return Frozen(lines, exit_code_only)


def _with_verifications(tasks: Sequence[Task], progress: Progress) -> Iterator[tuple[Task, _Verified]]:
    environments: dict[int, str] = {}
    for start in range(0, len(tasks), _BATCH):
        if progress.stop.is_set():
            raise CancelledError
        progress.report(start, len(tasks), "Hashing tasks")
        batch = tasks[start : start + _BATCH]
        rows = Verification.objects.filter(pk__in=[task.verification_id for task in batch], environment__isnull=False)
        new = {*rows.values_list("environment", flat=True)} - environments.keys()
        # Locks and test lists can be large, so only a few are held at a time.
        for each in Environment.objects.filter(pk__in=new).iterator(chunk_size=20):
            environments[each.pk] = environment_hash(each.setup)
        found: dict[int | None, _Verified] = {}
        columns = rows.values_list("pk", "packed_evidence", "environment", "exit_code_only")
        for pk, packed, environment, exit_code_only in columns.iterator(chunk_size=100):
            evidence = unpack(packed)
            tests = tests_hash(evidence["fail_to_pass"], evidence["pass_to_pass"])
            found[pk] = _Verified(tests, environments[environment], exit_code_only)
        for task in batch:
            if task.verification_id not in found:
                raise PatchmillError(f"{task} has no environment. Run `patchmill verify {task}`, then cut again.")
            yield task, found[task.verification_id]
