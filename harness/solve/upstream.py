"""The model's server as the gateway reaches it. None of the agent's headers get there, and no secret comes back."""

import base64
import json
import re
from contextlib import suppress
from http.client import HTTPException, HTTPResponse
from typing import Any
from urllib.error import HTTPError
from urllib.parse import unquote, urlsplit
from urllib.request import HTTPRedirectHandler, Request, build_opener

from harness.llm.client import Model
from harness.llm.errors import ModelError

_SHORTEST_SECRET = 8
"""A shorter one, such as the `none` that a local server is given, would also match ordinary words."""


class _NoRedirects(HTTPRedirectHandler):
    def redirect_request(self, *arguments: Any, **options: Any) -> None:
        """It would take the key elsewhere."""


class Upstream:
    """Raises ModelError if the model's address or key cannot be used."""

    def __init__(self, model: Model, seconds: float) -> None:
        try:
            parts = urlsplit(model.base_url)
            usable = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
        except ValueError:
            usable = False
        if not (usable and re.fullmatch(r"[!-~]+", model.base_url)):
            raise ModelError("OPENAI_BASE_URL is not a URL. Set it to one such as http://localhost:8080/v1.")
        if not (model.key.isascii() and model.key.isprintable()):
            raise ModelError("OPENAI_API_KEY holds a character that no key has. Copy the key again.")
        login, _, host = parts.netloc.rpartition("@")
        self.name = f"The model server at {host}"
        self._address, self._key, self._seconds = parts._replace(netloc=host), model.key, seconds
        self._headers = {"Content-Type": "application/json", "User-Agent": "patchmill"}
        if login:
            self._headers["Authorization"] = f"Basic {base64.b64encode(unquote(login).encode()).decode()}"
        elif model.key:
            self._headers["Authorization"] = f"Bearer {model.key}"
        secrets = (model.key, unquote(parts.password or ""), parts.query)
        self._secrets = [each.encode() for each in secrets if len(each) >= _SHORTEST_SECRET]
        self._opener = build_opener(_NoRedirects)

    def post(self, route: str, request: dict[str, Any], version: str | None) -> HTTPResponse:
        """`version` is that of Anthropic's API. Raises HTTPError, OSError and HTTPException."""
        headers = dict(self._headers)
        if route == "messages":
            known = version if version and re.fullmatch(r"[0-9-]{10}", version) else "2023-06-01"
            headers |= {"anthropic-version": known, "x-api-key": self._key}
        address = self._address._replace(path=f"{self._address.path.rstrip('/')}/{route}").geturl()
        reply: HTTPResponse = self._opener.open(
            Request(address, json.dumps(request).encode(), headers), timeout=self._seconds
        )
        return reply

    def redacted(self, text: bytes) -> bytes:
        for secret in self._secrets:
            text = text.replace(secret, b"[key]")
        return text

    def refusal(self, error: HTTPError) -> tuple[str, bytes]:
        """In words, and as the body for the agent."""
        if error.code in (401, 403):
            # Such a reply tends to quote part of the key.
            why = f"{self.name} refused the key ({error.code})."
            return why, json.dumps({"error": {"message": why}}).encode()
        body = b""
        with suppress(OSError, HTTPException):
            body = self.redacted(error.read(1 << 20))
        said = body.decode(errors="replace")
        with suppress(ValueError, LookupError, TypeError, RecursionError):
            said = str(json.loads(body)["error"]["message"])
        return f"{self.name} answered {error.code} ({' '.join(said.split())[:200] or 'no reason given'}).", body
