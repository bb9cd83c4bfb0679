from pathlib import Path
from typing import Annotated

import typer

from curation.cli.options import RepositoryArgument, read_text
from curation.cli.output import note, say


def recipe(
    repo: RepositoryArgument,
    file: Annotated[Path | None, typer.Option("--set", metavar="FILE", help="Store this TOML as the override.")] = None,
    clear: Annotated[bool, typer.Option("--clear", help="Remove the override.")] = False,
) -> None:
    """Print or override how a repository is built and tested.

    Prints the recipe for the head commit, as TOML.
    """
    from curation.startup import start

    if file and clear:
        raise typer.BadParameter("it cannot be combined with --set", param_hint="'--clear'")
    override = read_text(file) if file else "" if clear else None
    start()
    from curation.services.repositories import add_repository, current_recipe, look_at, set_override

    repository = look_at(repo) if override is None else add_repository(repo)
    if override is not None:
        set_override(repository, override)
        note(
            f"The override is {'removed' if clear else 'stored'}. "
            "The next `mine` tries again the commits that were not verified."
        )
    say(current_recipe(repository).rstrip("\n"))
