"""Searching GitHub for repositories, and mining the ones that are picked."""

import uuid
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import astuple
from typing import Any

from django.db.models import Count, QuerySet
from pydantic import BaseModel

from curation.exclusion import writing
from curation.models import Job, Repository, User
from curation.models.github import Discovered, Discovery
from curation.services import hosting, jobs, listings, repositories
from curation.services.options import MineOptions
from curation.services.progress import Progress
from harness.errors import PatchmillError
from harness.github import host
from harness.github.client import connect
from harness.github.filters import Search
from harness.github.search import Step, Window, beginning, steps

MOST_PICKED = 100
_MOST_WARNINGS = 200


class DiscoverOptions(BaseModel):
    discovery: int


def begin(search: Search, run_id: str, user: User | None = None) -> Discovery:
    """The search with this id, which is new or goes on from where it was."""
    fields = {
        "search": search.model_dump(mode="json"),
        "summary": search.summary,
        "left": [astuple(window) for window in beginning(search)],
        "created_by": user,
    }
    return Discovery.objects.get_or_create(run_id=run_id, defaults=fields)[0]


@writing()
def submit(search: Search, user: User) -> Discovery:
    host.token()  # A fault in the settings is told now, and not by a failed job.
    discovery = begin(search, uuid.uuid4().hex[:12], user)
    jobs.submit(Job.Kind.DISCOVER, None, DiscoverOptions(discovery=discovery.pk).model_dump(), user)
    return discovery


def discoveries() -> QuerySet[Discovery]:
    return Discovery.objects.select_related("created_by").annotate(found=Count("results")).order_by("-pk")


def job_of(discovery: Discovery) -> Job | None:
    return listings.jobs().filter(kind=Job.Kind.DISCOVER, options__discovery=discovery.pk).first()


def work(job: Job, repos: Mapping[str, str], progress: Progress) -> Iterator[dict[str, Any]]:
    """The records that are new. Each is stored, with the search's place, before it is yielded."""
    discovery = Discovery.objects.get(pk=DiscoverOptions.model_validate(job.options).discovery)
    search = Search.model_validate(discovery.search)
    most = 0 if search.names else search.limit

    def report(activity: str) -> None:
        done, matches = discovery.results.count(), discovery.matches or 0
        progress.report(done, max(done, min(matches, most or matches)), activity)

    report("Searching GitHub")
    with connect(progress.stop) as client:
        for step in steps(client, search, [Window(*each) for each in discovery.left]):
            yield from _store(discovery, step, most)
            report("Searching GitHub")
            if not discovery.left:
                break


@writing()
def _store(discovery: Discovery, step: Step, most: int) -> list[dict[str, Any]]:
    new = keep(discovery, step.found, most)
    is_full = most and discovery.results.count() >= most
    discovery.left = [] if is_full else [astuple(window) for window in step.left]
    discovery.matches = step.total if discovery.matches is None else discovery.matches
    if step.warning and step.warning not in discovery.warnings and len(discovery.warnings) < _MOST_WARNINGS:
        discovery.warnings.append(step.warning)
    discovery.save()
    for record in new:
        if known := hosting.known_repository(record):
            hosting.link(known, record)
            discovery.results.filter(github_id=record["github_id"]).update(repository=known)
    return new


def keep(discovery: Discovery, records: Iterable[dict[str, Any]], most: int = 0) -> list[dict[str, Any]]:
    """Stores, up to `most` in all, those that the search does not have yet."""
    room = most - discovery.results.count() if most else None
    new: list[dict[str, Any]] = []
    for found in records:
        if room is not None and len(new) >= room:
            break
        record = {"discovery_run_id": discovery.run_id, **found}
        if discovery.results.get_or_create(github_id=record["github_id"], defaults={"record": record})[1]:
            new.append(record)
    return new


@writing()
def mine(discovery: Discovery, names: Sequence[str], options: MineOptions, user: User) -> list[tuple[Repository, Job]]:
    """Adds these results as repositories, and queues a mining of each."""
    if not 0 < len(names) <= MOST_PICKED:
        raise PatchmillError(f"Choose from 1 to {MOST_PICKED} of the search's repositories.")
    if options.github or options.commits or options.statements:
        raise PatchmillError("`github`, `commits` and `statements` are for one repository. Leave them out here.")
    results = {each.record["full_name"]: each for each in discovery.results.filter(record__full_name__in=names)}
    if missing := [name for name in names if name not in results]:
        raise PatchmillError(f"This search did not find {missing[0][:200]!r}. Choose among its results.")
    added = [_add(results[name], user) for name in dict.fromkeys(names)]
    return [(repository, jobs.submit_mine(repository, options, user)) for repository in added]


def _add(result: Discovered, user: User) -> Repository:
    repository = hosting.known_repository(result.record)
    if repository is None:
        repository = repositories.add_repository(hosting.address_of(result.record), user)
        hosting.link(repository, result.record)
    result.repository = repository
    result.save(update_fields=["repository"])
    return repository
