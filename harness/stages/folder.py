"""The folder of one run of a stage, laid out as FeatureBench's are. A killed run can go on in it."""

import fcntl
import json
import os
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import yaml

from harness.errors import PatchmillError

Selection = Literal["unseen", "non-success"]
"""What a resumed run takes up: only what it has no record of, or the failures too."""

STATE = ".featurebench"
_SOURCES = ("repository_source", "environment_source", "environment_id", "adapter", "ref", "limit")


def json_line(record: Mapping[str, Any]) -> bytes:
    """Compact, and without null fields."""
    fields = {key: value for key, value in record.items() if value is not None}
    return json.dumps(fields, ensure_ascii=False, separators=(",", ":")).encode(errors="replace") + b"\n"


@dataclass(frozen=True)
class RunFolder:
    path: Path
    run_id: str

    @property
    def state(self) -> Path:
        """For whatever else a stage must remember."""
        return self.path / STATE

    def records(self, name: str) -> list[dict[str, Any]]:
        """Without a last line that a kill cut short."""
        file = self.path / name
        lines = file.read_bytes().split(b"\n")[:-1] if file.exists() else []
        try:
            return [json.loads(line) for line in lines if line.strip()]
        except ValueError as error:
            raise PatchmillError(f"{file} is not JSON Lines ({error}). Mend it, or choose a new folder.") from error

    def append(self, name: str, record: Mapping[str, Any]) -> None:
        line = json_line(record)
        with (self.path / name).open("a+b") as file:
            size = file.seek(0, os.SEEK_END)
            if size and os.pread(file.fileno(), 1, size - 1) != b"\n":
                file.seek(0)
                file.truncate(file.read().rfind(b"\n") + 1)
            file.write(line)
            file.flush()
            os.fsync(file.fileno())


@contextmanager
def open_run(
    path: Path, command: str, settings: Mapping[str, Any], selection: Selection = "unseen", **sources: object
) -> Iterator[RunFolder]:
    """Starts a run, or resumes one with the same `settings`. `sources` are the optional keys of `run.yaml`."""
    path = path.expanduser().resolve()
    try:
        if path.exists() and not (path / STATE).is_dir() and any(path.iterdir()):
            raise PatchmillError(f"{path} holds other files. Choose a new or empty folder.")
        (path / STATE).mkdir(parents=True, exist_ok=True)
        lock = (path / STATE / "lock").open("w")
    except OSError as error:
        raise PatchmillError(f"Cannot write to {path}: {error.strerror}. Choose another folder.") from error
    with lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise PatchmillError(f"Another run is using {path}. Wait for it, or choose another folder.") from None
        wanted = json.dumps(settings, sort_keys=True, default=str)
        run_id = _resumed(path, command, wanted) if (path / "run.yaml").exists() else uuid.uuid4().hex[:12]
        run: dict[str, object] = {
            "run_id": run_id,
            "command": command,
            "config_files": [],
            "output_directory": str(path),
        }
        run |= {**dict.fromkeys(_SOURCES), **sources, "selection": selection}
        _replace(path / STATE / "settings.json", wanted)
        _replace(path / "run.yaml", yaml.safe_dump(run, sort_keys=False))
        yield RunFolder(path, run_id)


def _resumed(path: Path, command: str, settings: str) -> str:
    try:
        run = yaml.safe_load((path / "run.yaml").read_bytes())
        run_id, was, place = str(run["run_id"]), run["command"], run["output_directory"]
        earlier = dict(json.loads((path / STATE / "settings.json").read_bytes()))
    except (OSError, yaml.YAMLError, ValueError, KeyError, TypeError) as error:
        raise PatchmillError(f"The run in {path} cannot be resumed ({error}). Choose a new folder.") from error
    if was != command:
        raise PatchmillError(f"{path} holds a run of `{was}`. Choose another folder for `{command}`.")
    if place != str(path):
        raise PatchmillError(f"This run was started in {place}. Move it back to resume it, or choose a new folder.")
    if earlier != (now := json.loads(settings)):
        differing = ", ".join(f"{key}={json.dumps(value)}" for key, value in earlier.items() if now.get(key) != value)
        raise PatchmillError(f"The run in {path} had other settings: {differing}. Repeat those, or use a new folder.")
    return run_id


def _replace(file: Path, content: str) -> None:
    draft = file.with_name(f".{file.name}.draft")
    draft.write_text(content, encoding="utf-8")
    draft.replace(file)
