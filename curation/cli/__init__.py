"""The `patchmill` program. Commands import what is heavy inside their bodies, so that `--help` is instant."""

import atexit
import signal
from gc import freeze, set_threshold
from typing import Annotated

import typer

from curation.cli import (
    audit,
    backup,
    build,
    builder,
    checkout,
    discover,
    doctor,
    evaluations,
    export,
    flaky,
    gc,
    generate,
    importing,
    inject,
    licences,
    mine,
    plan,
    push,
    recipe,
    release,
    repair,
    review,
    score,
    screen,
    serve,
    solve,
    spot,
    suspects,
    users,
    verify,
    watch,
    worker,
)
from curation.cli.failures import failures_explained

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    # Rich's help costs more to import than all the rest of start-up.
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
app.command()(mine.mine)
app.command()(inject.inject)
app.command()(discover.discover)
app.command()(build.build)
app.command()(generate.generate)
app.command("import")(importing.import_)
app.command()(recipe.recipe)
app.command()(builder.builder)
app.command()(verify.verify)
app.command()(screen.screen)
app.command()(audit.audit)
app.command()(repair.repair)
app.add_typer(review.review, name="review")
app.add_typer(spot.spot, name="spot")
app.add_typer(flaky.flaky, name="flaky")
app.command()(export.export)
app.add_typer(release.release, name="release")
app.add_typer(plan.plan, name="plan")
app.command()(licences.licences)
app.command()(push.push)
app.command()(watch.watch)
app.command()(checkout.checkout)
app.command()(solve.solve)
app.command()(score.score)
app.add_typer(evaluations.results, name="results")
app.add_typer(suspects.suspects, name="suspects")
app.command()(serve.serve)
app.command()(worker.worker)
app.add_typer(users.user, name="user")
app.command()(users.token)
app.command()(backup.backup)
app.command()(backup.restore)
app.command()(gc.gc)
app.command()(doctor.doctor)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"patchmill {version('patchmill')}")
        raise typer.Exit


@app.callback()
def _program(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Turn a repository's history into a verified benchmark of coding tasks.

    State is kept in PATCHMILL_HOME (default: your data folder).
    """


def main() -> None:
    # Imports and test results make many objects and little garbage. At the exit there is no use in looking for any.
    set_threshold(50_000)
    atexit.register(freeze)
    # SIGTERM cleans up as Ctrl-C does. SIGINT too must be set: a script's background jobs start with it ignored.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.default_int_handler)
    with failures_explained():
        app(prog_name="patchmill")
