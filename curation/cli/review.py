"""`patchmill review`: decisions, the policy and the team's figures, for scripts."""

import sys
from dataclasses import asdict
from enum import StrEnum
from typing import Annotated

import typer

from curation.cli.options import JsonOption
from curation.cli.output import emit, say
from curation.cli.users import AsOption, acting_user

review = typer.Typer(no_args_is_help=True, rich_markup_mode=None, help="Decide on tasks, and see how review is going.")

TaskArgument = Annotated[str, typer.Argument(metavar="ID")]


class Verdict(StrEnum):
    ACCEPT = "accept"
    REJECT = "reject"


def _pairs(values: list[str] | None, hint: str) -> dict[str, str]:
    pairs = [value.partition("=") for value in values or ()]
    if not all(key and value for key, _, value in pairs):
        raise typer.BadParameter("write each as NAME=VALUE", param_hint=hint)
    return {key: value for key, _, value in pairs}


@review.command()
def decide(
    task_id: TaskArgument,
    verdict: Verdict,
    reason: Annotated[str, typer.Option(metavar="TEXT", help="Needed to reject, or to rate 2 or more.")] = "",
    rate: Annotated[
        list[str] | None, typer.Option(metavar="SCALE=N", help="Such as clarity=1. Can be repeated.")
    ] = None,
    adjudicate: Annotated[bool, typer.Option("--adjudicate", help="Rule over the reviewers' decisions.")] = False,
    name: AsOption = None,
    json: JsonOption = False,
) -> None:
    """Accept or reject a task."""
    ratings = _pairs(rate, "'--rate'")
    if not all(value.isdecimal() for value in ratings.values()):
        raise typer.BadParameter("a rating is 0, 1, 2 or 3", param_hint="'--rate'")
    user = acting_user(name)
    from curation.services.review import decisions
    from curation.services.tasks import find_task

    task = find_task(task_id)
    if adjudicate:
        earlier = decisions.opinions(task, user).settlement
        decisions.adjudicate(task, user, verdict.value, reason, replaces=earlier.pk if earlier else None)
    else:
        decisions.decide(task, user, verdict.value, reason, {key: int(value) for key, value in ratings.items()})
    emit({"id": task.public_id, "review": task.review}) if json else say(f"{task} is {task.review}.")


@review.command()
def policy(
    settings: Annotated[list[str] | None, typer.Argument(metavar="[NAME=VALUE]...", help="Such as share=0.2.")] = None,
    name: AsOption = None,
    json: JsonOption = False,
) -> None:
    """Show or change how the team reviews."""
    given = _pairs(settings, "NAME=VALUE")
    user = acting_user(name)
    from curation.services.review.policy import Rules
    from curation.services.review.settings import set_policy

    rules = Rules.now()
    targets = {key.removeprefix("targets."): given.pop(key) for key in list(given) if key.startswith("targets.")}
    if settings:
        rules = set_policy({"targets": {**rules.policy.targets, **targets}, **given}, user)
    values = rules.policy.model_dump()
    if json:
        emit(values)
        return
    values |= {f"targets.{key}": value for key, value in values.pop("targets").items()}
    say("\n".join(f"{key}={value}" for key, value in values.items()))


@review.command()
def status(name: AsOption = None, json: JsonOption = False) -> None:
    """Show progress, agreement, and the leak screen's precision."""
    user = acting_user(name)
    from curation.services.leaks import board
    from curation.services.overview import overview
    from curation.services.review.agreement import agreement

    counts, agreed, precision = overview(), agreement(user), board.precision(user)
    if json:
        emit({"overview": asdict(counts), "agreement": asdict(agreed), "precision": list(map(asdict, precision))})
        return
    for bar in counts.progress:
        say((f"{bar.count:>8,}", "bold"), "  accepted unseen" if bar.key == "unseen" else f"  {bar.key}")
    say(f"{counts.leaking:,} leak, and {counts.thin:,} say too little.")
    for each in (each for each in agreed.figures if each.raw is not None):
        alpha = "undefined" if each.alpha is None else f"{each.alpha:.2f}"
        say(f"{each.question}: {each.raw:.0%} the same, alpha {alpha}, on {each.tasks:,} tasks")
    for row in (row for row in precision if row.kind == "all"):
        say(f"The {row.origin}'s precision: {row.precision:.0%} of {row.confirmed + row.dismissed:,} findings")


@review.command()
def leaks(
    state: Annotated[str | None, typer.Option(metavar="S", help="open, confirmed or dismissed.")] = None,
    name: AsOption = None,
) -> None:
    """Print every finding and mark as JSON Lines."""
    user = acting_user(name)
    from curation.services.leaks import board
    from curation.services.texts import validated

    sys.stdout.writelines(board.annotation_lines(user, validated(board.BoardFilter, {"state": state})))


@review.command()
def trail(
    task_id: Annotated[str | None, typer.Argument(metavar="[ID]", help="Default: all that was done.")] = None,
    name: AsOption = None,
    json: JsonOption = False,
) -> None:
    """Print the audit trail, oldest first."""
    user = acting_user(name)
    from curation.services import trail as audit
    from curation.services.tasks import find_task

    wanted = audit.TrailFilter(task=task_id and find_task(task_id).public_id)
    for event in audit.events(user, wanted).reverse().iterator(chunk_size=500):
        actor, task = event.actor.name if event.actor else None, event.task.public_id if event.task else None
        if json:
            emit(
                {"at": event.at.isoformat(), "actor": actor, "action": event.action, "id": task, "detail": event.detail}
            )
        else:
            words = filter(None, (actor or "(command)", event.action, task, event.detail))
            say((f"{event.at:%Y-%m-%d %H:%M}  ", "dim"), "  ".join(words))
