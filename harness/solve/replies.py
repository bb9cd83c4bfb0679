"""Whether a model's reply is whole, and who is to blame for a failure. Only the server's faults are errors."""

import re
from collections.abc import Sequence
from typing import Any, Literal

from harness.llm.client import BUSY, TOO_LONG

Blame = Literal["server", "request", "length"]

_LAST_EVENTS = ("message_stop", "response.completed", "response.incomplete", "response.failed", "error")
_UNPAID = re.compile(r"(?i)credit balance|billing|quota|budget has been|usage limit")
_NO_ROUTE = (404, 405, 501)


def blame_for(status: int, said: str, *, has_served_route: bool) -> Blame:
    """Servers disagree on the status of a prompt that is too long, and of an account that is empty."""
    if status in BUSY or _UNPAID.search(said):
        return "server"
    if status == 413 or TOO_LONG.search(said):
        return "length"
    # llama.cpp answers 500 when its model writes a call that is not well formed.
    is_malformed = status in (400, 422) or "Failed to parse" in said
    return "request" if is_malformed or (status in _NO_ROUTE and not has_served_route) else "server"


def failure_in(event: dict[str, Any]) -> tuple[int, str] | None:
    """The status and the words of a failure that came with status 200."""
    holder = event["response"] if isinstance(event.get("response"), dict) else event
    error = holder.get("error") or (event if "error" in (event.get("type"), event.get("object")) else None)
    if not error:
        return None
    facts = error if isinstance(error, dict) else {"message": error}
    code = facts.get("code") or ""
    status = code if isinstance(code, int) else 400 if facts.get("type") == "invalid_request_error" else 500
    return status, " ".join(f"{code} {facts.get('message') or ''}".split())[:200]


def is_last(event: dict[str, Any]) -> bool:
    """In the streams that have no `[DONE]`."""
    return event.get("type") in _LAST_EVENTS


def is_whole(events: Sequence[dict[str, Any]]) -> bool:
    """Of a stream that ended without `[DONE]`. To its reader, a connection that is cut looks like any other end."""
    choices = (choice for event in events if isinstance(event.get("choices"), list) for choice in event["choices"])
    return any(map(is_last, events)) or any(isinstance(each, dict) and each.get("finish_reason") for each in choices)
