"""Where the dashboard listens, and where it was last served."""

import errno
import ipaddress
import os
import socket

from curation.deployment import public_url
from curation.home import open_home
from harness.errors import PatchmillError

DEFAULT_HOST = "127.0.0.1"
DEFAULT_PORT = 8000


def listen(host: str, port: int) -> socket.socket:
    """A listening socket. Raises PatchmillError if the address cannot be had."""
    name = host.strip("[]")
    try:
        return socket.create_server((name, port), family=socket.AF_INET6 if ":" in name else socket.AF_INET)
    except (OSError, TypeError, UnicodeError) as error:
        if isinstance(error, OSError) and error.errno == errno.EADDRINUSE:
            raise PatchmillError(
                f"Port {port} is in use, perhaps by another `patchmill serve`. "
                "Stop that, or choose another port with --port."
            ) from error
        raise PatchmillError(f"Cannot listen on {host}:{port}: {error}. Check --host and --port.") from error


def publish(host: str, listener: socket.socket) -> str:
    """Allows the host's name in requests, and returns the dashboard's URL. Call it before Django starts."""
    bound, port = listener.getsockname()[:2]
    allowed = os.environ.get("PATCHMILL_ALLOWED_HOSTS", "")
    if ipaddress.ip_address(bound).is_unspecified:
        # We cannot know by which names others reach this machine, unless we are told.
        name, allowed = socket.gethostname(), allowed or "*" * (not public_url())
    else:
        name = f"[{host.strip('[]')}]" if ":" in host else host
    os.environ["PATCHMILL_ALLOWED_HOSTS"] = f"{allowed},{name}"
    url = public_url() or f"http://{name}:{port}"
    (open_home() / "address").write_text(url)
    return url


def last_url() -> str:
    try:
        return public_url() or (open_home() / "address").read_text()
    except FileNotFoundError:
        return f"http://{DEFAULT_HOST}:{DEFAULT_PORT}"
