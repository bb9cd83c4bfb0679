"""Writing the native dataset: what a solver is shown, the two configs as JSON Lines and Parquet, and the card."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from harness.context import MAX_LINES, ContextFile, context_window
from harness.environments import plain
from harness.errors import PatchmillError
from harness.formats import patchbench, patchbench_card
from harness.formats.exported import Exported, WriterOptions
from harness.formats.patchbench import Extras, GoldRow
from harness.formats.starting_states import Bundler
from harness.runners.base import file_of
from harness.states import States

TOO_WIDE = f"the lines that its fix changes do not fit a context window of {MAX_LINES:,} lines"
_ROW_GROUP_BYTES = 16 * 2**20


class PatchbenchWriter:
    def __init__(self, folder: Path, options: WriterOptions) -> None:
        self._folder, self._release_card = folder, options.card
        self._bundler = Bundler(folder) if options.bundle else None
        self._written = self._reviewed = 0

    def add(self, task: Exported) -> None:
        row, extras = rows_of(task)
        lines = patchbench.lines(row, extras)
        if self._bundler:
            self._bundler.add(task.repo, task.states.store, row.start_tree)
        for name, line in zip((patchbench.TASKS_FILE, patchbench.GOLD_FILE), lines, strict=True):
            with (self._folder / name).open("ab") as file:
                file.write(line)
        self._written += 1
        self._reviewed += task.reviewed

    def finish(self) -> None:
        for config, fields in patchbench_card.CONFIGS.items():
            _copy_to_parquet(self._folder / f"{config}.jsonl", fields)
        if self._bundler:
            self._bundler.finish()
        card = patchbench_card.card(self._written, self._reviewed, self._release_card, bundled=bool(self._bundler))
        (self._folder / patchbench.CARD_FILE).write_bytes(card.encode())


def window(states: States, fail_to_pass: tuple[str, ...]) -> tuple[ContextFile, ...]:
    """Raises PatchmillError if the fix does not fit."""
    start, with_tests = states.store.files(states.start), states.store.files(states.before)
    files = context_window(start, with_tests, states.candidate.gold_patch, states.buggy_files, fail_to_pass)
    if files is None:
        raise PatchmillError(TOO_WIDE)
    return files


def rows_of(task: Exported) -> tuple[GoldRow, Extras]:
    gold, states, store = task.gold, task.states, task.states.store
    with_tests, fail_to_pass = store.files(states.before), gold.evidence.fail_to_pass
    # A manifest that the fix also changes is left to the test patch: written whole, it could undo the fix.
    paths = {*states.test_roles} - {change.path for change in states.fix_changes}
    paths |= {*states.changed_tests, *map(file_of, fail_to_pass)}
    texts = ((path, _as_text(with_tests[path])) for path in sorted(paths) if path in with_tests)
    row = GoldRow(
        id=task.id,
        repo=task.repo,
        gold=gold,
        source=task.source,
        origin=task.origin,
        start_tree=store.git("rev-parse", f"{states.start}^{{tree}}").decode().strip(),
        statement_origin=task.statement_origin,
        source_id=task.source_id,
        claim=task.claim,
        fields=task.fields,
    )
    return row, Extras(
        context_files=window(states, fail_to_pass),
        buggy_files=states.buggy_files,
        test_files=[ContextFile(path, text) for path, text in texts if text is not None],
        test_cmds=plain.test_commands(gold, store.files(states.after)),
        env_setup_cmds=plain.setup_commands(gold),
        reviewed=task.reviewed,
        accepted_by=task.accepted_by,
    )


def _as_text(content: bytes) -> str | None:
    """None for a file that only the test patch can carry exactly."""
    try:
        return None if b"\0" in content else content.decode()
    except UnicodeDecodeError:
        return None


def _copy_to_parquet(lines: Path, fields: Mapping[str, Mapping[str, Any]]) -> None:
    """The schema is the card's: inferred, a list that is empty in every row would have no type."""
    import pyarrow
    from pyarrow import parquet

    def arrow_type(kind: Mapping[str, Any]) -> Any:
        if "list" in kind:
            return pyarrow.list_(pyarrow.struct([(each["name"], arrow_type(each)) for each in kind["list"]]))
        if "sequence" in kind:
            return pyarrow.list_(pyarrow.type_for_alias(kind["sequence"]))
        return pyarrow.type_for_alias(kind["dtype"])

    schema = pyarrow.schema([(name, arrow_type(kind)) for name, kind in fields.items()])
    with (
        lines.open("rb") as source,
        lines.with_suffix(".parquet").open("wb") as file,
        parquet.ParquetWriter(file, schema, compression="zstd", write_statistics=["id"]) as writer,
    ):
        while group := source.readlines(_ROW_GROUP_BYTES):
            writer.write_table(pyarrow.Table.from_pylist(list(map(json.loads, group)), schema))
