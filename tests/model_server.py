"""A scripted OpenAI-compatible server on the loopback address."""

import json
import threading
from collections import deque
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from harness.llm.client import Model

KEY = "sk-scripted-0123456789"


@dataclass(frozen=True)
class Reply:
    """For what a dict, a str or a status cannot say."""

    content: str = ""
    status: int = 200
    finish_reason: str = "stop"
    usage: dict | None = field(default_factory=lambda: {"prompt_tokens": 1000, "completion_tokens": 100})
    headers: dict = field(default_factory=dict)
    body: bytes | None = None
    """Sent in place of a completion or an error."""
    delay: float = 0.0
    trickle: float = 0.0
    """Seconds between the body's bytes."""
    tool_calls: list | None = None


def running(command):
    """A reply that calls the tool `bash`, as mini-swe-agent expects."""
    function = {"name": "bash", "arguments": json.dumps({"command": command})}
    call = {"id": "call_1", "type": "function", "function": function}
    return Reply("I will run this.", finish_reason="tool_calls", tool_calls=[call])


def streamed(*events):
    body = "".join(f"data: {json.dumps(event)}\n\n" for event in events) + "data: [DONE]\n\n"
    return Reply(body=body.encode(), headers={"Content-Type": "text/event-stream"})


class ModelServer(ThreadingHTTPServer):
    def __init__(self, replies):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.replies = deque(replies)
        self.requests = []
        self.heads = []
        """The path and the headers of each request."""
        self.closing = threading.Event()
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.variables = {"PATCHMILL_MODEL": "scripted", "OPENAI_BASE_URL": self.url, "OPENAI_API_KEY": KEY}

    def model(self, **options):
        """A Model that asks this server, and does not pause between tries."""
        return Model("scripted", self.url, KEY, **{"pause": 0.0} | options)

    def next_reply(self):
        if not self.replies:
            return Reply("the script has no more replies", status=410)
        reply = self.replies.popleft()
        if isinstance(reply, int):
            return Reply("scripted failure", status=reply)
        if isinstance(reply, dict):
            return Reply(json.dumps(reply))
        return Reply(reply) if isinstance(reply, str) else reply


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.requests.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        self.server.heads.append((self.path, self.headers))
        reply = self.server.next_reply()
        choice = {"message": {"role": "assistant", "content": reply.content}, "finish_reason": reply.finish_reason}
        if reply.tool_calls:
            choice["message"]["tool_calls"] = reply.tool_calls
        answer = (
            {"choices": [choice], "usage": reply.usage}
            if reply.status == 200
            else {"error": {"message": reply.content}}
        )
        body = json.dumps(answer).encode() if reply.body is None else reply.body
        self.server.closing.wait(reply.delay)
        with suppress(ConnectionError):
            self.send_response(reply.status)
            for name, value in {
                "Content-Type": "application/json",
                "Content-Length": len(body),
                **reply.headers,
            }.items():
                self.send_header(name, value)
            self.end_headers()
            for part in [bytes([byte]) for byte in body] if reply.trickle else [body]:
                self.wfile.write(part)
                self.server.closing.wait(reply.trickle)

    def log_message(self, *arguments):
        pass


@contextmanager
def model_server(replies):
    """Each reply answers one request: a dict as the message's JSON, a str as its text, an int as an error status.

    A 429 or 5xx is tried three times, a 400 once for each of three formats, and a 401 once.
    """
    with ModelServer(replies) as server:
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        try:
            yield server
        finally:
            server.closing.set()
            server.shutdown()
            thread.join()
