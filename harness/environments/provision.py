"""A component's toolchain with its system packages: from the host, or from an image where the sandbox runs those."""

import threading
from dataclasses import replace
from pathlib import Path

from harness.environments import dockerfile, network, shell, system_packages
from harness.environments.toolchains import check_versions
from harness.errors import SetupError
from harness.git.locations import without_credentials
from harness.languages.base import Registry, Toolchain
from harness.languages.registry import language_named
from harness.records import Component
from harness.sandbox.base import Images, Sandbox


def toolchain_for(component: Component, folder: Path, sandbox: Sandbox, stop: threading.Event) -> Toolchain:
    """What has to be fetched or made goes in `folder`. Raises SetupError."""
    if sandbox.images:
        return _from_image(component, folder, sandbox, sandbox.images, stop)
    check_versions(component)
    names = dockerfile.system_packages(component)
    toolchain = language_named(component.language).toolchain(component, folder, stop)
    return system_packages.added_to(toolchain, names, folder, sandbox, stop, anonymous=component.anonymous)


def _from_image(
    component: Component, folder: Path, sandbox: Sandbox, images: Images, stop: threading.Event
) -> Toolchain:
    def redacted(text: bytes) -> bytes:
        # Docker's own settings can add a proxy that the host's variables do not name.
        return without_credentials(network.redact(text, Registry({})).decode(errors="replace")).encode()

    text = dockerfile.toolchain_dockerfile([component])
    try:
        image = images.build(text, stop)
    except SetupError as error:
        raise SetupError(redacted(str(error).encode()).decode(), redacted(error.log)) from None
    helpers = dockerfile.packaged(component).helpers
    return Toolchain(
        identity=image.id,
        mounts=helpers(folder, sandbox, image, stop) if helpers else {},
        prelude="".join(f"{line}\n" for line in shell.exports(dockerfile.script_variables(component))),
        image=replace(image, log=redacted(image.log)),
    )
