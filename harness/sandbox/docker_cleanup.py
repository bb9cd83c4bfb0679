"""Removing what one home left in the engine. Nothing without that home's label is ever touched."""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from http import HTTPStatus

from docker.errors import APIError, NotFound

from harness.locking import if_unused, is_owned
from harness.sandbox.docker_engine import HOME_LABEL, RUN_LABEL, Engine, reported
from harness.sandbox.docker_images import USE_LOCK


def remove_orphans(engine: Engine, *, dry_run: bool = False) -> list[str]:
    """The containers of processes that were killed. Raises SandboxError."""
    removed = []
    with reported("Docker could not remove a container"):
        for container in engine.api.containers(all=True, filters={"label": f"{HOME_LABEL}={engine.home}"}):
            # One that a person started from our image inherits its label, but has no run.
            run = container["Labels"].get(RUN_LABEL)
            if run and not is_owned(engine.scratch / run) and (dry_run or _remove_container(engine, container["Id"])):
                removed.append(container["Id"])
    return removed


def remove_images(engine: Engine, needed: Callable[[], Collection[str]], *, dry_run: bool = False) -> list[str]:
    """The images but those `needed`; none while a job is at work. Raises SandboxError."""
    removed = []
    with reported("Docker could not remove an image"), if_unused(engine.scratch / USE_LOCK) as unused:
        kept = needed()
        for image in engine.api.images(filters={"label": f"{HOME_LABEL}={engine.home}"}) if unused else ():
            # By our tag: an image that a person built on ours inherits the label too.
            tags = [tag for tag in image.get("RepoTags") or () if tag.split("/")[-1].startswith("patchmill-toolchain:")]
            if tags and image["Id"] not in kept and (dry_run or _remove_image(engine, tags[0])):
                removed.append(image["Id"])
    return removed


def _remove_container(engine: Engine, container: str) -> bool:
    with suppress(NotFound), _unless_in_conflict():
        engine.api.remove_container(container, v=True, force=True)
        return True
    return False


def _remove_image(engine: Engine, tag: str) -> bool:
    with suppress(NotFound), _unless_in_conflict():
        engine.api.remove_image(tag)
        return True
    return False


@contextmanager
def _unless_in_conflict() -> Iterator[None]:
    """Something else is removing it, or is using it."""
    try:
        yield
    except APIError as error:
        if error.status_code != HTTPStatus.CONFLICT:
            raise
