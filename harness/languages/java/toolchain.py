"""A JDK and a build tool for the sandbox, with our helpers compiled for the pair."""

import os
import threading
from pathlib import Path

from harness.environments import conda
from harness.errors import SetupError
from harness.languages.base import Packaged, Toolchain
from harness.languages.java import jdks, preparation
from harness.languages.java.jdks import Found
from harness.locking import locked
from harness.records import Component, digest
from harness.sandbox.base import Image, Mount, Sandbox

_PROGRAMS = {"maven": "mvn", "gradle": "gradle"}


def toolchain(component: Component, folder: Path, stop: threading.Event) -> Toolchain:
    jdk, jdk_folder = _jdk(jdks.major(component.version), folder, stop)
    mounts = {"PATCHMILL_JDK_FILES": _in_place(jdk_folder), "JAVA_HOME": _in_place(jdk.home)}
    tools = {name: _tool(name, v, folder, stop) for name, v in component.tools.items() if name in _PROGRAMS}
    mounts |= {f"PATCHMILL_{name.upper()}": _in_place(tool.home) for name, tool in tools.items()}
    homes = [jdk.home, *(tool.home for tool in tools.values())]
    for number, path in enumerate(sorted({path for home in homes for path in _settings_in_etc(home)})):
        mounts[f"PATCHMILL_JAVA_SETTINGS_{number}"] = _in_place(path)

    identity = digest(repr((jdk, tools)), preparation.fingerprint())[:16]
    helpers = folder / f"java-helpers-{identity}"
    mounts["PATCHMILL_JAVA_TOOLS"] = _helpers(helpers, jdk, tools, preparation.on_host, stop)
    if maven := tools.get("maven"):
        # Covered over, as it may hold credentials.
        settings = (maven.home / "conf/settings.xml").resolve()
        if settings.is_file():
            mounts["PATCHMILL_MAVEN_SETTINGS"] = Mount(helpers / "settings.xml", str(settings))
    return Toolchain(identity, mounts)


def packaged(component: Component, prefix: str) -> Packaged:
    version = jdks.major(component.version)
    jdk = Found(str(version), Path(prefix, "lib/jvm" if version > 8 else ""))
    # Where a package keeps the tool differs between versions, so a link gives it a fixed place.
    tools = {name: Found(v, Path(prefix, f"{name}-home")) for name, v in component.tools.items() if name in _PROGRAMS}
    links = [
        f'ln -s "$(dirname "$(dirname "$(readlink -f {prefix}/bin/{_PROGRAMS[name]})")")" {tool.home}'
        for name, tool in tools.items()
    ]

    def helpers(folder: Path, sandbox: Sandbox, image: Image, stop: threading.Event) -> dict[str, Mount]:
        made = folder / f"java-helpers-{digest(image.id, preparation.fingerprint())[:16]}"
        return {"PATCHMILL_JAVA_TOOLS": _helpers(made, jdk, tools, preparation.in_image(sandbox, image, stop), stop)}

    packages = (f"openjdk={version}", *(f"{name}={tool.version}" for name, tool in tools.items()))
    home = {"JAVA_HOME": str(jdk.home)}
    variables = home | {f"PATCHMILL_{name.upper()}": str(tool.home) for name, tool in tools.items()}
    return Packaged(packages, variables, home, tuple(links), helpers)


def _helpers(folder: Path, jdk: Found, tools: dict[str, Found], run: preparation.Run, stop: threading.Event) -> Mount:
    with locked(folder.with_suffix(".lock"), stop):
        if not (folder / ".ready").exists():
            preparation.make_helpers(folder, jdk, tools, run)
    return Mount(folder, "/patchmill/java")


def _in_place(path: Path) -> Mount:
    return Mount(path, str(path))


def _jdk(version: int, folder: Path, stop: threading.Event) -> tuple[Found, Path]:
    """Also the folder that holds all of its files."""
    if found := jdks.host_jdks().get(version):
        return found, found.home
    prefix = conda.install(folder, "openjdk", str(version), stop)
    home = prefix / "lib/jvm" if (prefix / "lib/jvm/bin/javac").exists() else prefix
    return jdks.jdk_at(home) or Found(str(version), home), prefix


def _tool(name: str, version: str, folder: Path, stop: threading.Event) -> Found:
    for found in jdks.host_tools(name):
        if f"{found.version}.".startswith(f"{version}."):
            return found
    prefix = conda.install(folder, name, version, stop)
    program = (prefix / "bin" / _PROGRAMS[name]).resolve()
    if fetched := jdks.tool_at(name, program.parent.parent):
        return fetched
    raise SetupError(f"conda-forge's {name} {version} is not laid out as expected. Install it by other means.")


def _settings_in_etc(home: Path) -> set[Path]:
    """Linux distributions move these files to /etc, which the sandbox hides, and leave links."""
    found: set[Path] = set()
    for folder, folders, files in os.walk(home):
        for link in (Path(folder, name) for name in folders + files):
            if link.is_symlink() and (target := Path(os.path.normpath(link.parent / link.readlink()))).exists():
                found.update(target.iterdir() if link == home / "conf" else [target])
    private = {"ssl", "pki", "management", "settings.xml", "settings-security.xml"}
    return {path for path in found if path.is_relative_to("/etc") and private.isdisjoint(path.parts)}
