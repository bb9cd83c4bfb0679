"""Whether an export still is what its release's manifest says."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ValidationError

from harness import serialise
from harness.errors import PatchmillError
from harness.formats import patchbench, seal
from harness.formats.manifest import MANIFEST_VERSION, Manifest, hashes_of, whole_hash
from harness.formats.rows import read_rows
from harness.formats.writers import NATIVE
from harness.records import digest

T = TypeVar("T")


@dataclass(frozen=True)
class Fault:
    subject: str
    """A file's path, or a task's id."""
    problem: str


@dataclass(frozen=True)
class Checked:
    release: str
    hash: str
    format: str
    tasks: int
    files: int
    left_out: dict[str, str]
    """The release's tasks that the export says it could not hold, and why."""
    faults: tuple[Fault, ...]


def check(folder: Path, called: str = "") -> Checked:
    """Raises PatchmillError if the folder is not the export of a release. `called` is its name in messages."""
    called = called or str(folder)
    manifest = _load(Manifest, folder / seal.MANIFEST_FILE, called)
    contents = _load(seal.Contents, folder / seal.CONTENTS_FILE, called)
    faults = list(_in_files(folder, contents))
    if whole_hash(manifest.tasks) != manifest.hash:
        faults.append(Fault(seal.MANIFEST_FILE, "its tasks do not give its hash"))
    if contents.format == NATIVE:
        try:
            faults.extend(_in_rows(folder, manifest, contents))
        except PatchmillError as error:
            faults.append(Fault("the rows", str(error).replace(str(folder), called)))
    held = sum(line.id not in contents.left_out for line in manifest.tasks)
    return Checked(
        manifest.release, manifest.hash, contents.format, held, len(contents.files), contents.left_out, tuple(faults)
    )


def _load(kind: type[T], path: Path, called: str) -> T:
    if not path.is_file():
        raise PatchmillError(f"{called} has no {path.name}. Give what `patchmill export --release NAME` wrote.")
    name = f"The {path.name} of {called}"
    try:
        value: Any = json.loads(path.read_bytes())
        if kind is Manifest and isinstance(value, dict) and value.get("manifest_version") != MANIFEST_VERSION:
            raise PatchmillError(f"{name} is not one that this patchmill reads. Check it, or upgrade patchmill.")
        return serialise.load(kind, value)
    except OSError as error:
        raise PatchmillError(f"{name} cannot be read: {error.strerror}.") from error
    except ValidationError as error:
        first = error.errors()[0]
        cause = f"{'.'.join(map(str, first['loc'])) or 'the whole'}: {first['msg']}"
        raise PatchmillError(f"{name} is damaged ({cause}). Export the release again.") from error
    except (ValueError, RecursionError) as error:
        raise PatchmillError(f"{name} is not JSON ({error}). Export the release again.") from error


def _in_files(folder: Path, contents: seal.Contents) -> Iterator[Fault]:
    """Only files that are found in the folder are opened, whatever paths the list names."""
    present = set(seal.files_in(folder))
    for name in sorted(present | contents.files.keys()):
        if name not in present:
            yield Fault(name, "it is missing")
        elif name not in contents.files:
            # Git, file managers and the export itself leave dot files.
            if not name.startswith("."):
                yield Fault(name, "it is not part of the export")
        elif not (folder / name).is_file():
            yield Fault(name, "it is not an ordinary file")
        else:
            try:
                if seal.file_hash(folder / name) != contents.files[name]:
                    yield Fault(name, "it has changed")
            except OSError as error:
                yield Fault(name, f"it cannot be read: {error.strerror}")


def _in_rows(folder: Path, manifest: Manifest, contents: seal.Contents) -> Iterator[Fault]:
    """The native format holds all that the hashes cover, so they are worked out again."""
    lines = {line.id: line for line in manifest.tasks}
    statements: dict[str, str] = {}
    for gold in patchbench.read_gold(folder):
        if gold.id in statements or gold.id not in lines:
            yield Fault(gold.id, "it is there twice" if gold.id in statements else "it is not in the manifest")
        else:
            for part, found in hashes_of(gold.gold).items():
                if found != getattr(lines[gold.id], part):
                    yield Fault(gold.id, f"the hash of its {part} is not the manifest's")
            labels = {"repo": gold.repo, "language": gold.gold.candidate.language, "source": gold.source}
            for label, found in labels.items():
                if found != getattr(lines[gold.id], label):
                    yield Fault(gold.id, f"its {label} is not the manifest's")
        statements[gold.id] = _as_loaded(gold.gold.candidate.statement)
    for task in sorted(lines.keys() - statements.keys() - contents.left_out.keys()):
        yield Fault(task, f"it is missing from {patchbench.GOLD_FILE}")
    # A push publishes the gold half alone.
    if (folder / patchbench.TASKS_FILE).is_file():
        yield from _in_public_rows(folder, statements)


def _in_public_rows(folder: Path, statements: dict[str, str]) -> Iterator[Fault]:
    for row in read_rows(folder / patchbench.TASKS_FILE):
        task = str(row.fields.get("id", row.place))
        if statements.pop(task, None) != _as_loaded(str(row.fields.get("issue_text"))):
            yield Fault(task, f"its row in {patchbench.TASKS_FILE} does not match one in {patchbench.GOLD_FILE}")
    for task in statements:
        yield Fault(task, f"it is missing from {patchbench.TASKS_FILE}")


def _as_loaded(statement: str) -> str:
    """A hash that is the same whether or not a byte that is not UTF-8 has been replaced."""
    return digest(statement.encode(errors="replace").replace("\ufffd".encode(), b"?"))
