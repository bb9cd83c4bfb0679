from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from curation.cli.options import JsonOption, RepositoryArgument
from curation.cli.output import emit, say

if TYPE_CHECKING:
    from curation.models import BuilderSession


def builder(
    repo: RepositoryArgument,
    allow: Annotated[
        bool | None, typer.Option("--allow/--never", help="Whether the repository may be sent to a model.")
    ] = None,
    limit: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=N", help="rounds, minutes or dollars a commit, or total_rounds and so on."),
    ] = None,
    session: Annotated[int | None, typer.Option(metavar="N", help="Print this session's rounds.")] = None,
    json: JsonOption = False,
) -> None:
    """Show what a model's agents did for a repository, and set their limits."""
    from curation.startup import start

    if any("=" not in each for each in limit or ()):
        raise typer.BadParameter("write it like rounds=3", param_hint="'--limit'")
    changes: dict[str, object] = {each.partition("=")[0]: each.partition("=")[2] for each in limit or ()}
    changes |= {} if allow is None else {"model_allowed": allow}
    start()
    from curation.services.builder import sessions, settings
    from curation.services.repositories import add_repository

    repository = add_repository(repo)
    current = settings.change(repository, changes)
    rows = list(sessions.sessions_of(repository)) if session is None else [sessions.find_session(repository, session)]
    if not json and session is None:
        spent = settings.spent_on(repository)
        say(f"{repository} {'may be' if current.model_allowed else 'is never'} sent to a model.")
        limits = current.model_dump(exclude={"model_allowed"})
        say(f"Limits: {', '.join(f'{name}={value:g}' for name, value in limits.items())}")
        say(f"Spent: rounds {spent.rounds}, minutes {spent.seconds / 60:.1f}, cost {spent.cost}")
    for row in rows:
        if json:
            rounds = {} if session is None else {"rounds": list(map(asdict, row.record.rounds))}
            fields = {"session": row.pk, "commit": row.sha, "model": row.model, "ending": row.ending}
            emit(fields | {"detail": row.detail, "spent": asdict(row.spent)} | rounds)
        else:
            say(f"{row.pk:>4}  {row.sha[:10]}  {row.ending:<13}{row.detail}")
            if session is not None:
                _show_rounds(row)


def _show_rounds(row: "BuilderSession") -> None:
    for each in row.record.rounds:
        say()
        say((f"Round {each.number}: {each.outcome or 'not run'}", "bold"), f"  {each.detail}")
        for turn in each.turns:
            say((f"{turn.role}: ", "bold"), turn.error or "".join(turn.replies[-1:]))
        say(each.recipe_diff)
        say((each.log, "dim"))
