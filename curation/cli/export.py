from collections import Counter
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from curation.cli.options import JsonOption, RepoOption, repo_paths
from curation.cli.output import emit, note, say
from harness.wording import count


class Format(StrEnum):
    """Repeats the registry of writers, which is too slow to load for every command."""

    PATCHBENCH = "patchbench"
    SWEBENCH = "swebench"
    HARBOR = "harbor"
    FEATUREBENCH = "featurebench"
    SWE_FACTORY = "swe-factory"


class Status(StrEnum):
    ACCEPTED = "accepted"
    VERIFIED = "verified"


StatusOption = Annotated[Status, typer.Option(help="verified adds tasks not yet reviewed.")]
KeepLeaksOption = Annotated[bool, typer.Option("--keep-leaks", help="Keep tasks whose statement gives the fix away.")]
KeepExitCodeOption = Annotated[
    bool, typer.Option("--keep-exit-code", help="Keep tasks that are judged by an exit code alone.")
]
RequireStrongOption = Annotated[
    bool, typer.Option("--require-strong", help="Only tasks whose audit found no wrong patch that passes.")
]
RequireFairOption = Annotated[
    bool, typer.Option("--require-fair", help="Only tasks whose audit found nothing unstated.")
]
OnePerGroupOption = Annotated[
    bool, typer.Option("--one-per-group", help="Only one task of each group of near-duplicates.")
]


def export(
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder to write the dataset to.")],
    format: Annotated[Format, typer.Option(help="The dataset's format.")] = Format.PATCHBENCH,
    release: Annotated[str | None, typer.Option(metavar="NAME", help="Write this release, as it was cut.")] = None,
    bundle: Annotated[
        bool, typer.Option("--bundle", help="Add each starting state, so that no repository is needed.")
    ] = False,
    model_host: Annotated[
        list[str] | None,
        typer.Option(metavar="HOST", help="For harbor: a host that the agent may reach. Can be repeated."),
    ] = None,
    status: StatusOption = Status.ACCEPTED,
    keep_leaks: KeepLeaksOption = False,
    keep_exit_code: KeepExitCodeOption = False,
    require_strong: RequireStrongOption = False,
    require_fair: RequireFairOption = False,
    one_per_group: OnePerGroupOption = False,
    repo: RepoOption = None,
    json: JsonOption = False,
) -> None:
    """Write the tasks as a dataset."""
    from dataclasses import asdict

    from curation.startup import start

    start()
    from curation.services import exports

    if release == "":
        raise typer.BadParameter("It is empty. Give the name of a release.", param_hint="'--release'")
    options = exports.ExportOptions(
        format=format.value,
        release=release or "",
        bundle=bundle,
        model_hosts=tuple(model_host or ()),
        status="accepted" if status == Status.ACCEPTED else "verified",
        keep_leaks=keep_leaks,
        keep_exit_code=keep_exit_code,
        require_strong=require_strong,
        require_fair=require_fair,
        one_per_group=one_per_group,
    )
    report = exports.export(out, options, repo_paths(repo))
    for warning in report.warnings:
        note(("warning: ", "yellow"), warning)
    for task in report.left_out:
        note(("left out ", "yellow"), f"{task.id}: {task.why}")
    if require_strong or require_fair or one_per_group:
        for why, number in Counter(task.why for task in report.left_out).most_common():
            note(f"{count(number, 'task')} left out: {why}")
    if json:
        emit({"out": str(out), "format": format, **asdict(report)})
    else:
        say(f"Wrote {count(report.written, 'task')} to {out}")
