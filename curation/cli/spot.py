"""`patchmill spot`."""

from typing import TYPE_CHECKING, Annotated

import typer

from curation.cli.options import JsonOption, checked
from curation.cli.output import emit, say
from curation.cli.users import AsOption, acting_user
from harness.errors import PatchmillError
from harness.wording import count

if TYPE_CHECKING:
    from curation.models import SpotReview

spot = typer.Typer(no_args_is_help=True, rich_markup_mode=None, help="Accept a batch of tasks by a random sample.")

Number = Annotated[int, typer.Argument(metavar="NUMBER", min=1, help="The spot review's number.")]


@spot.command()
def draw(
    repo: Annotated[str | None, typer.Option(metavar="NAME", help="Only this repository's tasks.")] = None,
    language: Annotated[str | None, typer.Option(metavar="L")] = None,
    source: Annotated[str | None, typer.Option(metavar="S", help="real or synthetic.")] = None,
    size: Annotated[int | None, typer.Option(metavar="N", help="[default: the least that can pass the limit]")] = None,
    seed: Annotated[int | None, typer.Option(metavar="N")] = None,
    name: AsOption = None,
    json: JsonOption = False,
) -> None:
    """Draw a sample from the tasks that await review."""
    user = acting_user(name)
    from curation.models import Repository
    from curation.services.review import spot as service

    named = list(Repository.objects.filter(name=repo).values_list("pk", flat=True)) if repo else [None]
    if len(named) != 1:
        raise PatchmillError(f"{len(named)} repositories are called {repo!r}. Choose one on the spot review page.")
    wanted = checked(service.Draw, repository=named[0], language=language, source=source, size=size, seed=seed)
    _show(service.draw(wanted, user), json)


@spot.command()
def show(number: Number, json: JsonOption = False) -> None:
    """Show the sample, its fault rate and the bound."""
    acting_user(None)
    _show(_numbered(number), json)


@spot.command()
def accept(number: Number, name: AsOption = None, json: JsonOption = False) -> None:
    """Accept the rest of the batch, if the bound is under the team's limit."""
    user = acting_user(name)
    from curation.services.review.spot import accept_rest

    accept_rest(review := _numbered(number), user)
    _show(review, json)


@spot.command()
def abandon(number: Number, name: AsOption = None, json: JsonOption = False) -> None:
    """Close it. What it accepted unseen goes back in the queue."""
    user = acting_user(name)
    from curation.services.review import spot as service

    service.abandon(review := _numbered(number), user)
    _show(review, json)


def _numbered(number: int) -> "SpotReview":
    from curation.models import SpotReview

    if found := SpotReview.objects.filter(pk=number).first():
        return found
    raise PatchmillError(f"There is no spot review {number}. Start one with `patchmill spot draw`.")


def _show(review: "SpotReview", json: bool) -> None:
    from curation.services.review.spot import percent, report

    found = report(review)
    if json:
        emit(found)
        return
    for task, result in found["sample"].items():
        say(f"{result:<11}", task)
    say((f"Spot review {review.pk}", "bold"), f": {len(found['sample'])} of {review.batch_size:,}, seed {review.seed}.")
    bound = f"{percent(found['bound'])}, against a limit of {percent(review.limit)}"
    say(f"{count(found['faults'], 'fault')} in {found['judged']}: the batch's rate is at most {bound}.")
    if review.state == "accepted" and not found["overturned"]:
        say(f"Accepted {count(review.accepted, 'task')} unseen.")
    else:
        say(found["refusal"] or f"Accept the rest with `patchmill spot accept {review.pk}`.")
