"""Servers that tests need. Each run starts its own, with empty data, on the sandbox's private loopback."""

import glob
import re
import shlex
import shutil
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from harness.environments import conda
from harness.errors import SetupError
from harness.records import Service
from harness.sandbox.base import Finished, Mount

_DID_NOT_START = 97
_MARK = "patchmill: this service did not start: "
_WAIT_SECONDS = 60


@dataclass(frozen=True)
class _Server:
    program: str
    package: str
    version: str
    start: str
    ready: str
    variables: dict[str, str]
    """For the tests, unless the recipe sets them."""


_POSTGRESQL = r"""
initdb --no-sync --auth=trust --username=postgres --encoding=UTF8 --locale=C data > /dev/null || exit
quoted() { printf '"%s"' "${1//\"/\"\"}"; }
{ [[ $PGUSER = postgres ]] || echo "CREATE ROLE $(quoted "$PGUSER") SUPERUSER LOGIN"
  [[ $PGDATABASE = postgres ]] || echo "CREATE DATABASE $(quoted "$PGDATABASE")"
} | postgres --single -F -D data postgres > /dev/null
exec postgres -D data -F -h 127.0.0.1 -p "$PGPORT" -k "$PWD"
"""
KNOWN = {
    "postgresql": _Server(
        "initdb",
        "postgresql",
        "17",
        _POSTGRESQL,
        "pg_isready --quiet",
        {
            "PGHOST": "127.0.0.1",
            "PGPORT": "5432",
            "PGUSER": "postgres",
            "PGDATABASE": "postgres",
            "DATABASE_URL": "postgresql://$PGUSER@$PGHOST:$PGPORT/$PGDATABASE",
        },
    ),
    "redis": _Server(
        "redis-server",
        "redis-server",
        "7",
        "exec redis-server --bind 127.0.0.1 --save ''",
        "redis-cli ping | grep -q PONG",
        {"REDIS_URL": "redis://127.0.0.1:6379"},
    ),
}


def known(services: Sequence[Service]) -> dict[str, _Server]:
    """Those that the recipe leaves to us to provide. Raises SetupError."""
    names = [service.name for service in services if not service.start]
    for name in names:
        if name not in KNOWN:
            raise SetupError(f"The service {name!r} needs a `start` command. Known are: {', '.join(KNOWN)}.")
    return {name: KNOWN[name] for name in names}


def mounts(services: Sequence[Service], toolchains: Path, stop: threading.Event) -> dict[str, Mount]:
    """The programs of the known services, from the host or else from conda-forge. Raises SetupError."""
    found = {}
    for name, server in known(services).items():
        prefix = _on_host(server) or conda.install(toolchains, server.package, server.version, stop)
        # Not the whole prefix, which may be ~/.local.
        for part in ("bin", "lib", "share"):
            if (prefix / part).is_dir():
                found[f"PATCHMILL_{name}_{part}".upper()] = Mount(prefix / part, str(prefix / part))
    return found


def _on_host(server: _Server) -> Path | None:
    # Debian and Fedora keep PostgreSQL's server programs off PATH.
    folders = sorted(glob.glob("/usr/lib/postgresql/*/bin") + glob.glob("/usr/pgsql-*/bin"), reverse=True)
    program = shutil.which(server.program) or shutil.which(server.program, path=":".join(folders) or "/")
    return Path(program).resolve().parent.parent if program else None


def start(services: Sequence[Service], prefix: str = "service") -> str:
    """Bash that returns once every service answers, or ends the script in a way that `failed_to_start` knows."""
    lines = []
    for number, service in enumerate(services):
        begin, ready = service.start, service.ready or "true"
        if not begin:
            server = KNOWN[service.name]
            begin, ready = server.start, server.ready
            lines += [f'export {name}="${{{name}:-{value}}}"' for name, value in server.variables.items()]
            lines.append(f'export PATH="$PATH:$PATCHMILL_{service.name.upper()}_BIN"')
            begin = f'PATH="$PATCHMILL_{service.name.upper()}_BIN:$PATH"\n{begin}'
        folder = f'"$TMPDIR/{prefix}-{number}"'
        lines += [
            f"mkdir {folder}; (cd {folder} && eval {shlex.quote(begin)}) > {folder}.log 2>&1 < /dev/null &",
            f"service=$! give_up=$((SECONDS + {_WAIT_SECONDS}))",
            f"until (eval {shlex.quote(ready)}) > /dev/null 2>&1; do",
            # A server that puts itself in the background ends its first process with status 0.
            "  if ((SECONDS > give_up)) || { ! kill -0 $service 2> /dev/null && ! wait $service; }; then",
            f"    tail -n 30 {folder}.log; echo {shlex.quote(_MARK + service.name)}; exit {_DID_NOT_START}",
            "  fi; sleep 0.05",
            "done",
        ]
    return "".join(f"{line}\n" for line in lines)


def failed_to_start(finished: Finished) -> str | None:
    """In words, with the last of what the server said."""
    mark = re.search(rf"(.*)\n?{_MARK}(.*)\n\Z", finished.output[-500:].decode(errors="replace"))
    if not mark or finished.exit_code != _DID_NOT_START:
        return None
    return f"The service {mark[2]} did not start: {mark[1].strip() or 'it printed nothing'}. See the log."
