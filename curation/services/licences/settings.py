"""What curators decide about licences. Each change is in the trail, and none alters a release that is cut."""

import re
from collections.abc import Sequence

from curation.exclusion import writing
from curation.models import AllowList, Dataset, Licence, Repository, User
from curation.services import hosting, trail
from curation.services.licences.visibility import visibility_of
from harness.errors import PatchmillError
from harness.licences import expressions
from harness.records import printable


def allowed() -> tuple[str, ...]:
    newest = AllowList.objects.order_by("-pk").first()
    return tuple(newest.licences) if newest else expressions.PERMISSIVE


@writing()
def set_allowed(given: Sequence[str], by: User | None) -> None:
    """Each may hold several, between commas or on lines. `default` stands for the permissive licences."""
    licences: set[str] = set()
    for name in filter(None, (part.strip() for each in given for part in re.split(r"[,;\n]", each))):
        if name.lower() == "default":
            licences |= set(expressions.PERMISSIVE)
        elif len(terms := expressions.terms(expressions.checked(name))) > 1:
            raise PatchmillError(f"The allow-list takes single licences, not {name!r}. Put commas between them.")
        else:
            licences |= set(terms)
    if not licences:
        raise PatchmillError("The allow-list is empty. Name licences, or `default` for the permissive ones.")
    row = AllowList.objects.create(licences=sorted(licences))
    trail.record(by, "policy", f"licences allowed in a public release: {row}")


@writing()
def declare(repository: Repository, public: bool | None, by: User | None) -> None:
    """None takes the curator's word back. It never outranks a host which says that the repository is private."""
    repository.declared_public = public
    seen = visibility_of(repository, hosting.link_of(repository))
    if public and seen.state == "private":
        advice = "If that has changed, mine it again, or run `patchmill licences --again`."
        raise PatchmillError(f"{repository} cannot be declared public: {seen.why}. {advice}")
    repository.save(update_fields=["declared_public"])
    word = {True: "declared public", False: "declared private", None: "no longer declared public or private"}[public]
    trail.record(by, "repository", f"{repository}: {word}")


@writing()
def rule(licence: Licence, text: str, by: User | None) -> None:
    """Holds for these very texts, so a repository that changes its terms is in doubt again. Blank takes it back."""
    licence.ruling = expressions.checked(text) if text.strip() else ""
    licence.save(update_fields=["ruling"])
    trail.record(by, "repository", f"{licence.repository}: {licence} is {licence.ruling or 'as its files say'}")


@writing()
def set_terms(dataset: Dataset, text: str, by: User | None) -> None:
    dataset.licence = expressions.checked(text) if text.strip() else ""
    dataset.save(update_fields=["licence"])
    trail.record(by, "policy", f"the terms of the dataset {dataset}: {dataset.licence or 'not known'}")


def find_repository(name: str) -> Repository:
    """By its name or its number."""
    found = list(Repository.objects.filter(name=printable(name)))
    if not found and re.fullmatch(r"[0-9]{1,18}", name):
        found = list(Repository.objects.filter(pk=int(name)))
    if len(found) > 1:
        choices = ", ".join(f"{each.pk} ({each.location})" for each in found)
        raise PatchmillError(f"Several repositories are named {name}. Give the number of one: {choices}.")
    if not found:
        raise PatchmillError(f"There is no repository {name}. `patchmill licences` lists them.")
    return found[0]


def find_licence(number: str) -> Licence:
    if re.fullmatch(r"[0-9]{1,18}", number) and (found := Licence.objects.filter(pk=int(number)).first()):
        return found
    raise PatchmillError(f"There is no licence {number}. `patchmill licences` shows their numbers.")


def find_dataset(name: str) -> Dataset:
    if found := Dataset.objects.filter(name=printable(name)).first():
        return found
    raise PatchmillError(f"There is no dataset {name}. `patchmill licences` lists them.")
