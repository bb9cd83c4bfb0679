from typing import Annotated

import typer

from curation.cli.options import (
    BudgetOption,
    JobsOption,
    JsonOption,
    RepoOption,
    Sandbox,
    SandboxOption,
    TimeoutOption,
    checked,
    repo_paths,
)
from curation.cli.output import progress_display


def verify(
    ids: Annotated[
        list[str] | None,
        typer.Argument(metavar="[ID]...", help="Default: every task, but imports whose repository is not here."),
    ] = None,
    dataset: Annotated[str | None, typer.Option(metavar="NAME", help="The tasks of this imported dataset.")] = None,
    new_recipe: Annotated[
        bool, typer.Option("--new-recipe", help="Use today's rules and override, not the stored recipe and lock.")
    ] = False,
    repo: RepoOption = None,
    jobs: JobsOption = None,
    timeout: TimeoutOption = None,
    budget: BudgetOption = None,
    sandbox: SandboxOption = Sandbox.AUTO,
    json: JsonOption = False,
) -> None:
    """Verify tasks again, or imported ones for the first time."""
    from curation.services.options import VerifyOptions
    from curation.startup import start

    options = checked(
        VerifyOptions,
        tasks=ids,
        dataset=dataset,
        new_recipe=new_recipe,
        jobs=jobs,
        timeout=timeout,
        budget=budget,
        sandbox=sandbox.value,
    )
    start()
    from curation.cli.results import show_results, show_verified
    from curation.jobs.foreground import verify_here

    repos = repo_paths(repo)
    with progress_display() as progress:
        tally = show_results(verify_here(options, repos, progress), json=json)
    if not json:
        show_verified(tally)
