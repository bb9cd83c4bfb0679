"""The settings that come from the environment. With none of them, all state is in the home."""

import os
import re
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from harness.errors import PatchmillError

_REDIS = re.compile(r"rediss?://[^/?#]*(/\d*)?(\?.*)?")
_YEAR = 365 * 24 * 3600


def is_team() -> bool:
    return bool(_variable("DATABASE_URL"))


def database(home: Path) -> dict[str, Any]:
    """Raises PatchmillError."""
    if not is_team():
        options = {
            # A reader that turns writer fails at once whatever the time-out, so take the write lock first.
            "transaction_mode": "IMMEDIATE",
            "timeout": 30,
            "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL",
        }
        name = home / "patchmill.sqlite3"
        return {"ENGINE": "django.db.backends.sqlite3", "NAME": name, "OPTIONS": options, "CONN_MAX_AGE": 60}
    import dj_database_url

    try:
        found = dict(dj_database_url.parse(_variable("DATABASE_URL"), conn_max_age=60, conn_health_checks=True))
    except ValueError:
        found = {}
    if found.get("ENGINE") != "django.db.backends.postgresql" or not found.get("NAME"):
        raise PatchmillError(
            "DATABASE_URL does not name a PostgreSQL database. Write it as postgres://USER:PASSWORD@HOST/NAME, "
            "with special characters percent-encoded, or unset it to keep all state in the home."
        )
    options = {"connect_timeout": 10, **found.get("OPTIONS", {})}  # type: ignore[dict-item]
    return found | {"OPTIONS": options}


def redis_url() -> str:
    """Without DATABASE_URL it is some other project's. Raises PatchmillError."""
    url = _variable("REDIS_URL") if is_team() else ""
    if is_team() and not _REDIS.fullmatch(url):
        raise PatchmillError(
            "DATABASE_URL turns team mode on, which needs REDIS_URL in the form redis://:PASSWORD@HOST:6379/0, "
            "with special characters percent-encoded. If DATABASE_URL is another project's, unset it for patchmill."
        )
    return url


def public_url() -> str:
    """Where users reach the dashboard through a proxy, or "". Raises PatchmillError."""
    url = _variable("PATCHMILL_URL").rstrip("/")
    try:
        parts = urlsplit(url)
        is_sound = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and not parts.path
    except ValueError:
        is_sound = False
    if url and not is_sound:
        raise PatchmillError("PATCHMILL_URL must be an address with no path, such as https://patchmill.example.com.")
    return url


def tls_settings() -> dict[str, Any]:
    if not public_url().startswith("https:"):
        return {}
    return {
        **dict.fromkeys(("SECURE_SSL_REDIRECT", "SESSION_COOKIE_SECURE", "CSRF_COOKIE_SECURE"), True),
        **dict.fromkeys(("SECURE_HSTS_INCLUDE_SUBDOMAINS", "SECURE_HSTS_PRELOAD"), True),
        "SECURE_HSTS_SECONDS": _YEAR,
        # Health checks and scrapers come from inside, past the proxy.
        "SECURE_REDIRECT_EXEMPT": ["^healthz$", "^metrics$"],
    }


def _variable(name: str) -> str:
    return os.environ.get(name, "").strip()
