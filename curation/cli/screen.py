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
    json: JsonOption = False,
) -> None:
    """Find the statements in a dataset that give their fix away. Needs no repository."""
    from harness.screening.files import screen_file

    verdicts: Counter[str] = Counter()
    first_error = ""
    for row in screen_file(file):
        verdicts[row.verdict] += 1
        first_error = first_error or row.error
        if json:
            emit(asdict(row))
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
    leaks = ((each.kind, each.text, each.evidence) for each in row.findings if each.severity == "leak")
    for kind, text, evidence in dict.fromkeys(leaks):
        say(f"      {kind:<9}", shorten(text, 60), (f"  ({evidence})", "dim"))
