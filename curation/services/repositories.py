"""Adding repositories, and their recipe overrides."""

from collections.abc import Sequence

from django.conf import settings
from django.db.models import Q

from curation.exclusion import writing
from curation.models import Repository, User
from curation.services import cloning, sites, trail
from harness import records
from harness.environments.overrides import describe, parse_override
from harness.environments.planning import rule_made
from harness.errors import PatchmillError
from harness.git.locations import Location, is_local, locate, spelt_out
from harness.git.store import open_store
from harness.github import host
from harness.languages.registry import task_languages
from harness.sources.history import main_language
from harness.states import States


def _is_restricted(by: User | None) -> bool:
    """With no user it is a command, and whoever runs one has the database's credentials."""
    return bool(settings.TEAM_MODE and by)


@writing()
def _stored(address: str, name: str, by: User | None) -> Repository:
    values = {"name": name, "restricted": _is_restricted(by)}
    repository, is_new = Repository.objects.get_or_create(location=address, defaults=values)
    if is_new:
        trail.record(by, "repository", f"added {repository}")
    elif repository.restricted and by is None:
        repository.restricted = False
        repository.save(update_fields=["restricted"])
        trail.record(by, "repository", f"lifted the rule on cloning for {repository}")
    return repository


def _located(typed: str) -> Location:
    """A local clone needs none of GitHub's settings, so a fault in them does not stop it."""
    found = locate(typed)
    return found if is_local(found.address) else locate(host.without_token(typed.strip()), host.web_url())


def add_repository(location: str, by: User | None = None) -> Repository:
    """Checks the form of the location, and that a local one is a repository. It is fetched when it is mined."""
    if _is_restricted(by) and location.strip() and location.strip().isprintable():
        location = host.without_token(spelt_out(location.strip(), host.web_url()))
        if operators := Repository.objects.filter(location=location, restricted=False).first():
            return operators
        cloning.check(location)
    found = _located(location)
    return _stored(found.address, found.name, by)


def look_at(location: str) -> Repository:
    """As `add_repository`, but one that is new is not stored."""
    found = _located(location)
    known = Repository.objects.filter(location=found.address).first()
    return known or Repository(location=found.address, name=found.name)


@writing()
def set_override(repository: Repository, text: str, by: User | None = None) -> None:
    parse_override(text)
    repository.override = text.removeprefix("\ufeff").replace("\r\n", "\n").strip()
    repository.save(update_fields=["override"])
    trail.record(by, "recipe", f"{repository}: {repository.override or 'no override'}")


def unverified_commits(repository: Repository) -> tuple[str, ...]:
    """Those that another recipe could change: they were run, and gave no task."""
    ran = repository.commits.filter(Q(verification__isnull=False) | Q(outcome=records.Outcome.ERROR), task=None)
    return tuple(ran.order_by("-committed_at").values_list("sha", flat=True))


def describe_recipe(setup: records.Setup) -> str:
    return describe(setup.recipe)


def current_recipe(repository: Repository) -> str:
    """The rules' best guess for the head commit, with the override applied."""
    mirror = sites.fetched(repository)
    head = mirror.commit("HEAD")
    with open_store(mirror, sites.scratch()) as store:
        language = main_language(store.files(head.sha))
        if language is None:
            raise PatchmillError(f"{repository} has no code in a supported language ({', '.join(task_languages())}).")
        states = States(store, records.Candidate(head.sha, b"", b"", language, date=head.date))
        override = parse_override(repository.override)
        recipe = rule_made(states, override)[0]
    known = {key for each in recipe.components for key in (each.language, each.folder, each.name)}
    names = ", ".join(each.name for each in recipe.components)
    unused = (key for key in override.components if key not in known)
    warnings = (f"# The override's components.{key!r} matches none of this commit's: {names}.\n" for key in unused)
    return "".join(warnings) + describe(recipe)


def parse_repo_options(values: Sequence[str]) -> dict[str, str]:
    repos = {}
    for value in values:
        name, _, path = value.partition("=")
        if not name or not path:
            raise PatchmillError(f"--repo takes NAME=PATH, such as owner/name=../clone, not {value!r}.")
        repos[name] = locate(path).address
    return repos
