"""One environment's part of a run of `generate`."""

from collections import Counter
from collections.abc import Callable, Generator, Iterator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from curation.models import Attempt, Job, Repository
from curation.models.builds import Build
from curation.models.packing import pack
from curation.services import attempts, sites
from curation.services.failures import explain
from curation.services.features.choosing import Chooser, allowed_model
from curation.services.features.folder import Folder, Generated
from curation.services.features.trying import Trier, key_of
from curation.services.orders import order_for
from curation.services.parallel import Pool, Slow
from curation.services.repositories import add_repository
from harness.environments.overrides import parse_override
from harness.errors import CancelledError, PatchmillError
from harness.features.ground import Ground, not_python, prepare
from harness.features.kinds import Unfit
from harness.features.planning import Plan, plans_for, seeds_of
from harness.git.locations import without_credentials
from harness.git.store import open_store
from harness.records import Outcome, digest, printable
from harness.sandbox.base import Sandbox
from harness.stages.build import Order
from harness.stages.inputs import Wanted
from harness.stages.shapes import FAILURES, Disposition
from harness.stages.tasks import failure_record
from harness.wording import count


@dataclass
class EnvironmentRun:
    job: Job
    folder: Folder
    pool: Pool
    sandbox: Sandbox
    wanted: Wanted
    count: int
    timeout: float
    retry_failures: bool
    repository: Repository | None = None
    known: dict[str, Any] = field(default_factory=dict)
    """As much of the environment's record as there is so far."""

    @property
    def source(self) -> str:
        return str(self.wanted.environment["environment_id"]) if self.wanted.environment else self.wanted.url

    def results(self) -> Generator[Generated, None, None]:
        earlier = self.folder.results(self.source)
        failure = earlier.pop(Attempt.WHOLE, None)
        if self.folder.is_settled(self.source, self.count, retry_failures=self.retry_failures):
            yield from earlier.values()
            if failure and not self._has_tasks():
                yield failure
            return
        self.folder.finish(self.source, exhausted=False)
        kept = {key: each for key, each in earlier.items() if each.task_id or not self.retry_failures}
        yield from kept.values()
        try:
            with ExitStack() as held:
                yield from self._features(held, kept)
        except Unfit as unfit:
            yield self._fail(unfit)
        except (CancelledError, KeyboardInterrupt):
            self._note_failure("interrupted", "The run was stopped. Start it again to go on.")
            raise

    def _has_tasks(self) -> bool:
        return any(each.task_id for each in self.folder.results(self.source).values())

    def _features(self, held: ExitStack, earlier: Mapping[str, Generated]) -> Iterator[Generated]:
        repository, ground, plans = self._planned(held)
        trier = Trier(repository, ground, self.folder, self.source, self.retry_failures)
        results, left = list(earlier.values()), [plan for plan in plans if key_of(ground, plan) not in earlier]
        while left and (room := self.count - sum(bool(each.task_id) for each in results)) > 0:
            batch, left = left[:room], left[room:]
            self.pool.total = self.pool.done + len(batch)
            for result in self.pool.run(map(trier.begin, batch)):
                results.append(result)
                yield result
        if not any(each.task_id for each in results):
            causes = Counter(each.cause or each.reason for each in results).most_common()
            why = ", ".join(f"{number} {cause}" for cause, number in causes)
            tried = f"None of {count(len(results), 'feature')} passed the gates: {why}."
            if {each.outcome for each in results} == {Outcome.ERROR}:
                raise Unfit("only_errors", f"{tried} {results[0].detail}")
            raise Unfit("no_features", tried if results else "No test file is about a public function or class.")
        repository.attempts.filter(method=Attempt.Method.REMOVAL, kind=Attempt.WHOLE).delete()
        self.folder.finish(self.source, exhausted=not left)

    def _planned(self, held: ExitStack) -> tuple[Repository, Ground, list[Plan]]:
        repository, order = self._checked_out()
        site = sites.site_of(sites.mirror_of(repository.location), self.sandbox, self.pool.stop)
        store = held.enter_context(open_store(site.mirror, site.scratch))
        log = bytearray()
        try:
            known = self.known if "dockerfile" in self.known else None
            ground: Ground = self._slowly(f"Tracing {repository}", partial(prepare, site, store, order, log, known))
        finally:
            (logs := self.folder.run.state / "logs").mkdir(exist_ok=True)
            (logs / f"{digest(self.source)[:12]}.log").write_bytes(log)
        self.folder.add_environment(ground.environment)
        if self.wanted.environment and self.wanted.environment != ground.environment:
            self.pool.report(f"No recipe here gives the image of {repository}, so its environment was built anew")
        self.known = dict(ground.environment)
        return repository, ground, self._plans(repository, ground)

    def _plans(self, repository: Repository, ground: Ground) -> list[Plan]:
        """One test file at a time, so that the model is asked only while it is still allowed."""
        chooser, label = Chooser(ground, self.folder), f"Choosing features of {repository}"
        subjects, first = {}, None
        for seed in seeds_of(ground.survey):
            allowed = allowed_model(repository)
            first = first or allowed  # It remembers the formats that its server refuses.
            subjects[seed] = self._slowly(label, partial(chooser, seed, allowed and first))
        if chooser.fault:
            self.pool.report(f"The call graph chose, as the model failed: {chooser.fault}")
        plans: list[Plan] = self._slowly(label, partial(plans_for, ground.survey, subjects.__getitem__))
        return plans

    def _slowly(self, label: str, work: Callable[[], Any]) -> Any:
        """On the pool, so that it can be stopped. It is no item of the progress. Raises Unfit."""

        def attempt() -> Callable[[], Any]:
            try:
                found = work()
            except Unfit as unfit:
                found = unfit
            except Exception as error:
                found = Unfit("no_environment", explain(error))
            return lambda: found

        (found,) = self.pool.run([Slow(label, attempt)])
        self.pool.done -= 1
        if isinstance(found, Unfit):
            raise found
        return found

    def _checked_out(self) -> tuple[Repository, Order]:
        wanted = self.wanted
        if wanted.error:
            raise Unfit("no_environment", wanted.error)
        given, url = wanted.environment or {}, wanted.url
        written = (each for each in self.folder.environments.values() if each["repository"] == url)
        self.known = dict(next((each for each in written if given.get("commit") in (None, each["commit"])), given))
        if given and given["language"].lower() != "python":
            raise not_python(given["language"])
        self.pool.report(f"Fetching {url}")
        try:
            repository = self.repository = self.job.repository or add_repository(wanted.address, self.job.created_by)
            mirror = sites.fetched(repository, unless_it_has=self.known.get("commit", ""))
            commit = mirror.commit(self.known.get("commit", "HEAD"))
            override = parse_override(repository.override)
        except PatchmillError as error:
            raise Unfit("no_environment", f"It cannot be checked out. {error}") from None
        if not self.known:
            builds = Build.objects.filter(url=url, commit=commit.sha, outcome=Build.Outcome.BUILT)
            self.known = built.record if (built := builds.order_by("pk").last()) else {"commit": commit.sha}
        return repository, order_for(repository, url, commit, override, self.timeout, self.sandbox)

    def _note_failure(self, disposition: Disposition, error: str) -> dict[str, Any]:
        run, tasks = self.folder.run, self.folder.task_ids(self.known)
        record = failure_record(run.run_id, self.wanted.url, self.known, disposition, error, tasks)
        run.append(FAILURES, record)
        return record

    def _fail(self, unfit: Unfit) -> Generated:
        reason, detail, url = unfit.reason, printable(without_credentials(unfit.detail)), self.wanted.url
        record = self._note_failure("failed" if reason.outcome is Outcome.ERROR else "rejected", detail)
        commit, method = self.known.get("commit", ""), Attempt.Method.REMOVAL
        said: dict[str, Any] = {"reason": reason.value, "detail": detail, "kind": Attempt.WHOLE, "cause": unfit.cause}
        if repository := self.repository:
            row = Attempt(
                repository=repository, method=method, key=digest(Attempt.WHOLE, commit), base_commit=commit, **said
            )
            row.subject, row.packed_record = repository.name, pack(record)
            attempts.save(row)
        place = {"repository": url, "environment_id": record["environment_id"], "folder": str(self.folder.run.path)}
        result = Generated(commit, url, reason.outcome.value, **said, **place)
        self.folder.add_result(self.source, Attempt.WHOLE, result)
        # An environment that has given tasks can work, so the next start tries for the rest.
        self.folder.finish(self.source, exhausted=not self._has_tasks())
        return result
