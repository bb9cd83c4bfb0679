from enum import StrEnum
from typing import Annotated

import typer

from curation.cli.options import JsonOption
from curation.cli.output import emit, note, say


class Role(StrEnum):
    ADMIN = "admin"
    CURATOR = "curator"
    REVIEWER = "reviewer"


NameArgument = Annotated[str, typer.Argument(metavar="NAME", help="The user's name.")]

user = typer.Typer(no_args_is_help=True, rich_markup_mode=None, help="Manage who can sign in.")


@user.command()
def add(
    name: NameArgument,
    role: Annotated[Role, typer.Option(help="Reviewers decide on tasks; curators also add and mine.")],
    json: JsonOption = False,
) -> None:
    """Add a user and print a sign-in link.

    For a user who exists, it sets the role and prints a new link.
    """
    from curation.address import last_url
    from curation.startup import start

    start()
    from curation.services import accounts

    added = accounts.add_user(name, role.value)
    link = last_url() + accounts.sign_in_path(added)
    if json:
        emit({"name": added.name, "role": added.role, "link": link})
    else:
        note(f"This link signs {added.name} in as {added.role}, once, while `patchmill serve` runs:")
        say(link)


def token(name: NameArgument, json: JsonOption = False) -> None:
    """Print a new API token for a user."""
    from curation.startup import start

    start()
    from curation.services import accounts

    secret = accounts.create_token(name)
    if json:
        emit({"name": name, "token": secret})
    else:
        say(secret)
