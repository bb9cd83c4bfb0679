"""Which GitHub is meant, and where its token may go. Nothing here makes a request."""

import ipaddress
import os
import re
from urllib.parse import SplitResult, urlsplit

from harness.errors import PatchmillError

PUBLIC_API = "https://api.github.com"
NAME = r"[A-Za-z0-9][A-Za-z0-9_-]{0,99}/(?!\.\.?$)[A-Za-z0-9_.-]{1,100}"
"""`owner/name`."""

_SSH = re.compile(r"(?:ssh://)?(?:[\w.-]+@)?(?P<host>[\w.-]+)(?::\d+/|[:/])(?P<path>.+)")
# The shell's own printf, so that the token is in no process's arguments.
_HELPER = '!f() { test "$1" != get || printf "username=x-access-token\\npassword=%s\\n" "$PATCHMILL_GIT_TOKEN"; }; f'


def is_configured() -> bool:
    """GitHub Actions sets the public address for every job, so that alone does not count."""
    return has_token() or _variable("GITHUB_API_URL").rstrip("/") not in ("", PUBLIC_API)


def has_token() -> bool:
    return bool(_variable("GITHUB_TOKEN"))


def api_url() -> str:
    url = _variable("GITHUB_API_URL").rstrip("/") or PUBLIC_API
    if not re.fullmatch(r"https?://(?:[\w.-]+|\[[0-9a-fA-F:]+\])(?::\d{1,5})?(?:/[\w./-]*)?", url, re.ASCII):
        raise PatchmillError(
            "GITHUB_API_URL is not a plain http or https address. "
            "Write it like https://github.example.com/api/v3, and put the token in GITHUB_TOKEN."
        )
    return url


def web_url() -> str:
    """Where that GitHub serves git. An Enterprise Server has its API under a path, the others at `api.`."""
    url = urlsplit(api_url())
    return f"{url.scheme}://{url.netloc if url.path else url.netloc.removeprefix('api.')}".lower()


def token() -> str:
    """Empty if there is none."""
    value, url = _variable("GITHUB_TOKEN"), urlsplit(api_url())
    if value and not re.fullmatch(r"[!-~]+", value):
        raise PatchmillError("GITHUB_TOKEN holds a space or another character that no token has. Copy it again.")
    if value and url.scheme == "http" and not is_loopback(url.hostname or ""):
        raise PatchmillError("GITHUB_API_URL starts with http://, which would send the token in the clear. Use https.")
    return value


def name_at(address: str) -> str | None:
    """`owner/name`, if the git address is on this GitHub."""
    if address.startswith(("http://", "https://")):
        path = url.path if (url := _on_host(address)) else ""
    else:
        ssh = _SSH.fullmatch(address)
        path = ssh["path"] if ssh and ssh["host"].lower() == urlsplit(web_url()).hostname else ""
    name = path.strip("/").removesuffix(".git")
    return name if re.fullmatch(NAME, name) else None


def git_credentials(address: str) -> tuple[tuple[str, ...], dict[str, str]] | None:
    """git's options and variables for fetching with the token. None for any other host.

    A helper, because git would repeat an extra header after a redirect to another host. The user's helpers are
    switched off, or git would ask them to store the token.
    """
    if not (address.startswith(("http://", "https://")) and _on_host(address) and (secret := token())):
        return None
    settings = ("-c", "credential.helper=", "-c", f"credential.{web_url()}.helper={_HELPER}")
    return settings, {"PATCHMILL_GIT_TOKEN": secret}


def without_token(address: str) -> str:
    """An address on this GitHub needs no copy of the token, which would be stored with it."""
    url, secret = _on_host(address), _variable("GITHUB_TOKEN")
    if url and secret and secret in (url.username, url.password):
        return url._replace(netloc=url.netloc.rpartition("@")[2]).geturl()
    return address


def _on_host(address: str) -> SplitResult | None:
    try:
        url = urlsplit(address)
    except ValueError:
        return None
    return url if url.netloc and f"{url.scheme}://{url.netloc.rpartition('@')[2]}".lower() == web_url() else None


def is_loopback(name: str) -> bool:
    try:
        return ipaddress.ip_address(name).is_loopback
    except ValueError:
        return name == "localhost"


def _variable(name: str) -> str:
    return os.environ.get(name, "").strip()
