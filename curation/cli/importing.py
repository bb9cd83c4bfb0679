"""`patchmill import`."""

import os
import shlex
from collections import Counter
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from curation.cli.options import JsonOption, RepoOption, checked, repo_paths
from curation.cli.output import emit, note, progress_display, say
from harness.errors import PatchmillError
from harness.wording import count

if TYPE_CHECKING:
    from curation.services.datasets.importing import Imported

_STYLES = {"imported": "green", "duplicate": "dim", "error": "yellow"}
_HUB_PREFIXES = ("hf://datasets/", "https://huggingface.co/datasets/", "hf:")


def import_(
    file: Annotated[
        str,
        typer.Argument(
            metavar="FILE",
            help="JSON Lines, JSON, CSV or Parquet, gzipped or not; a folder; or OWNER/NAME on Hugging Face.",
        ),
    ],
    format: Annotated[str | None, typer.Option(metavar="F", help="[default: told from the fields]")] = None,
    name: Annotated[str | None, typer.Option(metavar="TEXT", help="Of the dataset.  [default: its file's]")] = None,
    licence: Annotated[
        str | None, typer.Option(metavar="SPDX", help="The dataset's own terms.  [default: its card's, on the hub]")
    ] = None,
    dates: Annotated[
        str | None, typer.Option(metavar="day-first|month-first", help="How to read a date such as 01/02/2024.")
    ] = None,
    config: Annotated[str | None, typer.Option(metavar="NAME", help="Of a dataset on Hugging Face.")] = None,
    split: Annotated[str | None, typer.Option(metavar="NAME", help="Of a dataset on Hugging Face.")] = None,
    repo: RepoOption = None,
    json: JsonOption = False,
) -> None:
    """Read another dataset. Its tasks are screened at once, and unverified until `verify`."""
    from curation.startup import start

    start()
    from curation.jobs.foreground import run_here
    from curation.models import Job
    from curation.services.datasets.importing import summary, unused
    from curation.services.datasets.options import ImportOptions

    where = _where(file)
    if "path" in where and (config or split):
        raise typer.BadParameter("it is only for a dataset on Hugging Face", param_hint="'--config' or '--split'")
    asked = {"format": format, "name": name, "licence": licence, "dates": dates, "config": config, "split": split}
    options = checked(ImportOptions, title=name or where.get("hub") or Path(where["path"]).name, **where, **asked)
    repos = repo_paths(repo)
    outcomes: Counter[str] = Counter()
    lacking: Counter[str] = Counter()
    leaks, dataset, found = 0, "", ""
    with progress_display() as progress:
        for row in run_here(Job.Kind.IMPORT, None, options, repos, progress):
            outcomes[row.outcome] += 1
            lacking.update(row.lacks)
            leaks, dataset, found = leaks + (row.leaks and row.outcome == "imported"), row.dataset, row.format
            if json:
                emit(asdict(row))
            else:
                _show(row)
    note(summary(f"{dataset} ({found})", outcomes))
    for part, rows in lacking.items():
        note(f"No {part} in {count(rows, 'row')}.")
    for given in unused(repos, dataset):
        note(("warning ", "yellow"), f"No row's repository is {given!r}, so that --repo had no effect. Check the name.")
    if outcomes["imported"]:
        note(f"Statements that leak: {leaks:,}. Next: patchmill verify --dataset {shlex.quote(dataset)}")


def _where(typed: str) -> dict[str, str]:
    """A name that could be either is a file if there is one, or if it ends like one."""
    from harness import hub

    path = os.path.expanduser(typed)
    if typed and os.path.lexists(path):
        return {"path": os.path.abspath(path)}
    prefix = next((each for each in _HUB_PREFIXES if typed.startswith(each)), "")
    like_a_file = typed.lower().endswith((".jsonl", ".json", ".parquet", ".csv", ".tsv", ".gz"))
    if hub.is_name(typed.removeprefix(prefix)) and (prefix or not like_a_file):
        return {"hub": typed.removeprefix(prefix)}
    raise PatchmillError(f"There is no file at {typed}. Check the path; for Hugging Face, write OWNER/NAME.")


def _show(row: "Imported") -> None:
    lacks = f"Lacks: {', '.join(row.lacks)}." if row.lacks else ""
    remarks = " ".join(filter(None, (row.reason, lacks, "Its statement leaks." * row.leaks)))
    names = "  ".join(filter(None, dict.fromkeys((row.source_id, row.id))))
    say((f"{row.outcome:<10}", _STYLES[row.outcome]), names, (f"  {remarks}" * bool(remarks), "dim"))
