from dataclasses import asdict
from typing import Annotated

import typer

from curation.cli.options import JsonOption, RepoOption, checked, repo_paths
from curation.cli.output import emit, note, progress_display, say


def push(
    release: Annotated[str, typer.Argument(metavar="RELEASE")],
    tasks: Annotated[str, typer.Option(metavar="OWNER/NAME", help="The dataset repository for solvers.")],
    gold: Annotated[str, typer.Option(metavar="OWNER/NAME", help="Another, for the answers.")],
    public: Annotated[
        bool, typer.Option("--public", help="Make new repositories public. Only for a public release.")
    ] = False,
    repo: RepoOption = None,
    json: JsonOption = False,
) -> None:
    """Push a release to two Hugging Face repositories. Needs HF_TOKEN."""
    from curation.startup import start

    start()
    from curation.jobs.foreground import run_here
    from curation.models import Job
    from curation.services.releases import pushing

    options = checked(pushing.PushOptions, release=release, tasks=tasks, gold=gold, public=public)
    repos = repo_paths(repo)
    pushing.checked(options)
    warnings: dict[str, None] = {}
    with progress_display() as progress:
        for pushed in run_here(Job.Kind.PUSH, None, options, repos, progress):
            warnings |= dict.fromkeys(pushed.warnings)
            if json:
                emit(asdict(pushed))
            else:
                say(str(pushed))
    for warning in warnings:
        note(warning)
