"""A release's manifest: a line of hashes for each task, and one hash of them all."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Literal, NamedTuple

from pydantic import TypeAdapter

from harness.records import Gold, Setup, digest

MANIFEST_VERSION = 1
PARTS = ("code", "statement", "tests", "environment")


class Line(NamedTuple):
    id: str
    language: str
    source: str
    origin: str
    repo: str
    licence: str
    dataset_licence: str
    code: str
    statement: str
    tests: str
    environment: str

    def as_json(self) -> str:
        return json.dumps(self._asdict(), sort_keys=True, separators=(",", ":"))


@dataclass(frozen=True)
class Manifest:
    release: str
    hash: str
    tasks: tuple[Line, ...]
    manifest_version: int = MANIFEST_VERSION

    def text(self) -> Iterator[str]:
        """One JSON object, with a task a line so that `diff` and `grep` work on it."""
        head = {"manifest_version": self.manifest_version, "release": self.release, "hash": self.hash}
        yield json.dumps(head).removesuffix("}") + ', "tasks": ['
        for number, line in enumerate(self.tasks):
            yield (",\n" if number else "\n") + line.as_json()
        yield "\n]}\n"


@dataclass(frozen=True)
class Change:
    id: str
    change: Literal["added", "removed", "changed"]
    parts: tuple[str, ...] = ()
    """Those of PARTS that changed."""


@dataclass(frozen=True)
class Difference:
    changes: tuple[Change, ...]
    """The changed, then the removed, then the added."""
    unchanged: int

    @property
    def tally(self) -> dict[str, int]:
        kinds = Counter[str](each.change for each in self.changes)
        return {kind: kinds[kind] for kind in ("added", "removed", "changed")} | {"unchanged": self.unchanged}


def whole_hash(lines: Iterable[Line]) -> str:
    """Of the tasks alone, so two releases that hold the same have the same, whatever their names and dates."""
    hasher = hashlib.sha256()
    for line in sorted(lines):
        hasher.update(line.as_json().encode() + b"\n")
    return hasher.hexdigest()


def tests_hash(fail_to_pass: Sequence[str], pass_to_pass: Sequence[str]) -> str:
    return digest(json.dumps([sorted(fail_to_pass), sorted(pass_to_pass)]))


def environment_hash(setup: Setup) -> str:
    """Defaults are left out, so a new field of recipes changes no hash. No field's name or default may change."""
    return digest(json.dumps(_setups().dump_python(setup, mode="json", exclude_defaults=True), sort_keys=True))


@cache
def _setups() -> TypeAdapter[Setup]:
    return TypeAdapter(Setup)


def hashes_of(gold: Gold) -> dict[str, str]:
    """By part."""
    return {
        "code": gold.candidate.code_hash,
        "statement": digest(gold.candidate.statement),
        "tests": tests_hash(gold.evidence.fail_to_pass, gold.evidence.pass_to_pass),
        "environment": environment_hash(gold.setup),
    }


def difference(old: Iterable[Line], new: Iterable[Line]) -> Difference:
    before = {line.id: line for line in old}
    added, changed, unchanged = [], [], 0
    for line in new:
        if (earlier := before.pop(line.id, None)) is None:
            added.append(Change(line.id, "added"))
        elif parts := tuple(part for part in PARTS if getattr(earlier, part) != getattr(line, part)):
            changed.append(Change(line.id, "changed", parts))
        else:
            unchanged += 1
    return Difference((*changed, *(Change(task, "removed") for task in before), *added), unchanged)
