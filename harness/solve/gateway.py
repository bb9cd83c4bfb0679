"""The one address that an agent can reach. It runs on the host, holds the key, and passes inference on to the model."""

import json
import select
import socket
import threading
from contextlib import suppress
from http.client import HTTPException, HTTPResponse
from http.server import BaseHTTPRequestHandler
from typing import Any, Self
from urllib.error import HTTPError

from harness.llm.client import Model
from harness.sandbox.base import Door
from harness.solve.exchanges import Exchanges
from harness.solve.policy import ROUTES, RefusedError, checked
from harness.solve.replies import blame_for, failure_in, is_last, is_whole
from harness.solve.upstream import Upstream

PORT = 28417
"""Below those that the kernel hands out, and no common service's."""
_LARGEST_BODY = 32 << 20
_MOST_CONNECTIONS = 16


class Gateway:
    """For one run of an agent. Raises PatchmillError if the model's settings are unusable."""

    def __init__(self, model: Model, seconds: float) -> None:
        self.model, self.upstream = model, Upstream(model, seconds)
        self.exchanges = Exchanges(model.prices)
        self.served_routes: set[str] = set()
        self.door = Door(PORT, self._serve)
        self._closed = threading.Event()
        self._turns = threading.Semaphore(_MOST_CONNECTIONS)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._closed.set()

    @property
    def variables(self) -> dict[str, str]:
        address = f"http://127.0.0.1:{PORT}/v1"
        return {
            "PATCHMILL_MODEL": self.model.name,
            "OPENAI_BASE_URL": address,
            "OPENAI_API_BASE": address,
            "OPENAI_API_KEY": "patchmill-adds-the-key",
        }

    def _serve(self, listener: socket.socket) -> None:
        threading.Thread(target=self._accept, args=(listener,), daemon=True).start()

    def _accept(self, listener: socket.socket) -> None:
        with listener, suppress(OSError):
            waiting = select.poll()
            waiting.register(listener, select.POLLIN)
            while not self._closed.is_set():
                if waiting.poll(100) and self._turns.acquire(timeout=0.1):
                    try:
                        threading.Thread(target=self._handle, args=(listener.accept()[0],), daemon=True).start()
                    except OSError:  # Such as no descriptor to spare just now.
                        self._turns.release()
                        self._closed.wait(0.1)

    def _handle(self, connection: socket.socket) -> None:
        try:
            with connection, suppress(OSError, RecursionError):
                _Handler(connection, self)
        finally:
            self._turns.release()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    timeout = 60

    def __init__(self, connection: socket.socket, gateway: Gateway) -> None:
        self.gateway, self.exchanges = gateway, gateway.exchanges
        super().__init__(connection, ("sandbox", 0), None)  # type: ignore[arg-type]

    def log_message(self, format: str, *arguments: Any) -> None:
        """The exchanges are the log."""

    @property
    def route(self) -> str:
        return self.path.partition("?")[0].removeprefix("/v1").strip("/")

    def do_GET(self) -> None:
        if self.route == "models":
            self._send(
                200, json.dumps({"object": "list", "data": [{"id": self.gateway.model.name, "object": "model"}]})
            )
        else:
            self._refuse(404, self._no_route())

    def do_POST(self) -> None:
        length = self.headers.get("Content-Length", "")
        if not (length.isascii() and length.isdecimal() and len(length) < 12 and int(length) <= _LARGEST_BODY):
            return self._refuse(413, f"A request must state its Content-Length, of {_LARGEST_BODY >> 20} MiB at most.")
        body = self.rfile.read(int(length))
        if self.route not in ROUTES:
            return self._refuse(404, self._no_route())
        try:
            request = checked(body, self.gateway.model.name)
        except RefusedError as error:
            return self._refuse(400, str(error))
        return self._pass_on(request)

    def _no_route(self) -> str:
        return f"{self.command} {self.path[:80]} is not allowed. POST to one of /v1/{{{','.join(ROUTES)}}}."

    def _pass_on(self, request: dict[str, Any]) -> None:
        upstream, call = self.gateway.upstream, self.exchanges.ask(request)
        # A stream states its tokens only if asked to, and then in a last part that not every client expects.
        counting = (
            bool(request.get("stream")) and self.route.endswith("completions") and not request.get("stream_options")
        )
        if counting:
            request["stream_options"] = {"include_usage": True}
        try:
            with upstream.post(self.route, request, self.headers.get("anthropic-version")) as reply:
                if reply.headers.get_content_type() == "text/event-stream":
                    return self._stream(call, reply, counting)
                body = upstream.redacted(reply.read(_LARGEST_BODY))
                answer = _parsed(body)
        except HTTPError as error:
            with error:
                why, body = upstream.refusal(error)
            self._turned_down(call, error.code, why)
            return self._send(error.code if error.code >= 400 else 502, body, error.headers.get("Retry-After", ""))
        except (OSError, HTTPException):
            return self._fail(call, f"{upstream.name} refused or dropped the connection.")
        if not isinstance(answer, dict):
            return self._fail(call, f"{upstream.name} sent no completion ({body[:200].decode(errors='replace')}).")
        self._settle(call, [answer], streamed=False)
        return self._send(200, body)

    def _stream(self, call: int, reply: HTTPResponse, counting: bool) -> None:
        """Read to its end even if the agent hangs up, as that is where the cost is stated."""
        events, left, last = [], _LARGEST_BODY, b""
        with suppress(OSError):
            self._begin(200, {"Content-Type": "text/event-stream", "Transfer-Encoding": "chunked"})
        with suppress(OSError, HTTPException):
            while left > 0 and (line := self.gateway.upstream.redacted(reply.readline(left))):
                left -= len(line)
                data = line[5:].strip() if line.startswith(b"data:") else b""
                if isinstance(event := _parsed(data), dict):
                    events.append(event)
                    if counting and event.get("usage") and event.get("choices") == []:
                        continue
                if data == b"[DONE]" or (isinstance(event, dict) and (is_last(event) or failure_in(event))):
                    last = line
                    break
                self._chunk(line)
        if not (events and (last or is_whole(events))):
            # Without its last chunk, the agent too sees an answer that was cut.
            why = f"{self.gateway.upstream.name} broke off its answer."
            return self.exchanges.refuse(call, why, "server" if left > 0 else "length")
        # Before the last part, after which the agent may be gone at once.
        self._settle(call, events, streamed=True)
        if last:
            self._chunk(last + b"\n")
        return self._chunk(b"")

    def _settle(self, call: int, events: list[dict[str, Any]], *, streamed: bool) -> None:
        if failure := failure_in(events[-1]):
            self._turned_down(call, failure[0], f"{self.gateway.upstream.name} sent no completion ({failure[1]}).")
        else:
            self.gateway.served_routes.add(self.route)
            self.exchanges.answer(call, events, streamed=streamed)

    def _turned_down(self, call: int, status: int, why: str) -> None:
        said, is_served = why.removeprefix(self.gateway.upstream.name), self.route in self.gateway.served_routes
        self.exchanges.refuse(call, why, blame_for(status, said, has_served_route=is_served))

    def _chunk(self, data: bytes) -> None:
        with suppress(OSError):
            self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))

    def _refuse(self, status: int, why: str) -> None:
        self.exchanges.bar(why, is_inference=self.command == "POST" and self.route in ROUTES)
        self._send(status, _error(why))

    def _fail(self, call: int, why: str) -> None:
        self.exchanges.refuse(call, why, "server")
        self._send(502, _error(why))

    def _send(self, status: int, body: str | bytes, wait: str = "") -> None:
        data = body.encode() if isinstance(body, str) else body
        retry = {"Retry-After": wait} if wait.isascii() and wait.isdecimal() else {}
        self._begin(status, {"Content-Type": "application/json", "Content-Length": str(len(data)), **retry})
        self.wfile.write(data)

    def _begin(self, status: int, headers: dict[str, str]) -> None:
        self.send_response(status)
        for name, value in (headers | {"Connection": "close"}).items():
            self.send_header(name, value)
        self.end_headers()


def _parsed(text: bytes) -> object:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None


def _error(why: str) -> str:
    return json.dumps({"error": {"message": why, "type": "patchmill_gateway"}})
