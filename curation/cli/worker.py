import os
import signal
import threading
from typing import Annotated

import typer

from curation.cli.options import Sandbox, SandboxOption, pass_sandbox_on


def worker(
    sandbox: SandboxOption = Sandbox.AUTO,
    supervised: Annotated[bool, typer.Option("--supervised", hidden=True)] = False,
) -> None:
    """Run queued jobs, without the dashboard."""
    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop.set())
    if supervised:
        _stop_when_stdin_closes(stop)
    pass_sandbox_on(sandbox)

    from curation.cli.logs import log_to_stderr
    from curation.cli.output import note
    from curation.startup import start

    start()
    log_to_stderr()
    from curation.jobs.worker import run_worker

    if not supervised:
        note("Waiting for jobs. Ctrl-C stops the worker and puts its jobs back in the queue.")
    run_worker(stop)


def _stop_when_stdin_closes(stop: threading.Event) -> None:
    # A child process that inherited this pipe would wait on it for ever.
    pipe = os.dup(0)
    with open(os.devnull) as nothing:
        os.dup2(nothing.fileno(), 0)

    def watch() -> None:
        os.read(pipe, 1)
        stop.set()

    threading.Thread(target=watch, name="lifeline", daemon=True).start()
