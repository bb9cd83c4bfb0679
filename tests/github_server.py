"""A GitHub Enterprise Server on the loopback address: REST, GraphQL, and git over HTTP."""

import base64
import json
import os
import re
import subprocess
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

from tests.github_data import Hosted
from tests.graphql import QueryError, execute

TOKEN = "ghp_standin0123456789"
_SECONDARY = "You have exceeded a secondary rate limit. Please wait a few minutes before you try again."


class GitHubServer(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.web = f"http://127.0.0.1:{self.server_port}"
        self.api = f"{self.web}/api/v3"
        self.variables = {"GITHUB_API_URL": self.api, "GITHUB_TOKEN": TOKEN}
        self.repositories, self.renamed, self.redirects = {}, {}, {}
        self.calls = []
        """The path and the parameters or variables of each call to the API."""
        self.authorizations = []
        self.faults = {}
        """By the number of the call, from 1: a status, or one of the words in `_Handler.fault`."""
        self.limit_seconds = 1
        self.closing = threading.Event()

    def add(self, name, path=None, **fields):
        self.repositories[name.lower()] = Hosted(self, name, path, **fields)
        return self.repositories[name.lower()]

    def fail_next(self, *faults):
        """None lets a call through."""
        self.faults |= dict(enumerate(faults, len(self.calls) + 1))


class _Handler(BaseHTTPRequestHandler):
    def handle_any(self):
        url, authorization = urlsplit(self.path), self.headers.get("Authorization", "")
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.authorizations.append(authorization)
        basic = base64.b64encode(f"x-access-token:{TOKEN}".encode()).decode()
        self.known = authorization in (f"token {TOKEN}", f"Bearer {TOKEN}", f"Basic {basic}")
        if not url.path.startswith("/api/"):
            return self.git(url, body)
        given = json.loads(body) if body else dict(parse_qsl(url.query))
        self.server.calls.append((url.path, given.get("variables", given)))
        self.fault_now = self.server.faults.get(len(self.server.calls))
        if authorization and not self.known:
            return self.send(401, {"message": "Bad credentials"})
        if self.fault_now not in (None, "incomplete", "empty"):
            return self.fault(self.fault_now, url.path == "/api/graphql")
        return self.graphql(given) if url.path == "/api/graphql" else self.rest(url.path.removeprefix("/api/v3"), given)

    do_GET = do_POST = handle_any

    def fault(self, fault, is_graphql):
        seconds, spent = self.server.limit_seconds, "API rate limit exceeded for user ID 1."
        quota = {"X-RateLimit-Remaining": 0, "X-RateLimit-Reset": int(time.time()) + seconds}
        if fault == "primary" and is_graphql:
            self.send(200, {"errors": [{"type": "RATE_LIMITED", "message": spent}]}, quota)
        elif fault == "primary":
            self.send(403, {"message": spent}, quota)
        elif fault in ("secondary", "secondary, no time given"):
            self.send(403, {"message": _SECONDARY}, {"Retry-After": seconds} if fault == "secondary" else {})
        elif fault == "page":
            self.send(200, b"<html>Sign in</html>")
        elif fault == "hang":
            self.server.closing.wait()
        elif fault != "hang up":
            self.send(fault, b"<html>Unicorn!</html>" if fault >= 500 else {"message": "Scripted failure"})

    def visible(self, name):
        found = self.server.repositories.get(name.lower())
        return found if found and (self.known or not found.rest["private"]) else None

    def rest(self, path, given):
        name = path.removeprefix("/repos/")
        if path == "/search/repositories":
            return self.search(given)
        if path == "/rate_limit":
            limits = {"core": 5000, "search": 30, "graphql": 5000} if self.known else {"core": 60, "search": 10}
            return self.send(200, {"resources": {k: {"limit": n, "remaining": n - 1} for k, n in limits.items()}})
        if moved := self.server.renamed.get(name):
            return self.send(301, {"message": "Moved Permanently"}, {"Location": f"{self.server.api}/repos/{moved}"})
        found = self.visible(name)
        return self.send(200, found.rest) if found else self.send(404, {"message": "Not Found"})

    def search(self, given):
        size, page = min(int(given.get("per_page", 30)), 100), int(given.get("page", 1))
        if (page - 1) * size >= 1000:
            return self.send(422, {"message": "Only the first 1000 search results are available"})
        hosted = filter(None, map(self.visible, self.server.repositories))
        order = {"stars": "stargazers_count", "updated": "updated_at"}[given["sort"]]
        found = sorted((each.rest for each in hosted if each.matches(given["q"])), key=lambda r: r[order], reverse=True)
        items = found[(page - 1) * size : page * size]
        items = {"incomplete": items[: len(items) // 2], "empty": []}.get(self.fault_now, items)
        link = f'<{self.server.api}/search/repositories?{urlencode(given | {"page": page + 1})}>; rel="next"'
        answer = {"total_count": len(found), "incomplete_results": self.fault_now == "incomplete", "items": items}
        return self.send(200, answer, {"Link": link} if page * size < min(len(found), 1000) else {})

    def graphql(self, given):
        def repository(owner, name):
            if not (found := self.visible(f"{owner}/{name}")):
                raise QueryError("NOT_FOUND", f"Could not resolve to a Repository with the name '{owner}/{name}'.")
            return found.node()

        if not self.known:
            return self.send(401, {"message": "This endpoint requires you to be authenticated."})
        answer = execute(given["query"], given["variables"], {"repository": repository, "viewer": {"login": "octo"}})
        if self.fault_now == "empty":
            page = answer["data"]["repository"]["pullRequests"]
            page["nodes"] = [None] * len(page["nodes"])
        return self.send(200, answer)

    def git(self, url, body):
        name, rest = re.fullmatch(r"/([^/]+/[^/]+?)(?:\.git)?(/.*)", url.path).groups()
        if target := self.server.redirects.get(name):
            return self.send(301, b"", {"Location": f"{target}{rest}?{url.query}"})
        if not (found := self.visible(name)):
            return self.send(404 if self.known else 401, b"", {"WWW-Authenticate": 'Basic realm="GitHub"'})
        variables = {
            "PATH": os.environ["PATH"],
            "GIT_PROJECT_ROOT": str(found.path),
            "GIT_HTTP_EXPORT_ALL": "1",
            "PATH_INFO": rest,
            "QUERY_STRING": url.query,
            "REQUEST_METHOD": self.command,
            "CONTENT_TYPE": self.headers.get("Content-Type", ""),
            "HTTP_CONTENT_ENCODING": self.headers.get("Content-Encoding", ""),
            "GIT_PROTOCOL": self.headers.get("Git-Protocol", ""),
        }
        head, _, content = subprocess.check_output(["git", "http-backend"], input=body, env=variables).partition(
            b"\r\n\r\n"
        )
        return self.send(200, content, dict(line.split(": ", 1) for line in head.decode().splitlines()))

    def send(self, status, body, headers=None):
        content = body if isinstance(body, bytes) else json.dumps(body).encode()
        usual = {"Content-Type": "application/json; charset=utf-8", "Content-Length": len(content)}
        with suppress(ConnectionError):
            self.send_response(status)
            for name, value in (
                usual | {"X-RateLimit-Limit": 5000, "X-RateLimit-Remaining": 4999} | (headers or {})
            ).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(content)

    def log_message(self, *arguments):
        pass


@contextmanager
def github_server():
    with GitHubServer() as server:
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        try:
            yield server
        finally:
            server.closing.set()
            server.shutdown()
            thread.join()


@contextmanager
def configured(monkeypatch):
    """The stand-in, as this process's GitHub. Failed requests are tried again with no pause."""
    with github_server() as server:
        for name, value in server.variables.items():
            monkeypatch.setenv(name, value)
        monkeypatch.setattr("harness.github.client.PAUSE_SECONDS", 0)
        yield server
