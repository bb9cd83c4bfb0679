"""A JDK and a build tool for the sandbox, with our helpers compiled for the pair."""

import os
import shutil
import subprocess
import threading
import zipfile
from contextlib import suppress
from pathlib import Path

from harness.environments import conda
from harness.errors import SetupError
from harness.languages.base import Toolchain
from harness.languages.java import jdks
from harness.languages.java.jdks import Found
from harness.locking import locked, remove_tree
from harness.records import Component, digest
from harness.sandbox.base import SYSTEM_PATH, Mount

QUICK_JVM = (
    "-XX:+IgnoreUnrecognizedVMOptions -XX:TieredStopAtLevel=1 -XX:+NeverActAsServerClassMachine -XX:-UsePerfData"
)
"""Only the quick compiler, and the serial collector unless the project asks for another: no JVM here lives long."""

_HELPERS = Path(__file__).parent / "helpers"
_COMPONENTS = """<component-set><components><component>
<role>org.apache.maven.eventspy.EventSpy</role><role-hint>patchmill</role-hint>
<implementation>patchmill.Spy</implementation>
</component><component>
<role>org.apache.maven.model.io.ModelReader</role><role-hint>default</role-hint>
<implementation>patchmill.Poms</implementation>
</component></components></component-set>"""
_EMPTY_PROJECT = """<project><modelVersion>4.0.0</modelVersion>
<groupId>patchmill</groupId><artifactId>warm</artifactId><version>1</version></project>"""
_FIRST_WITH_ARCHIVES = 13


def toolchain(component: Component, folder: Path, stop: threading.Event) -> Toolchain:
    jdk, jdk_folder = _jdk(jdks.major(component.version), folder, stop)
    mounts = {"PATCHMILL_JDK_FILES": _in_place(jdk_folder), "JAVA_HOME": _in_place(jdk.home)}
    tools = {name: _tool(name, v, folder, stop) for name, v in component.tools.items() if name in ("maven", "gradle")}
    mounts |= {f"PATCHMILL_{name.upper()}": _in_place(tool.home) for name, tool in tools.items()}
    homes = [jdk.home, *(tool.home for tool in tools.values())]
    for number, path in enumerate(sorted({path for home in homes for path in _settings_in_etc(home)})):
        mounts[f"PATCHMILL_JAVA_SETTINGS_{number}"] = _in_place(path)

    sources = (path.read_bytes() for path in sorted(_HELPERS.iterdir()) if path.is_file())
    identity = digest(repr((jdk, tools, QUICK_JVM)), *sources)[:16]
    helpers = folder / f"java-helpers-{identity}"
    with locked(helpers.with_suffix(".lock"), stop):
        if not (helpers / ".ready").exists():
            _make_helpers(helpers, jdk, tools.get("maven"))
    mounts["PATCHMILL_JAVA_TOOLS"] = Mount(helpers, "/patchmill/java")
    if maven := tools.get("maven"):
        # Covered over, as it may hold credentials.
        settings = (maven.home / "conf/settings.xml").resolve()
        if settings.is_file():
            mounts["PATCHMILL_MAVEN_SETTINGS"] = Mount(helpers / "settings.xml", str(settings))
    return Toolchain(identity, mounts)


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
    program = (prefix / "bin" / ("mvn" if name == "maven" else name)).resolve()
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


def _make_helpers(folder: Path, jdk: Found, maven: Found | None) -> None:
    """On the host, as none of the repository's code takes part."""
    remove_tree(folder)
    for name in ("bin", "classes", "nothing", "work"):
        (folder / name).mkdir(parents=True)
    for script in _HELPERS.iterdir():
        if script.is_file() and script.suffix != ".java":
            Path(shutil.copy(script, folder / "bin")).chmod(0o755)
    (folder / "settings.xml").write_text("<settings/>\n")
    work = folder / "work"
    (work / "Nothing.java").write_text("public class Nothing {}\n")
    variables = {"PATH": SYSTEM_PATH, "HOME": str(work), "JAVA_HOME": str(jdk.home), "JAVA_TOOL_OPTIONS": QUICK_JVM}

    def run(*command: str | Path, **more: str) -> None:
        done = subprocess.run(command, cwd=work, env=variables | more, stdin=subprocess.DEVNULL, capture_output=True)
        if done.returncode:
            message = f"The JDK in {jdk.home} could not build patchmill's helpers. See the log."
            raise SetupError(message, done.stdout + done.stderr)

    sources = sorted(_HELPERS.glob("*.java" if maven else "Trust.java"))
    libraries = f"{maven.home}/lib/*:{maven.home}/boot/*" if maven else "."
    level = ("-source", "8", "-target", "8", "-proc:none", "-nowarn")
    run(jdk.home / "bin/javac", *level, "-cp", libraries, "-d", folder / "classes", "Nothing.java", *sources)
    (folder / "classes/Nothing.class").rename(folder / "nothing/Nothing.class")
    if maven:
        with zipfile.ZipFile(folder / "extension.jar", "w") as jar:
            jar.writestr("META-INF/plexus/components.xml", _COMPONENTS)
            for compiled in (folder / "classes/patchmill").iterdir():
                jar.write(compiled, f"patchmill/{compiled.name}")
    if maven and jdks.major(jdk.version) >= _FIRST_WITH_ARCHIVES:
        # An archive of loaded classes shortens each start of Maven. All works without one.
        (work / "pom.xml").write_text(_EMPTY_PROJECT)
        shutil.copy(_HELPERS / "Trust.java", work)
        with suppress(SetupError):
            run(
                *(folder / "bin/mvn", "validate"),
                MAVEN_OPTS=f"-XX:ArchiveClassesAtExit={os.path.relpath(folder / 'maven.jsa', work)}",
                PATCHMILL_STAGE="warm",
                PATCHMILL_JAVA_TOOLS="..",
                PATCHMILL_MAVEN=str(maven.home),
                PATCHMILL_ENV=".",
                TMPDIR=str(work),
                HOME=".",
            )
    remove_tree(work)
    (folder / ".ready").touch()
