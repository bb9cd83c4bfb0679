from datetime import UTC, datetime
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from curation.cli.options import (
    BudgetOption,
    JobsOption,
    JsonOption,
    RepositoryArgument,
    Sandbox,
    SandboxOption,
    TimeoutOption,
    checked,
    read_text,
)
from curation.cli.output import progress_display


class Drafter(StrEnum):
    TESTS = "tests"
    MODEL = "model"


class Agents(StrEnum):
    AUTO = "auto"
    ALWAYS = "always"
    NEVER = "never"


def mine(
    repo: RepositoryArgument,
    last: Annotated[
        int | None, typer.Option(metavar="N", help="The last N first-parent commits, or pull requests.  [default: 100]")
    ] = None,
    commit: Annotated[list[str] | None, typer.Option(metavar="SHA", help="This commit. Can be repeated.")] = None,
    since: Annotated[
        str | None, typer.Option(metavar="DATE", help="Commits from this date on, such as 2025-01-31.")
    ] = None,
    path: Annotated[
        list[str] | None,
        typer.Option(metavar="FOLDER", help="Only commits that change tests under this folder. Can be repeated."),
    ] = None,
    pulls: Annotated[
        bool, typer.Option("--pulls", help="Merged pull requests on GitHub, with their issues as statements.")
    ] = False,
    github: Annotated[
        str | None,
        typer.Option(metavar="OWNER/NAME", help="Whose pull requests, if REPO does not say. Implies --pulls."),
    ] = None,
    statements: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Rows of a commit and its statement: JSON Lines, JSON or CSV.")
    ] = None,
    jobs: JobsOption = None,
    timeout: TimeoutOption = None,
    budget: BudgetOption = None,
    retry: Annotated[bool, typer.Option("--retry", help="Try again what ran and was not verified.")] = False,
    recipe: Annotated[Path | None, typer.Option(metavar="FILE", help="Store this recipe override first.")] = None,
    draft: Annotated[
        Drafter | None, typer.Option(help="Replace statements that leak or are thin with a draft from this source.")
    ] = None,
    builder: Annotated[
        Agents, typer.Option(help="When a model's agents write the recipe; auto is when all else fails.")
    ] = Agents.AUTO,
    sandbox: SandboxOption = Sandbox.AUTO,
    json: JsonOption = False,
) -> None:
    """Turn a repository's commits into verified tasks."""
    from curation.services.options import MineOptions
    from curation.startup import start
    from harness.sources.supplied import read_statements

    options = checked(
        MineOptions,
        last=last,
        commits=commit,
        since=_moment(since),
        paths=path,
        pulls=pulls or github is not None,
        github=github,
        statements=read_statements(statements) if statements else None,
        jobs=jobs,
        timeout=timeout,
        budget=budget,
        retry=retry,
        draft=draft and draft.value,
        builder=builder.value,
        sandbox=sandbox.value,
    )
    override = read_text(recipe) if recipe else None
    start()
    from curation.cli.results import show_funnel, show_results
    from curation.jobs.foreground import mine_here
    from curation.services.repositories import add_repository, set_override

    with progress_display() as progress:
        repository = add_repository(repo)
        if override is not None:
            set_override(repository, override)
        tally = show_results(mine_here(repository, options, progress), json=json)
    if not json:
        show_funnel(tally, repo, options.paths, pulls=options.pulls)


def _moment(text: str | None) -> datetime | None:
    """A date without a time zone is in UTC, so that it picks the same commits on every machine."""
    if text is None:
        return None
    try:
        moment = datetime.fromisoformat(text)
    except ValueError as error:
        raise typer.BadParameter("write a date like 2025-01-31", param_hint="'--since'") from error
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
