import os
import sys
from contextlib import nullcontext, suppress
from typing import Annotated, Any

import typer

from curation.cli.logs import log_to_stderr, note
from curation.cli.options import Sandbox, SandboxOption, pass_sandbox_on
from curation.cli.output import say
from curation.deployment import tls_settings
from harness.errors import PatchmillError

THREADS = 8
_FORWARDED = {"x-forwarded-for", "x-forwarded-proto"}


def serve(
    host: Annotated[str, typer.Option(metavar="H", help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(metavar="P", min=0, max=65535, help="0 takes any free port.")] = 8000,
    mine: Annotated[str | None, typer.Option(metavar="REPO", help="Start mining this repository.")] = None,
    sample: Annotated[bool, typer.Option("--sample", help="Start mining a small generated one.")] = False,
    last: Annotated[int | None, typer.Option(metavar="N", help="How many commits to mine.  [default: 100]")] = None,
    sandbox: SandboxOption = Sandbox.AUTO,
    no_worker: Annotated[bool, typer.Option("--no-worker", help="Leave all jobs to `patchmill worker`.")] = False,
) -> None:
    """Serve the dashboard, with a worker for its jobs."""
    from curation import address
    from curation.cli.options import checked
    from curation.services.options import MineOptions
    from curation.startup import start

    if last is not None and mine is None and not sample:
        raise typer.BadParameter("it needs --mine or --sample", param_hint="'--last'")
    options = checked(MineOptions, last=last)
    proxy = os.environ.get("PATCHMILL_TRUSTED_PROXY")
    if tls_settings() and not proxy:
        raise PatchmillError("PATCHMILL_URL is https, so set PATCHMILL_TRUSTED_PROXY to the address of the TLS proxy.")
    pass_sandbox_on(sandbox)
    listener = address.listen(host, port)
    url = address.publish(host, listener)
    start()

    from django.urls import reverse
    from waitress.server import create_server

    from curation import sample as sample_repository
    from curation.home import open_home
    from curation.jobs.supervisor import supervised_worker
    from curation.services import accounts, cloning, jobs, repositories
    from curation.wsgi import application

    log_to_stderr()
    cloning.check_settings()
    owner = accounts.owner()
    locations = [] if mine is None else [mine]
    if sample:
        locations.append(str(sample_repository.create(open_home() / "sample")))
    for location in locations:
        jobs.submit_mine(repositories.add_repository(location), options, owner)

    # Behind a proxy, all would otherwise share its address, and one stranger's wrong links would throttle everyone.
    behind: dict[str, Any] = {"trusted_proxy": proxy, "trusted_proxy_headers": _FORWARDED} if proxy else {}
    reverse("repositories")  # Imports every page, which the first requests would wait for.
    # After each query a thread waits this long for another that is rendering. A page makes twenty.
    sys.setswitchinterval(0.0005)
    server = create_server(application, sockets=[listener], threads=THREADS, ident="patchmill", **behind)
    with nullcontext() if no_worker else supervised_worker():
        with suppress(KeyboardInterrupt):
            if not no_worker:
                _warn_if_no_sandbox()
            note(("patchmill is serving ", "bold"), (url, "bold"), ". Ctrl-C stops it.")
            say("Sign in: ", (url + accounts.sign_in_path(owner), "cyan"))
            server.run()
        listener.close()
        note("Stopping. Unfinished jobs go on at the next start.")


def _warn_if_no_sandbox() -> None:
    """Reviewing and exporting need no sandbox, so its absence does not stop the server."""
    from curation.services.doctor import check_sandbox

    if (check := check_sandbox()).status == "problem":
        note(("warning: ", "yellow"), f"Jobs will fail until this is cured. {check.detail}")
