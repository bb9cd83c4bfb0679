"""A Hugging Face hub on the loopback address: the routes for datasets that `huggingface_hub` and `datasets` call."""

import base64
import hashlib
import json
import os
import re
import threading
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from unittest import mock
from urllib.parse import unquote, urlsplit

import yaml

TOKEN = "hf_loopback0123456789"
_NAME = r"(?P<name>[^/]+/[^/]+)"


@dataclass
class Stored:
    name: str
    files: dict
    private: bool = False
    gated: bool = False
    messages: list = field(default_factory=list)

    @property
    def sha(self):
        return hashlib.sha1(repr((self.files, self.messages)).encode()).hexdigest()

    @property
    def card(self):
        header = re.match(r"---\n(.*?)\n---", self.files.get("README.md", b"").decode(), re.DOTALL)
        return yaml.safe_load(header[1]) if header else None

    def entry(self, path):
        content = self.files[path]
        oid = hashlib.sha1(b"blob %d\0%b" % (len(content), content)).hexdigest()
        return {"type": "file", "path": path, "size": len(content), "oid": oid}


class RefusalError(Exception):
    def __init__(self, status, message, code=""):
        self.status, self.message, self.code = status, message, code


class HubServer(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.datasets, self.large, self.requests = {}, {}, []
        self.failures = {}
        """By a part of the path: the status and the message to answer with."""
        self.ignores_visibility = False
        # Xet is another protocol, which this does not speak. The library then uses Git LFS.
        self.variables = {
            "HF_ENDPOINT": self.url,
            "HF_TOKEN": TOKEN,
            "HF_HUB_OFFLINE": "0",
            "HF_HUB_DISABLE_XET": "1",
            "HF_HUB_DISABLE_TELEMETRY": "1",
        }

    def add(self, name, files=(), **how):
        self.datasets[name.lower()] = Stored(name, {".gitattributes": b"", **dict(files)}, **how)
        return self[name]

    def __getitem__(self, name):
        return self.datasets[name.lower()]


class _Handler(BaseHTTPRequestHandler):
    def answer(self):
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        path, sent = unquote(urlsplit(self.path).path), self.headers.get("Authorization")
        self.server.requests.append((self.command, path))
        self.signed_in = sent == f"Bearer {TOKEN}"
        routes = {
            "POST /api/repos/create": self.create,
            "POST /api/validate-yaml": dict,
            rf"POST /api/datasets/{_NAME}/preupload/main": self.preupload,
            rf"POST /api/datasets/{_NAME}/commit/main": self.commit,
            rf"POST /api/datasets/{_NAME}/paths-info/\w+": self.paths,
            rf"POST /datasets/{_NAME}\.git/info/lfs/objects/batch": self.batch,
            r"PUT /large/(?P<oid>\w+)": self.put,
            rf"GET /api/datasets/{_NAME}/tree/\w+/?(?P<folder>.*)": self.tree,
            rf"GET /api/datasets/{_NAME}(?:/revision/(?P<revision>.+))?": self.info,
            rf"(?:GET|HEAD) /datasets/{_NAME}/resolve/(?P<revision>\w+)/(?P<path>.+)": self.file,
        }
        self.extra, status = {}, 200
        try:
            for part, failure in self.server.failures.items():
                if part in path:
                    raise RefusalError(*failure)
            if sent and not self.signed_in:
                raise RefusalError(401, "Invalid credentials in Authorization header")
            for pattern, route in routes.items():
                if found := re.fullmatch(pattern, f"{self.command} {path}"):
                    reply = route(**found.groupdict())
                    break
            else:
                raise RefusalError(404, "No such route")
        except RefusalError as refusal:
            status, reply = refusal.status, {"error": refusal.message, "url": f"{self.server.url}/datasets/any/one"}
            self.extra |= {"X-Error-Message": refusal.message, "X-Error-Code": refusal.code}
        body = reply if isinstance(reply, bytes) else json.dumps(reply).encode()
        if part := re.fullmatch(r"bytes=(\d+)-(\d*)", self.headers.get("Range", "")):
            status, body = 206, body[int(part[1]) : int(part[2] or len(body)) + 1]
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", "Content-Length": len(body), **self.extra}.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    do_GET = do_HEAD = do_POST = do_PUT = answer

    def dataset(self, name, revision=None, writing=False):
        stored = self.server.datasets.get(name.lower())
        if stored is None or ((stored.private or writing) and not self.signed_in):
            raise RefusalError(404 if self.signed_in else 401, "Repository not found", "RepoNotFound")
        if revision not in (None, "main", stored.sha):
            raise RefusalError(404, "Invalid rev id", "RevisionNotFound")
        self.extra["X-Repo-Commit"] = stored.sha
        return stored

    def info(self, name, revision):
        stored = self.dataset(name, revision)
        return {
            "id": stored.name,
            "sha": stored.sha,
            "private": stored.private,
            "gated": stored.gated and "auto",
            "cardData": stored.card,
            "siblings": [{"rfilename": path} for path in stored.files],
        }

    def tree(self, name, folder):
        stored, prefix = self.dataset(name), folder and f"{folder}/"
        inside = [path for path in stored.files if path.startswith(prefix)]
        if not inside:
            raise RefusalError(404, "Entry not found", "EntryNotFound")
        deeper = {prefix + path[len(prefix) :].partition("/")[0] for path in inside} - set(inside)
        files = [path for path in inside if "recursive=true" in self.path.lower() or "/" not in path[len(prefix) :]]
        return [*map(stored.entry, files), *({"type": "directory", "path": path, "oid": "0"} for path in deeper)]

    def paths(self, name):
        stored, asked = self.dataset(name), unquote(self.body.decode())
        return [stored.entry(path) for path in stored.files if path in asked]

    def file(self, name, revision, path):
        stored = self.dataset(name, revision)
        if stored.gated and not self.signed_in:
            raise RefusalError(401, "Access is restricted", "GatedRepo")
        if path not in stored.files:
            raise RefusalError(404, "Entry not found", "EntryNotFound")
        self.extra["ETag"] = f'"{stored.entry(path)["oid"]}"'
        return stored.files[path]

    def create(self):
        asked = json.loads(self.body)
        name = f"{asked['organization']}/{asked['name']}"
        assert asked["type"] == "dataset"
        if not self.signed_in:
            raise RefusalError(401, "Invalid username or password.")
        if name.lower() in self.server.datasets:
            raise RefusalError(409, "You already created this dataset repo")
        self.server.add(name, private=asked.get("visibility") == "private" and not self.server.ignores_visibility)
        return {"url": f"{self.server.url}/datasets/{name}"}

    def preupload(self, name):
        stored = self.dataset(name, writing=True)

        def mode(path):
            is_large, held = path.endswith((".parquet", ".bundle", ".gz")), stored.files.get(path)
            oid = held and (hashlib.sha256(held).hexdigest() if is_large else stored.entry(path)["oid"])
            return {
                "path": path,
                "uploadMode": "lfs" if is_large else "regular",
                "shouldIgnore": False,
                "oid": oid or None,
            }

        return {"files": [mode(each["path"]) for each in json.loads(self.body)["files"]]}

    def batch(self, name):
        self.dataset(name, writing=True)
        objects = json.loads(self.body)["objects"]
        return {
            "objects": [o | {"actions": {"upload": {"href": f"{self.server.url}/large/{o['oid']}"}}} for o in objects]
        }

    def put(self, oid):
        assert hashlib.sha256(self.body).hexdigest() == oid
        self.server.large[oid] = self.body
        return {}

    def commit(self, name):
        stored = self.dataset(name, writing=True)
        header, *changes = map(json.loads, self.body.splitlines())
        if header["value"].get("parentCommit", stored.sha) != stored.sha:
            raise RefusalError(412, "A commit has happened since")
        for change in changes:
            kind, value = change["key"], change["value"]
            if kind == "deletedFile":
                del stored.files[value["path"]]
            else:
                large = kind == "lfsFile"
                stored.files[value["path"]] = (
                    self.server.large[value["oid"]] if large else base64.b64decode(value["content"])
                )
        stored.messages.append(header["value"]["summary"])
        return {"commitUrl": f"{self.server.url}/datasets/{name}/commit/{stored.sha}", "commitOid": stored.sha}

    def log_message(self, *arguments):
        pass


@contextmanager
def hub_server():
    """While it is open, this process talks to it, signed in. Give a subprocess its `variables`."""
    from huggingface_hub import constants

    with HubServer() as server, mock.patch.dict(os.environ, server.variables):
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        try:
            # The library reads these variables only once, on import.
            with mock.patch.multiple(constants, HF_HUB_DISABLE_XET=True, HF_HUB_OFFLINE=False):
                yield server
        finally:
            server.shutdown()
            thread.join()
