"""A stand-in for a Docker engine, written from the Engine API's description. It serves a socket in its own folder.

It really runs what it is sent, in the native sandbox. An image is the host's /usr with an /opt and a /testbed of its
own; `micromamba` is the real one, and `apt-get` only checks that the host has the packages. It cannot show how a real
engine applies users, capabilities, cgroups or a read-only root: it records them in `created`.
"""

import io
import json
import os
import re
import select
import shlex
import shutil
import socketserver
import struct
import subprocess
import tarfile
import tempfile
import threading
from contextlib import suppress
from dataclasses import dataclass, field, replace
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from urllib.parse import parse_qsl, unquote, urlsplit

import psutil

from harness.environments import network
from harness.errors import CancelledError
from harness.languages.base import Registry
from harness.locking import remove_tree
from harness.records import digest
from harness.sandbox.base import SYSTEM_PATH, Command, Limits, Mount, SandboxError
from harness.sandbox.instructions import BASE_IMAGE
from tests.dockerfiles import parse

_APT = """#!/bin/bash
[[ $1 = install ]] && for name in "${@:2}"; do
  [[ $name = -* ]] || grep -qxF "$name" /engine/packages || { echo "E: Unable to locate package $name" >&2; exit 100; }
done; exit 0
"""
_ALWAYS_THERE = "build-essential ca-certificates curl git netbase pkg-config procps tzdata"


class RefusalError(Exception):
    def __init__(self, status, message):
        self.status, self.message = status, message


@dataclass
class Layer:
    id: str
    files: Path
    variables: dict
    folder: str = "/tmp"
    labels: dict = field(default_factory=dict)

    def mounts(self, access):
        # An engine makes mount points before it makes the root read-only, so /opt itself has to stay open.
        tops = self.files.iterdir() if access == "write" else [*self.files.glob("opt/*"), *self.files.glob("testbed")]
        return tuple(Mount(path, f"/{path.relative_to(self.files)}", access) for path in tops)


@dataclass
class Container:
    id: str
    config: dict
    state: dict = field(default_factory=lambda: {"Running": False, "OOMKilled": False, "ExitCode": 0, "Error": ""})
    attached: object = None
    killed: threading.Event = field(default_factory=threading.Event)
    ended: threading.Event = field(default_factory=threading.Event)


class StandInEngine:
    def __init__(self, sandbox):
        self.sandbox = sandbox
        # Not pytest's folder: a socket's path must be short.
        self.folder = Path(tempfile.mkdtemp(prefix="engine-"))
        self.host = f"unix://{self.folder}/socket"
        self.layers, self.tags, self.containers = {}, {}, {}
        self.created, self.builds, self.steps_run = [], [], []
        self.info = {"OSType": "linux", "MemoryLimit": True}
        self.sees_our_files, self.pull_error = True, ""
        (self.folder / "tools/bin").mkdir(parents=True)
        (self.folder / "tools/bin/apt-get").write_text(_APT)
        (self.folder / "tools/bin/apt-get").chmod(0o755)
        if micromamba := shutil.which("micromamba"):
            shutil.copy(micromamba, self.folder / "tools/bin")
        listed = subprocess.run("dpkg-query -W -f '${Package} '", shell=True, capture_output=True, text=True).stdout
        (self.folder / "tools/packages").write_text("\n".join(f"{_ALWAYS_THERE} {listed}".split()))
        self.server = socketserver.ThreadingUnixStreamServer(str(self.folder / "socket"), _Handler)
        self.server.daemon_threads, self.server.engine = True, self
        threading.Thread(target=self.server.serve_forever, args=(0.02,), daemon=True).start()

    def close(self):
        for container in list(self.containers):
            self.remove(container)
        self.server.shutdown()
        self.server.server_close()
        remove_tree(self.folder)

    def image(self, name):
        if (found := self.tags.get(name, name)) not in self.layers:
            raise RefusalError(404, f"No such image: {name}")
        return self.layers[found]

    def container(self, name):
        if name not in self.containers:
            raise RefusalError(404, f"No such container: {name}")
        return self.containers[name]

    def pull(self, name):
        yield {"status": f"Pulling from {name}"}
        yield {"status": "Downloading", "progressDetail": {"current": 1, "total": 2}}
        if self.pull_error or name != BASE_IMAGE:
            yield {"errorDetail": {"message": self.pull_error or "manifest unknown"}}
            return
        (self.folder / "base/opt/conda").mkdir(parents=True, exist_ok=True)
        variables = {"PATH": SYSTEM_PATH, "MAMBA_ROOT_PREFIX": "/opt/conda"}
        base = Layer(f"sha256:{digest(name)}", self.folder / "base", variables)
        self.layers[base.id], self.tags[name] = base, base.id

    def build(self, dockerfile, query, hung_up):
        self.builds.append({"dockerfile": dockerfile, **query})
        (_, base), *steps = parse(dockerfile)
        yield from () if base in self.tags else self.pull(base)
        layer = self.image(base)
        for number, (word, rest) in enumerate([*steps, ("LABEL", query.get("labels", "{}"))], 2):
            yield {"stream": f"Step {number}/{len(steps) + 2} : {word} {rest}\n"}
            key = f"sha256:{digest(layer.id, word, str(rest))}"
            if key in self.layers:
                layer = self.layers[key]
                yield {"stream": " ---> Using cache\n"}
                continue
            layer = replace(layer, id=key)
            if word == "ENV":
                text = rest.replace("$PATH", layer.variables["PATH"])
                layer.variables = layer.variables | dict(pair.split("=", 1) for pair in shlex.split(text))
            elif word == "WORKDIR":
                layer.folder = rest
            elif word == "LABEL":
                layer.labels = json.loads(rest)
            elif word == "RUN":
                finished = self._run_step(layer, rest, json.loads(query.get("buildargs", "{}")), hung_up)
                yield {"stream": finished.output.decode(errors="replace")}
                if code := finished.exit_code:
                    message = f"The command '/bin/bash -c {rest}' returned a non-zero code: {code}"
                    yield {"errorDetail": {"code": code, "message": message}, "error": message}
                    return
            self.layers[key] = layer
        self.tags[query["t"]] = layer.id
        yield {"aux": {"ID": layer.id}}
        yield {"stream": f"Successfully tagged {query['t']}\n"}

    def _run_step(self, layer, script, arguments, hung_up):
        self.steps_run.append(script)
        below, layer.files = layer.files, Path(tempfile.mkdtemp(dir=self.folder))
        for part in below.iterdir():
            # Steps only add to /opt, so links will do for that.
            subprocess.run(["cp", "-al" if part.name == "opt" else "-a", part, layer.files], check=True)
        if layer.folder != "/tmp":
            (layer.files / layer.folder.lstrip("/")).mkdir(exist_ok=True)
        mounts = (*layer.mounts("write"), Mount(self.folder / "tools", "/engine"))
        variables = layer.variables | arguments | {"PATH": f"/engine/bin:{layer.variables['PATH']}"}
        command = Command(f"cd {layer.folder}\n{script}", mounts, variables, limits=Limits(900, 8 << 30))
        return self.sandbox.run(network.online(command, Registry({})), hung_up)

    def create(self, config):
        self.image(config["Image"])
        mounts = config["HostConfig"].get("Mounts", [])
        if len({mount["Target"] for mount in mounts}) < len(mounts):
            raise RefusalError(400, "Duplicate mount point")
        for source in (mount["Source"] for mount in mounts):
            if not (self.sees_our_files and os.path.isabs(source) and os.path.exists(source)):
                message = f'invalid mount config for type "bind": bind source path does not exist: {source}'
                raise RefusalError(400, message)
        container = Container(os.urandom(32).hex(), config)
        self.containers[container.id] = container
        self.created.append(config)
        return container.id

    def start(self, container):
        container.state["Running"] = True
        threading.Thread(target=self._run_container, args=(container,), daemon=True).start()

    def _run_container(self, container):
        config, host, image = container.config, container.config["HostConfig"], self.image(container.config["Image"])
        pipe = self.folder / container.id
        os.mkfifo(pipe)
        reading, writing = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), os.open(pipe, os.O_WRONLY)
        os.set_blocking(reading, True)
        relay = threading.Thread(target=_relay, args=(reading, container), daemon=True)
        relay.start()
        binds = [
            Mount(Path(each["Source"]), each["Target"], "read" if each["ReadOnly"] else "write")
            for each in host.get("Mounts", [])
            if each["Target"] not in ("/etc/passwd", "/etc/group")  # The sandbox has one user, and its own of these.
        ]
        words = shlex.join([*(config.get("Entrypoint") or ()), *config["Cmd"]])
        command = Command(
            f"cd {config.get('WorkingDir') or image.folder}; exec {words} > /output 2>&1",
            (*image.mounts("read"), Mount(pipe, "/output", "write"), *binds),
            image.variables | dict(pair.split("=", 1) for pair in config.get("Env") or ()),
            network=host["NetworkMode"] != "none",
            limits=Limits(86400, host.get("Memory") or 8 << 30, host.get("PidsLimit") or 4096),
        )
        ending = {"ExitCode": 137}
        try:
            with suppress(CancelledError):
                finished = self.sandbox.run(command, container.killed)
                ending = {"ExitCode": 137 if finished.exceeded else finished.exit_code}
                ending["OOMKilled"] = finished.exceeded == "memory"
        except SandboxError as error:
            ending = {"ExitCode": 128, "Error": str(error)}
        finally:
            os.close(writing)
            relay.join()
            container.state |= ending | {"Running": False}
            container.ended.set()

    def processes(self, container):
        if not container.state["Running"]:
            raise RefusalError(409, f"container {container.id} is not running")
        for child in psutil.Process().children():
            with suppress(psutil.Error):
                if str(self.folder / container.id) in child.cmdline():
                    return [[str(each.pid)] for each in child.children(recursive=True)]
        return []

    def remove(self, name):
        container = self.container(name)
        container.killed.set()
        if container.state["Running"]:
            container.ended.wait(30)
        container.ended.set()
        self.containers.pop(name, None)

    def untag(self, tag):
        image = self.image(tag)
        if any(self.image(each.config["Image"]) is image for each in self.containers.values()):
            raise RefusalError(409, f"conflict: unable to remove repository reference {tag}")
        del self.tags[tag]
        if image.id not in self.tags.values():
            del self.layers[image.id]


def _relay(pipe, container):
    while chunk := os.read(pipe, 1 << 15):
        if container.attached and not container.killed.is_set():
            with suppress(OSError):
                container.attached.sendall(struct.pack(">BxxxL", 1, len(chunk)) + chunk)
    os.close(pipe)


def _matches(labels, query):
    wanted = json.loads(query.get("filters", "{}")).get("label", [])
    return set(wanted) <= {f"{name}={value}" for name, value in labels.items()}


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def log_message(self, *_):
        """A test's output is no place for it."""

    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def do_GET(self):
        url = urlsplit(self.path)
        body = self.rfile.read(int(self.headers.get("Content-Length") or 0))
        route = re.sub(r"^/v[\d.]+/", "/", unquote(url.path)).split("/")[1:]
        try:
            self._route(self.server.engine, route, dict(parse_qsl(url.query)), body)
        except RefusalError as refusal:
            self._answer({"message": refusal.message}, refusal.status)

    do_POST = do_DELETE = do_GET

    def _route(self, engine, route, query, body):
        match self.command, *route:
            case "GET", "version":
                self._answer({"ApiVersion": "1.47", "MinAPIVersion": "1.24", "Version": "0.0-stand-in"})
            case "GET", "info":
                self._answer(engine.info)
            case "POST", "images", "create":
                self._stream(engine.pull(f"{query['fromImage']}:{query['tag']}"))
            case "POST", "build":
                with tarfile.open(fileobj=io.BytesIO(body)) as context:
                    dockerfile = context.extractfile("Dockerfile").read().decode()
                self._stream(engine.build(dockerfile, query, self._hung_up()))
            case "GET", "images", "json":
                images = {found: engine.layers[found].labels for found in engine.tags.values()}
                tags = {found: [tag for tag, to in engine.tags.items() if to == found] for found in images}
                listed = [{"Id": found, "RepoTags": tags[found], "Labels": labels} for found, labels in images.items()]
                self._answer([each for each in listed if _matches(each["Labels"], query)])
            case "GET", "images", *name, "json":
                self._answer({"Id": engine.image("/".join(name)).id, "Os": "linux", "Architecture": "amd64"})
            case "DELETE", "images", *name:
                engine.untag("/".join(name))
                self._answer([{"Untagged": "/".join(name)}])
            case "POST", "containers", "create":
                self._answer({"Id": engine.create(json.loads(body)), "Warnings": []}, 201)
            case "GET", "containers", "json":
                shown = [each for each in engine.containers.values() if each.state["Running"] or query["all"] == "1"]
                listed = [{"Id": each.id, "Labels": each.config.get("Labels") or {}} for each in shown]
                self._answer([each for each in listed if _matches(each["Labels"], query)])
            case "GET", "containers", name, "json":
                self._answer({"Id": name, "State": engine.container(name).state, "Config": {"Tty": False}})
            case "GET", "containers", name, "top":
                self._answer({"Titles": ["PID"], "Processes": engine.processes(engine.container(name))})
            case "POST", "containers", name, "attach":
                self._attach(engine.container(name))
            case "POST", "containers", name, "start":
                engine.start(engine.container(name))
                self._answer(None, 204)
            case "DELETE", "containers", name:
                if engine.container(name).state["Running"] and query.get("force") != "True":
                    raise RefusalError(409, "cannot remove container: container is running")
                engine.remove(name)
                self._answer(None, 204)
            case _:
                raise RefusalError(404, "page not found")

    def _head(self, status, headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()

    def _answer(self, value, status=200):
        body = b"" if value is None else json.dumps(value).encode()
        self._head(status, {"Content-Type": "application/json", "Content-Length": len(body)})
        self.wfile.write(body)

    def _stream(self, items):
        self._head(200, {"Content-Type": "application/json", "Transfer-Encoding": "chunked"})
        self.close_connection = True
        with suppress(CancelledError):
            for item in items:
                line = json.dumps(item).encode() + b"\r\n"
                self.wfile.write(b"%x\r\n%s\r\n" % (len(line), line))
            self.wfile.write(b"0\r\n\r\n")

    def _attach(self, container):
        container.attached = self.connection
        kind = "application/vnd.docker.multiplexed-stream"
        self._head(101, {"Content-Type": kind, "Connection": "Upgrade", "Upgrade": "tcp"})
        self.close_connection = True
        container.ended.wait()

    def _hung_up(self):
        """A build is cancelled when its client drops the connection."""
        event, connection = threading.Event(), self.connection.dup()

        def wait():
            with connection:
                select.select([connection], [], [])
            event.set()

        threading.Thread(target=wait, daemon=True).start()
        return event
