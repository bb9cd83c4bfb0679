"""The repositories that `build` is given, and the environments that `generate` is."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from harness.errors import PatchmillError
from harness.formats.row import Row, RowError
from harness.formats.rows import read_rows
from harness.git.locations import without_credentials
from harness.github import host
from harness.records import printable
from harness.stages.shapes import ENVIRONMENTS, Environment

REPOSITORIES = "repositories.jsonl"
_SUFFIXES = (".jsonl", ".ndjson", ".json", ".csv", ".parquet", ".gz")


@dataclass(frozen=True)
class Wanted:
    url: str
    """What the records call it. For a bad row, its place in the file."""
    address: str = ""
    """Where it is fetched from, with any credentials."""
    full_name: str = ""
    github_id: int | None = None
    private: bool = False
    error: str = ""
    environment: Mapping[str, Any] | None = None
    """The row, if it is an environment's record."""


def listing_at(typed: str, name: str = REPOSITORIES) -> Path | None:
    """The file that INPUT names, itself or by its run folder. None if it is a REPO."""
    try:
        path = Path(typed).expanduser()
        if (path / "run.yaml").is_file() and (path / name).is_file():
            path /= name
        # `owner/name.json` is a repository unless there is such a folder here.
        is_missing_file = path.suffix.lower() in _SUFFIXES and not path.exists() and path.parent.is_dir()
        return path.resolve() if path.is_file() or is_missing_file or path.suffix == ".jsonl" else None
    except (OSError, RuntimeError, ValueError):
        return None


def wanted_at(address: str) -> Wanted:
    """A repository on GitHub gets its `clone_url`, so that its ids are those that a listing would give."""
    url = without_credentials(address)
    return Wanted(f"{_without_suffix(url)}.git" if _is_on_github(url) else url, address)


def _is_on_github(address: str) -> bool:
    return address.startswith("https://github.com/") or (address.startswith("http") and bool(host.name_at(address)))


def _without_suffix(address: str) -> str:
    return address.rstrip("/").removesuffix(".git")


def read_listing(path: Path) -> list[Wanted]:
    """Each repository once. Raises PatchmillError if no row can be used."""
    found: dict[str, Wanted] = {}
    for row in read_rows(path):
        try:
            wanted = _wanted(row)
        except RowError as error:
            place = printable(f"{path.name}, {row.place}")
            wanted = Wanted(place, error=printable(f"{place} cannot be used: {error}."))
        found.setdefault(wanted.url, wanted)
    if all(each.error for each in found.values()):
        first = next(iter(found.values())).error
        raise PatchmillError(f"{first} Nor can any other row. Give the {REPOSITORIES} that `discover` wrote.")
    return list(found.values())


def _wanted(row: Row) -> Wanted:
    """Only `clone_url` is needed, so a list that was trimmed or written by hand will do."""
    address = row.text("clone_url").strip()
    if not address or not address.isprintable():
        raise RowError("its clone_url is empty, or is no address")
    name, number = row.get("full_name"), re.fullmatch(r"([1-9]\d{0,17})(\.0)?", str(row.get("github_id")).strip())
    return Wanted(
        url=wanted_at(address).url,
        # As `mine owner/name` spells it, so that both mean one repository.
        address=_without_suffix(address) if _is_on_github(address) else address,
        full_name=printable(name.strip()) if isinstance(name, str) else "",
        github_id=int(number[1]) if number else None,
        private=str(row.get("private")).strip().lower() in ("true", "1"),
    )


def read_environments(path: Path) -> list[Wanted]:
    """Each environment once. Raises PatchmillError if no row can be used."""
    found: dict[str, Wanted] = {}
    for row in read_rows(path):
        try:
            if row.error:
                raise RowError(row.error)
            record = Environment.model_validate(row.fields)
        except (RowError, ValidationError) as error:
            place = printable(f"{path.name}, {row.place}")
            found[place] = Wanted(place, error=printable(f"{place} cannot be used: {_fault(error)}."))
        else:
            url = record.repository
            address = _without_suffix(url) if _is_on_github(url) else url
            wanted = Wanted(without_credentials(url), address, environment=record.model_dump(exclude_unset=True))
            found.setdefault(record.environment_id, wanted)
    if all(each.error for each in found.values()):
        first = f"{next(iter(found.values())).error} Nor can any other row." if found else f"{path} has no rows."
        raise PatchmillError(f"{first} Give the {ENVIRONMENTS} that `build` wrote, or a repository.")
    return list(found.values())


def _fault(error: RowError | ValidationError) -> str:
    if isinstance(error, RowError):
        return str(error)
    first = error.errors()[0]
    name = ".".join(map(str, first["loc"]))
    return f"it has no {name}" if first["type"] == "missing" else f"its {name} is wrong ({first['msg']})"
