"""The rows of a dataset, which may be one file, or a folder in which one file completes another."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from harness.errors import PatchmillError
from harness.formats import carried
from harness.formats.row import Row
from harness.formats.rows import LARGEST_ROW, read_rows
from harness.stages.shapes import ENVIRONMENTS

_SUFFIXES = (".jsonl", ".ndjson", ".json", ".parquet", ".csv", ".tsv")
# An export's rows come first. Files beside them are about those rows, or the same rows again.
_EXPORTED = ("gold.jsonl", "gold.parquet", "tasks.jsonl", "tasks.parquet", "results.json")
_ABOUT_ROWS = {"manifest.json", "contents.json", "dataset_info.json", "dataset_infos.json", "state.json"}


def data_files(path: Path) -> list[Path]:
    """A file stands for itself. Raises PatchmillError for a folder with no data."""
    if not path.is_dir():
        return [path]
    if exported := next((path / name for name in _EXPORTED if (path / name).is_file()), None):
        return [exported]
    for folder in (path, path / "data"):
        files = sorted(each for each in folder.glob("[!.]*") if each.is_file() and each.name not in _ABOUT_ROWS)
        if found := [each for each in files if each.name.lower().removesuffix(".gz").endswith(_SUFFIXES)]:
            return found
    raise PatchmillError(f"{path} holds no JSON Lines, JSON, Parquet or CSV file. Give a dataset's file or its folder.")


def dataset_rows(path: Path) -> Iterator[Row]:
    """Each with what the files beside it add. Raises PatchmillError when a file cannot be read any further."""
    gold = path.with_name(f"gold{path.suffix}")
    is_ours = path.name in _EXPORTED[:4] and gold.is_file() and next(read_rows(gold, LARGEST_ROW)).has("format_version")
    rows = read_rows(gold if is_ours else path, LARGEST_ROW)
    public = _Beside(path.with_name(f"tasks{path.suffix}"), "id")
    notes = _Beside(path.with_name(carried.SIDE_FILE), "task_id")
    commits: dict[str, dict[str, object]] | None = None
    for row in rows:
        if is_ours and row.has("format_version"):
            row = replace(row, fields={**public.take(row.id), **row.fields})
        elif row.has("adapter") and row.has("environment_id"):
            commits = _commits(path.with_name(ENVIRONMENTS)) if commits is None else commits
            joined = {**commits.get(str(row.get("environment_id")), {}), **notes.take(row.id)}
            row = replace(row, fields={**joined, **row.fields})
        yield row


class _Beside:
    """A file with a row for each row of another, normally in the same order."""

    def __init__(self, path: Path, key: str) -> None:
        self._key = key
        self._rows = read_rows(path, LARGEST_ROW) if path.is_file() else iter(())
        self._passed: dict[str, dict[str, object]] = {}

    def take(self, row_id: str) -> dict[str, object]:
        if row_id in self._passed:
            return self._passed.pop(row_id)
        for row in self._rows:
            if (own := str(row.get(self._key))) == row_id:
                return dict(row.fields)
            # Whole files would fill the memory, and only sharpen the screen.
            self._passed[own] = {name: value for name, value in row.fields.items() if not name.endswith("_files")}
        return {}


def _commits(path: Path) -> dict[str, dict[str, object]]:
    rows = read_rows(path, LARGEST_ROW) if path.is_file() else ()
    names = ("repository", "commit", "language")
    return {str(row.get("environment_id")): {name: row.get(name) for name in names} for row in rows}
