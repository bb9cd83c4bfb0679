"""The build stage: an environment record or a failure for each repository, in a run folder and as rows."""

import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from curation.exclusion import writing
from curation.models import Job, Repository
from curation.models.builds import Build
from curation.models.packing import pack
from curation.services import sites
from curation.services.builds import BuildOptions
from curation.services.failures import explain
from curation.services.orders import order_for
from curation.services.parallel import Pool, Slow
from curation.services.progress import Progress
from curation.services.repositories import add_repository
from harness.environments.overrides import parse_override
from harness.errors import CancelledError, PatchmillError
from harness.git.locations import without_credentials
from harness.records import digest, printable
from harness.sandbox.base import Sandbox
from harness.stages.build import Order, build_environment
from harness.stages.folder import RunFolder, Selection, open_run
from harness.stages.inputs import Wanted, read_listing, wanted_at
from harness.stages.shapes import ENVIRONMENTS, FAILURES, Failure, environment_id
from harness.workspace import Site

_STORED_LOG = 2_000_000


@dataclass(frozen=True)
class Skipped:
    """A repository that an earlier start of the run has settled."""

    url: str
    record: dict[str, Any]


@dataclass
class _Attempt:
    wanted: Wanted
    repository: Repository | None = None
    commit: str = ""
    seconds: float = 0.0
    log: bytearray = field(default_factory=bytearray)


def work(job: Job, repos: Mapping[str, str], progress: Progress) -> Iterator[Build | Skipped]:
    options = BuildOptions.model_validate(job.options)
    wanted = [wanted_at(job.repository.location)] if job.repository else read_listing(Path(options.listing))
    source, wanted = options.listing or wanted[0].url, wanted[: options.limit]
    pool = Pool(options.jobs, progress, len(wanted))
    sandbox = pool.sandbox(options.sandbox)
    path = Path(options.out) if options.out else sites.home() / "builds" / f"job-{job.pk}"
    selection: Selection = "non-success" if options.retry_failures else "unseen"
    sources = {"repository_source": source, "ref": options.ref or None, "limit": options.limit}
    with open_run(path, "build", {"input": source, "ref": options.ref}, selection, **sources) as folder:
        run = _Run(folder, options, pool, sandbox, job)
        settled = _settled(folder, options.retry_failures)
        for url in (each.url for each in wanted if each.url in settled):
            pool.done += 1
            yield Skipped(url, settled[url])
        try:
            yield from pool.run(run.begin(each) for each in wanted if each.url not in settled)
        except (CancelledError, KeyboardInterrupt):
            run.note_interruption()
            raise


def _settled(folder: RunFolder, retry_failures: bool) -> dict[str, dict[str, Any]]:
    """By repository, not by commit: a success is not made again because the branch has moved."""
    failures = [] if retry_failures else folder.records(FAILURES)
    records = [each for each in failures if each.get("disposition") != "interrupted"] + folder.records(ENVIRONMENTS)
    return {str(each.get("repository")): each for each in records}


@dataclass
class _Run:
    folder: RunFolder
    options: BuildOptions
    pool: Pool
    sandbox: Sandbox
    job: Job
    unfinished: dict[str, _Attempt] = field(default_factory=dict)

    def begin(self, wanted: Wanted) -> Build | Slow[Build]:
        attempt = self.unfinished[wanted.url] = _Attempt(wanted)
        if wanted.error:
            return self._store(attempt, Failure("failed", "input", "bad_row", wanted.error))
        self.pool.report(f"Fetching {wanted.full_name or wanted.url}")
        try:
            repository = attempt.repository = self.job.repository or add_repository(wanted.address, self.job.created_by)
            mirror = sites.fetched(repository)
            if wanted.private:
                Repository.objects.filter(pk=repository.pk).update(private=True)
            commit = mirror.commit(self.options.ref or "HEAD")
            override = parse_override(repository.override)
        except PatchmillError as error:
            return self._store(attempt, Failure("failed", "checkout", "checkout_failed", str(error)))
        attempt.commit = commit.sha
        order = order_for(repository, wanted.url, commit, override, self.options.timeout, self.sandbox)
        site = sites.site_of(mirror, self.sandbox, self.pool.stop)
        return Slow(f"Building {repository}", partial(self._build, attempt, site, order))

    def _build(self, attempt: _Attempt, site: Site, order: Order) -> Callable[[], Build]:
        started = time.monotonic()
        result: dict[str, Any] | Failure
        try:
            result = build_environment(site, order, attempt.log)
        except Failure as failure:
            result = failure
        except Exception as error:
            result = Failure("failed", "checkout", "checkout_failed", explain(error))
        attempt.seconds = time.monotonic() - started
        return partial(self._store, attempt, result)

    def note_interruption(self) -> None:
        for attempt in self.unfinished.values():
            stopped = Failure("interrupted", "build", "interrupted", "The run was stopped. Start it again to go on.")
            self.folder.append(FAILURES, self._failure_record(attempt, stopped))

    def _failure_record(self, attempt: _Attempt, failure: Failure, log: Path | None = None) -> dict[str, Any]:
        wanted, commit = attempt.wanted, attempt.commit
        failure.error = without_credentials(failure.error)
        return failure.record(
            wanted.url,
            run_id=self.folder.run_id,
            task_id=wanted.full_name or wanted.url,
            github_id=wanted.github_id,
            ref=self.options.ref,
            commit=commit,
            environment_id=commit and environment_id(wanted.url, commit),
            diagnostics_path=log and str(log),
        )

    def _write_log(self, attempt: _Attempt) -> Path | None:
        if not attempt.log:
            return None
        path = self.folder.state / "logs" / f"{digest(attempt.wanted.url)[:12]}-{time.time_ns() // 10**6}.log"
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(attempt.log)
        return path

    def _store(self, attempt: _Attempt, result: dict[str, Any] | Failure) -> Build:
        """The row comes first. After a kill before the line is written, the next start replaces that row."""
        log, url = self._write_log(attempt), attempt.wanted.url
        record = self._failure_record(attempt, result, log) if isinstance(result, Failure) else result
        fields = {
            **{name: record.get(name, "") for name in ("language", "category", "error", "environment_id", "image")},
            "repository": attempt.repository,
            "commit": attempt.commit,
            "outcome": record.get("disposition", Build.Outcome.BUILT),
            "points": len(record.get("verified_test_points", ())),
            "sandbox": self.sandbox.name,
            "seconds": attempt.seconds,
            "packed_record": pack(record),
            "packed_log": pack(printable(attempt.log[-_STORED_LOG:].decode(errors="replace"))),
        }
        with writing():
            row, _ = Build.objects.update_or_create(run_id=self.folder.run_id, url=url, defaults=fields)
        self.folder.append(FAILURES if isinstance(result, Failure) else ENVIRONMENTS, record)
        del self.unfinished[url]
        return row
