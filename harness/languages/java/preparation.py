"""Builds our helpers for one JDK and build tool. None of a repository's code takes part."""

import shlex
import shutil
import subprocess
import threading
import zipfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from harness.errors import SetupError
from harness.languages.java import jdks
from harness.languages.java.jdks import Found
from harness.locking import remove_tree
from harness.records import digest
from harness.sandbox.base import SYSTEM_PATH, Command, Image, Mount, Sandbox

QUICK_JVM = (
    "-XX:+IgnoreUnrecognizedVMOptions -XX:TieredStopAtLevel=1 -XX:+NeverActAsServerClassMachine -XX:-UsePerfData "
    "-XX:MetaspaceSize=128m -XX:MaxRAM=8g -XX:InitialRAMPercentage=4.0"
)
"""No JVM here lives long: only the quick compiler, and the serial collector unless the project asks for another.

The default heap is 2 GiB on every host, so that a test runs out of it before the sandbox runs out of memory.
"""

_HELPERS = Path(__file__).parent / "helpers"
_COMPONENTS = """<component-set><components><component>
<role>org.apache.maven.eventspy.EventSpy</role><role-hint>patchmill</role-hint>
<implementation>patchmill.Spy</implementation>
</component><component>
<role>org.apache.maven.model.io.ModelReader</role><role-hint>default</role-hint>
<implementation>patchmill.Poms</implementation>
</component></components></component-set>"""
_SAMPLE = {
    "pom.xml": "<project><modelVersion>4.0.0</modelVersion>"
    "<groupId>patchmill</groupId><artifactId>warm</artifactId><version>1</version></project>",
    "settings.gradle": "rootProject.name = 'warm'",
    "build.gradle": "plugins { id 'java' }\nrepositories { mavenCentral() }",
    "Nothing.java": "public class Nothing {}",
}
_WARMING_GOALS = {"maven": ("mvn", "validate"), "gradle": ("gradle", "testClasses")}
_FIRST_WITH_ARCHIVES = 13

Run = Callable[[Path, Sequence[str], Mapping[str, str]], tuple[int, bytes]]
"""Runs a program in the folder's `work` with these variables, and returns its exit status and output."""


def on_host(folder: Path, command: Sequence[str], variables: Mapping[str, str]) -> tuple[int, bytes]:
    done = subprocess.run(command, cwd=folder / "work", env=variables, stdin=subprocess.DEVNULL, capture_output=True)
    return done.returncode, done.stdout + done.stderr


def in_image(sandbox: Sandbox, image: Image, stop: threading.Event) -> Run:
    def run(folder: Path, command: Sequence[str], variables: Mapping[str, str]) -> tuple[int, bytes]:
        script = f"cd {shlex.quote(str(folder / 'work'))} && {shlex.join(command)}"
        finished = sandbox.run(Command(script, (Mount(folder, str(folder), "write"),), variables, image=image), stop)
        return finished.exit_code, finished.output

    return run


def fingerprint() -> str:
    return digest(QUICK_JVM, _COMPONENTS, *(path.read_bytes() for path in sorted(_HELPERS.iterdir())))


def make_helpers(folder: Path, jdk: Found, tools: Mapping[str, Found], run: Run) -> None:
    """Raises SetupError."""
    remove_tree(folder)
    for name in ("bin", "classes", "nothing", "work/src/main/java"):
        (folder / name).mkdir(parents=True)
    for script in _HELPERS.iterdir():
        if script.suffix != ".java":
            Path(shutil.copy(script, folder / "bin")).chmod(0o755)
        else:
            shutil.copy(script, folder / "work")
    (folder / "settings.xml").write_text("<settings/>\n")
    for name, content in _SAMPLE.items():
        (folder / "work" / name).write_text(content)
    _compile(folder, jdk, tools.get("maven"), run)
    for name, tool in tools.items():
        _warm(folder, jdk, name, tool, run)
    remove_tree(folder / "work")
    (folder / ".ready").touch()


def _variables(jdk: Found) -> dict[str, str]:
    return {"PATH": SYSTEM_PATH, "HOME": ".", "JAVA_HOME": str(jdk.home), "JAVA_TOOL_OPTIONS": QUICK_JVM}


def _compile(folder: Path, jdk: Found, maven: Found | None, run: Run) -> None:
    sources = sorted(path.name for path in _HELPERS.glob("*.java" if maven else "Trust.java"))
    libraries = f"{maven.home}/lib/*:{maven.home}/boot/*" if maven else "."
    options = ("-source", "8", "-target", "8", "-proc:none", "-nowarn", "-cp", libraries, "-d", "../classes")
    failed, output = run(folder, [f"{jdk.home}/bin/javac", *options, "Nothing.java", *sources], _variables(jdk))
    if failed:
        message = f"The JDK in {jdk.home} could not build patchmill's helpers. See the log."
        raise SetupError(message, output)
    (folder / "classes/Nothing.class").rename(folder / "nothing/Nothing.class")
    with zipfile.ZipFile(folder / "extension.jar", "w") as jar:
        jar.writestr("META-INF/plexus/components.xml", _COMPONENTS)
        for compiled in (folder / "classes/patchmill").iterdir():
            jar.write(compiled, f"patchmill/{compiled.name}")


def _warm(folder: Path, jdk: Found, name: str, tool: Found, run: Run) -> None:
    """One offline run leaves an archive of loaded classes, and Gradle's compiled init script. Both only save time."""
    work = folder / "work"
    shutil.copy(_HELPERS / "Trust.java", work / "src/main/java")
    program, goal = _WARMING_GOALS[name]
    archive = f"-XX:ArchiveClassesAtExit={name}.jsa" * (jdks.major(jdk.version) >= _FIRST_WITH_ARCHIVES)
    variables = {f"{name.upper()}_OPTS": archive, f"PATCHMILL_{name.upper()}": str(tool.home), "TMPDIR": str(work)}
    variables |= {"PATCHMILL_STAGE": "warm", "PATCHMILL_JAVA_TOOLS": "..", "PATCHMILL_ENV": str(work)}
    variables |= {"PATCHMILL_BUILD_CACHE": str(work), **_variables(jdk)}
    if run(folder, [f"../bin/{program}", goal], variables)[0] == 0:
        for made in work.glob(f"{name}*"):
            made.rename(folder / made.name)
