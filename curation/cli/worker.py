import os
import signal
import threading
from typing import Annotated

import typer

from curation.cli.options import Sandbox, SandboxOption, pass_sandbox_on
from harness.errors import PatchmillError

# A third of the server's share. Any less, and other work on the machine could make tests time out.
NICENESS_BESIDE_SERVER = 5


def worker(
    sandbox: SandboxOption = Sandbox.AUTO,
    check: Annotated[
        bool, typer.Option("--check", help="Start none. Exit with 0 if this machine's worker was seen lately.")
    ] = False,
    supervised: Annotated[bool, typer.Option("--supervised", hidden=True)] = False,
) -> None:
    """Run queued jobs, without the dashboard."""
    if check:
        _check()
        return
    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop.set())
    if supervised:
        from harness.sandbox import priority

        priority.lower(NICENESS_BESIDE_SERVER)
        _stop_when_stdin_closes(stop)
    pass_sandbox_on(sandbox)

    from curation.cli.logs import log_to_stderr, note
    from curation.startup import database_in_words, start

    start()
    log_to_stderr()
    from curation.jobs import abilities
    from curation.jobs.worker import run_worker
    from curation.services import cloning

    cloning.check_settings()
    languages = abilities.languages()
    if not supervised:
        note(
            f"Waiting for jobs from {database_in_words()}. Ctrl-C stops the worker and puts its jobs back in the queue."
        )
    run_worker(stop, languages)
    if not supervised:
        note("Stopped, as asked.")


def _check() -> None:
    from django.db import DatabaseError

    from curation.cli.output import say
    from curation.startup import start

    start(migrate=False)
    from curation.jobs.presence import GONE_AFTER, live_here

    try:
        found = live_here()
    except DatabaseError as error:
        raise PatchmillError("Cannot read the list of workers. Start `patchmill worker`, which makes it.") from error
    if not found:
        raise PatchmillError(
            f"No worker of this machine and home was seen in the last {GONE_AFTER.seconds} s. "
            "Start `patchmill worker`, or read its log."
        )
    for each in found:
        say(f"The worker {each} was seen at {each.seen_at:%H:%M:%S} UTC.")


def _stop_when_stdin_closes(stop: threading.Event) -> None:
    # A child process that inherited this pipe would wait on it for ever.
    pipe = os.dup(0)
    with open(os.devnull) as nothing:
        os.dup2(nothing.fileno(), 0)

    def watch() -> None:
        os.read(pipe, 1)
        stop.set()

    threading.Thread(target=watch, name="lifeline", daemon=True).start()
