"""Pulling and building images."""

import io
import os
import re
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, closing, suppress
from typing import Any

from docker import APIClient
from docker.errors import NotFound, StreamParseError
from docker.types import CancellableStream
from requests import Response

from harness.errors import CancelledError, SetupError
from harness.locking import locked
from harness.records import digest
from harness.sandbox.base import Image, SandboxError
from harness.sandbox.docker_engine import ENGINE_ERRORS, HOME_LABEL, Engine, Reader, reported
from harness.sandbox.instructions import BASE_IMAGE
from harness.text import without_colours

USE_LOCK = "docker-images.use"
"""In the scratch folder. Shared by all who run the home's images, and taken alone to remove any."""
BUILD_SECONDS = 3600.0
_LONGEST_LOG = 16 << 20
_PASSING_FAULT = re.compile(
    rb"(?i)no space left|OCI runtime|failed to create|temporary failure (in name|resolving)|could not resolve"
    rb"|failed to fetch|download error"
)
"""Of the engine or its network. Another commit's build would meet it too."""
# The engine keeps the values of these build arguments out of an image and its history.
_PROXIES = ("http_proxy", "https_proxy", "no_proxy", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY")


class DockerImages:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    def kept(self, stop: threading.Event) -> AbstractContextManager[None]:
        return locked(self._engine.scratch / USE_LOCK, stop, shared=True)

    def base(self) -> Image:
        """Pulled unless the engine has it. Raises SandboxError."""
        with reported(f"Docker could not pull {BASE_IMAGE}"):
            if found := self._find(BASE_IMAGE):
                return found
            _, failure = self._follow(lambda api: api.pull(BASE_IMAGE, stream=True, decode=True), threading.Event())
            if not failure and (found := self._find(BASE_IMAGE)):
                return found
        raise SandboxError(
            f"Docker could not pull {BASE_IMAGE}: {failure or 'it is still missing'}. "
            "Check the engine's network, or give it the image with `docker load`."
        )

    def build(self, dockerfile: str, stop: threading.Event) -> Image:
        tag = f"patchmill-toolchain:{digest(self._engine.home, dockerfile)[:24]}"

        def start(api: APIClient) -> Iterable[dict[str, Any]]:
            return api.build(
                fileobj=io.BytesIO(dockerfile.encode()),
                tag=tag,
                labels={HOME_LABEL: self._engine.home},
                buildargs={name: os.environ[name] for name in _PROXIES if name in os.environ},
                network_mode="host",
                rm=True,
                forcerm=True,
                decode=True,
            )

        with reported("Docker could not build an image"):
            if found := self._find(tag):
                return found
            # One at a time: the next one then finds the layers that they have in common.
            with locked(self._engine.scratch / "docker-build.lock", stop):
                if found := self._find(tag):
                    return found
                log, failure = self._follow(start, stop)
                if not failure and (found := self._find(tag)):
                    return Image(found.id, found.platform, log)
        if not failure:
            raise SandboxError("Docker ended a build with neither an image nor an error. Run `patchmill doctor`.")
        if _PASSING_FAULT.search(failure.encode(errors="replace") + log.rpartition(b"\nStep ")[2]):
            raise SandboxError(
                f"Docker could not build an image: {failure}. Check its disk and network, and try again."
            )
        raise SetupError(f"The image could not be built: {failure}. See the log, and override the recipe.", log)

    def _find(self, name: str) -> Image | None:
        try:
            found = self._engine.api.inspect_image(name)  # type: ignore[no-untyped-call]
        except NotFound:
            return None
        return Image(found["Id"], "/".join(filter(None, map(found.get, ("Os", "Architecture", "Variant")))))

    def _follow(self, start: Callable[[APIClient], Iterable[Any]], stop: threading.Event) -> tuple[bytes, str]:
        """The log and the failure, which the engine sends as an item of a response that has succeeded."""
        log, failure, deadline = bytearray(), "", time.monotonic() + BUILD_SECONDS
        responses: list[Response] = []
        with closing(self._engine.connect()) as api:
            # Only hanging up stops a build, and the SDK does not hand out the response.
            api.hooks["response"].append(lambda response, **_: responses.append(response))
            items = start(api)
            reader = Reader(items)
            try:
                while not reader.ended and not failure:
                    item = reader.take(0.1) or {}
                    if not item.get("progressDetail"):
                        log += (item.get("stream") or _line(item.get("status"))).encode(errors="replace")
                        del log[:-_LONGEST_LOG]
                    failure = item.get("errorDetail", {}).get("message") or item.get("error") or ""
                    if stop.is_set():
                        raise CancelledError
                    if time.monotonic() > deadline:
                        failure = f"it went over the time limit of {BUILD_SECONDS:g} s"
            except StreamParseError as error:
                raise SandboxError("Docker's answer broke off. Run `patchmill doctor`.") from error
            finally:
                reader.abandon()
                with suppress(*ENGINE_ERRORS, AttributeError):
                    CancellableStream(iter(items), responses[-1]).close()
        return bytes(log) + _line(failure).encode(errors="replace"), _telling(bytes(log), failure)


def _line(text: str | None) -> str:
    return f"{text}\n" if text else ""


def _telling(log: bytes, failure: str) -> str:
    """Of a failed step the engine repeats only the command; apt and micromamba say what was wrong."""
    if "returned a non-zero code" in failure:
        marks = ("E: ", "does not exist", "nothing provides", "critical")
        lines = log.decode(errors="replace").rpartition("\nStep ")[2].splitlines()[1:]
        for mark in marks:
            if said := [line for line in lines if mark in line]:
                failure = without_colours(said[0])
                break
    return " ".join(failure.split())[:400].strip(". └├─")
