"""What an imported task needs before the contract can run on it: its repository, sound patches and a recipe."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from django.db.models import Q

from curation.errors import ConflictError
from curation.exclusion import writing
from curation.models import Entry, Repository, Revision, Task
from curation.services import audits, sites, trail
from curation.services.leaks import screening
from curation.services.review.settling import reread, settle
from harness import difficulty, diffs
from harness.formats.published import NOWHERE
from harness.git.locations import is_local
from harness.git.mirror import HEAD, Mirror
from harness.git.store import open_store
from harness.records import Candidate
from harness.sources.imported import Mended, dependency_date, mend


@dataclass(frozen=True)
class Prepared:
    candidate: Candidate
    """Dated for its dependencies. The task keeps its row's date."""
    repairs: tuple[str, ...]


def entry_of(task: Task) -> Entry | None:
    """The row that made the task, if it was imported."""
    return task.entries.filter(outcome=Entry.Outcome.IMPORTED).defer("packed_fields").first()


def is_at_hand(repository: Repository, repos: Mapping[str, str]) -> bool:
    """False if it would have to be cloned by a name that only a row gave."""
    if sites.given_for(repository.name, repos) or sites.mirror_of(repository.location).path.exists():
        return True
    return (
        is_local(repository.location) and not repository.location.startswith(NOWHERE)
    ) or repository.commits.exists()


def find_mirror(task: Task, repos: Mapping[str, str]) -> Mirror:
    """A clone given for a repository that the home could not read is remembered, as if it had been given at import."""
    repository, base = task.repository, task.current.base_commit
    mirror = sites.mirror_holding(repository.name, base, repos, repository)
    address, own = sites.given_for(repository.name, repos), sites.mirror_of(repository.location)
    if address and not own.has(base):
        _remember(task, address, is_fetched=own.has(HEAD))
    return mirror


@writing()
def _remember(task: Task, address: str, *, is_fetched: bool) -> None:
    old = task.repository
    if not is_fetched and not Repository.objects.filter(location=address).exists():
        old.location, old.restricted = address, False
        old.save(update_fields=["location", "restricted"])
    else:
        kept = {name: getattr(old, name) for name in ("name", "override", "private", "model_allowed")}
        task.repository, _ = Repository.objects.get_or_create(location=address, defaults=kept)
        moved = Q(pk=task.pk) if is_fetched else Q(pk=task.pk) | Q(untried=True)
        old.tasks.filter(moved).update(repository=task.repository)
    sites.fetched(task.repository, task.current.base_commit)
    trail.record(None, "repository", f"{old} is now read from the clone given to verify", task)


def prepare(task: Task, mirror: Mirror) -> Prepared:
    """Stores a new revision if the code has to change. Raises Unsuitable."""
    with open_store(mirror, sites.scratch()) as store:
        mended = mend(store, task.current.candidate)
        date = dependency_date(store, mended.candidate)
    if mended.candidate.code_hash != task.current.code_hash:
        _revise(task, mended)
    return Prepared(replace(mended.candidate, date=date), mended.repairs)


@writing()
def _revise(task: Task, mended: Mended) -> None:
    """Reviews and runs go stale, as they were of other code. Findings are about the statement, and stay."""
    reread(task)
    old, candidate = task.current, mended.candidate
    if old.code_hash == candidate.code_hash:
        return  # Another process got here first.
    kept = ("statement", "statement_hash", "origin", "author_id", "fix_commit", "fixed_at")
    code = ("base_commit", "bug_patch", "test_patch", "gold_patch", "code_hash")
    task.revision = Revision.objects.create(
        task=task,
        number=old.number + 1,
        **{name: getattr(old, name) for name in kept},
        **{name: getattr(candidate, name) for name in code},
    )
    old.findings.filter(orphaned=False).update(revision=task.revision)
    spread = difficulty.spread_of(candidate.gold_patch)
    task.size = sum(file.added + file.removed for file in diffs.parse(candidate.gold_patch))
    task.files, task.places, task.difficulty = spread.files, spread.places, difficulty.level(spread)
    task.verification, task.verified, task.untried, task.review = None, False, True, Task.Review.PENDING
    task.save(
        update_fields=["revision", "size", "files", "places", "difficulty", "verification", "verified", "untried"]
    )
    settle(task)
    audits.settle(task)
    trail.record(None, "edited", f"revision {task.current.number}: {_sentence(mended.repairs)}", task)


def _sentence(repairs: Sequence[str]) -> str:
    return "; ".join(repairs) or "mended the patches"


def screen_again(task: Task) -> None:
    """At import the screen had the patch alone. Now it knows the code around it, and which tests fail."""
    revision = task.current
    with screening.screen_of(task) as screen:
        findings = screen(revision.statement)
    # An edit meanwhile has been screened in this way itself.
    with suppress(ConflictError), writing():
        reread(task, revision.number)
        screening.carry_over(revision, revision, findings)
        settle(task)
