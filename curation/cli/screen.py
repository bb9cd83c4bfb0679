"""`patchmill screen`."""

from collections import Counter
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from curation.cli.options import JsonOption
from curation.cli.output import emit, note, say, shorten
from harness.errors import PatchmillError
from harness.wording import count

if TYPE_CHECKING:
    from harness.screening.files import ScreenedRow

_STYLES = {"clean": "green", "leak": "red", "error": "yellow"}


def screen(
    file: Annotated[
        Path,
        typer.Argument(metavar="FILE", help="JSON Lines, JSON, CSV or Parquet, or the folder of an export."),
    ],
    judge: Annotated[
        bool, typer.Option("--judge", help="Also send each statement and its fix to the configured model.")
    ] = False,
    json: JsonOption = False,
) -> None:
    """Find the statements in a dataset that give their fix away. Needs no repository."""
    from harness.llm.settings import require_model
    from harness.screening.files import screen_file

    verdicts: Counter[str] = Counter()
    first_error = ""
    for row in screen_file(file, require_model() if judge else None):
        verdicts[row.verdict] += 1
        first_error = first_error or row.error
        if json:
            findings = [asdict(each) | {"origin": "screen"} for each in row.findings]
            findings += [asdict(each) | {"origin": "model"} for each in row.judged]
            findings.sort(key=lambda each: each["start"])
            emit({"id": row.id, "verdict": row.verdict, "findings": findings, "error": row.error})
        else:
            _describe(row)
    if verdicts["error"] == verdicts.total():
        raise PatchmillError(
            f"No row of {file} could be screened ({first_error}). Each needs a statement and the fix's patch."
        )
    failed = f", {verdicts['error']:,} could not be screened" if verdicts["error"] else ""
    note(f"{count(verdicts.total(), 'row')}: {verdicts['leak']:,} leak, {verdicts['clean']:,} clean{failed}.")


def _describe(row: "ScreenedRow") -> None:
    say((f"{row.verdict:<6}", _STYLES[row.verdict]), row.id, f"  {row.error}" if row.error else "")
    leaks = [(each.kind, each.text, each.evidence) for each in row.findings if each.severity == "leak"]
    leaks += [(each.kind, each.text, f"model: {each.evidence}") for each in row.judged if each.severity == "leak"]
    for kind, text, evidence in dict.fromkeys(leaks):
        say(f"      {kind:<9}", shorten(text, 60), (f"  ({evidence})", "dim"))
