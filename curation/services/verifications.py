"""Storing what the engine found."""

import gzip
import json
from dataclasses import dataclass, replace

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from curation.models import Environment, Repository, Run, Verification
from curation.models.packing import pack
from curation.services import orphans
from curation.services.parallel import cores
from harness import records, serialise


def store_log(log: bytes) -> str:
    """Named by content: runs that print the same share a file, and storing again is harmless."""
    if not log:
        return ""
    key = records.digest(log)
    name = f"logs/{key[:2]}/{key[2:32]}.gz"
    content = gzip.compress(log, compresslevel=3, mtime=0)
    if orphans.renew(name) and default_storage.size(name) == len(content):
        return name
    return default_storage.save(name, ContentFile(content))


@dataclass(frozen=True)
class Unsaved:
    """A verification's rows. Making them is slow, so it is done before the database is locked."""

    row: Verification
    runs: list[Run]
    setup: records.Setup | None

    @classmethod
    def of(cls, candidate: records.Candidate, found: records.Verification) -> "Unsaved":
        row = Verification(
            code_hash=candidate.code_hash,
            outcome=found.outcome.value,
            reason=found.reason.value if found.reason else "",
            detail=records.printable(found.detail),
            packed_evidence=pack(serialise.dump(found.evidence)),
            fail_to_pass_count=len(found.evidence.fail_to_pass),
            pass_to_pass_count=len(found.evidence.pass_to_pass),
            exit_code_only="exit_code_only" in found.evidence.labels,
            cores=cores(),
            build_cpu_seconds=found.build_cpu_seconds,
            log=store_log(found.log),
        )
        runs = [
            Run(
                verification=row,
                side=run.side,
                early=run.early,
                problem=run.problem.detail if run.problem else "",
                seconds=run.seconds,
                cpu_seconds=run.cpu_seconds,
                packed_record=pack(serialise.dump(replace(run, log=b""))),
                log=store_log(run.log),
            )
            for run in found.runs
        ]
        return cls(row, runs, found.setup)

    def save(self, repository: Repository) -> Verification:
        if self.setup:
            data = serialise.dump(self.setup)
            self.row.environment, _ = Environment.objects.get_or_create(
                repository=repository, key=records.digest(json.dumps(data, sort_keys=True)), defaults={"data": data}
            )
        self.row.save()
        Run.objects.bulk_create(self.runs)
        return self.row
