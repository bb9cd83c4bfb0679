from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from curation.cli.options import JsonOption
from curation.cli.output import emit, note, say
from harness.errors import PatchmillError

if TYPE_CHECKING:
    from curation.models import User


class Role(StrEnum):
    ADMIN = "admin"
    CURATOR = "curator"
    REVIEWER = "reviewer"


NameArgument = Annotated[str, typer.Argument(metavar="NAME", help="The user's name.")]

AsOption = Annotated[
    str | None, typer.Option("--as", metavar="NAME", help="Act as this user.  [default: the first admin]")
]

user = typer.Typer(no_args_is_help=True, rich_markup_mode=None, help="Manage who can sign in.")


def acting_user(name: str | None) -> "User":
    """Starts Django too."""
    from curation.startup import start

    start()
    from curation.services import accounts

    found = accounts.owner() if name is None else accounts.find_user(name)
    if not found.is_active:
        raise PatchmillError(f"{found} is disabled. `patchmill user add` lets them back in.")
    return found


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


@user.command()
def invite(role: Annotated[Role, typer.Option(help="The role that they get.")], json: JsonOption = False) -> None:
    """Print a link by which one person joins, under a name of their choice."""
    from curation.address import last_url
    from curation.startup import start

    start()
    from curation.services import accounts

    link = last_url() + accounts.invite(role.value, None)[1]
    if json:
        emit({"role": role.value, "link": link})
    else:
        note("This link works once, within 7 days, while `patchmill serve` runs:")
        say(link)


@user.command()
def disable(name: NameArgument) -> None:
    """End a user's sessions, links and tokens. `user add` lets them back in."""
    from curation.startup import start

    start()
    from curation.services import accounts

    say(f"{accounts.change_user(accounts.find_user(name), None, active=False)} is disabled.")


@user.command("list")
def list_users(json: JsonOption = False) -> None:
    """List the users, with their tokens."""
    from curation.startup import start

    start()
    from curation.models import User

    for each in User.objects.prefetch_related("api_tokens").order_by("pk"):
        held = {token.pk: token.label for token in each.api_tokens.all()}
        if json:
            emit({"name": each.name, "role": each.role, "active": each.is_active, "tokens": held})
        else:
            listed = ", ".join(f"token {pk} {label}".strip() for pk, label in held.items())
            say(f"{each.role if each.is_active else 'disabled':<10}", each.name, (f"  {listed}".rstrip(), "dim"))


def token(
    name: NameArgument,
    label: Annotated[str, typer.Option(metavar="TEXT", help="What the token is for.")] = "",
    revoke: Annotated[int | None, typer.Option(metavar="ID", help="Revoke this token instead.", min=1)] = None,
    json: JsonOption = False,
) -> None:
    """Print a new API token for a user."""
    from curation.startup import start

    start()
    from curation.services import accounts, tokens

    holder = accounts.find_user(name)
    if revoke is None:
        made, secret = tokens.create(holder, label)
        emit({"name": name, "id": made.pk, "token": secret}) if json else say(secret)
    elif old := holder.api_tokens.filter(pk=revoke).first():
        tokens.revoke(old, None)
        emit({"name": name, "revoked": revoke}) if json else say(f"Token {revoke} is revoked.")
    else:
        raise PatchmillError(f"{holder} has no token {revoke}. `patchmill user list` shows them.")
