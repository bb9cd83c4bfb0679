"""The JDKs and build tools of the host, and which JDK suits a commit."""

import os
import re
from collections.abc import Collection
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from harness.environments.network import host_setting
from harness.environments.toolchains import can_fetch, programs, version_key

_LONG_TERM = {8: (2014, 3), 11: (2018, 9), 17: (2021, 9), 21: (2023, 9), 25: (2025, 9)}
_JDK_FOLDERS = ("/usr/lib/jvm/*/bin", "/opt/java/*/bin", "~/.sdkman/candidates/java/*/bin", "~/.jdks/*/bin")
_TOOL_JARS = {"maven": "lib/maven-core-*.jar", "gradle": "lib/gradle-launcher-*.jar"}


@dataclass(frozen=True)
class Found:
    version: str
    home: Path


def major(version: str) -> int:
    """Of a JDK or a language level, where 1.8 means 8."""
    return int(re.split(r"\D", version.removeprefix("1."))[0])


def jdk_at(home: Path) -> Found | None:
    version = re.search(r'(?m)^JAVA_VERSION="(\d[^"]*)"', host_setting(home / "release"))
    return Found(version[1], home) if version and (home / "bin/javac").exists() else None


def host_jdks() -> dict[int, Found]:
    folders = [f"{home}/bin" for home in [os.environ.get("JAVA_HOME")] if home]
    found = filter(None, (jdk_at(javac.parent.parent) for javac in programs("javac", [*folders, *_JDK_FOLDERS])))
    return {major(jdk.version): jdk for jdk in reversed(list(found))}


def tool_at(tool: str, home: Path) -> Found | None:
    for jar in home.glob(_TOOL_JARS[tool]):
        # Debian's links are named 3.x, and lead on through others to a file with the whole version.
        names = f"{jar.name} {jar.resolve().name} " + " ".join(
            folder.name for folder in home.parent.glob(f"maven-repo/org/apache/{tool}/{tool}-core/*")
        )
        if version := re.search(r"\b\d+\.\d+(\.\d+)?", names):
            return Found(version[0], home)
    return None


def host_tools(tool: str) -> list[Found]:
    """Maven 4 is left out: the extension is written for Maven 3."""
    name = "mvn" if tool == "maven" else tool
    homes = (program.parent.parent for program in programs(name, [f"~/.sdkman/candidates/{tool}/*/bin"]))
    found = filter(None, (tool_at(tool, home) for home in homes))
    return [each for each in found if tool != "maven" or (3, 5) <= version_key(each.version) < (4,)]


def minor(version: str) -> str:
    return ".".join(version.split(".")[:2])


def suitable(levels: Collection[int], date: datetime, newest: int = 99) -> list[int]:
    """JDKs that compile these language levels, best first: of the commit's time, on the host, then the oldest."""
    host = host_jdks()
    lowest, highest = min(levels, default=8), max(levels, default=8)

    def rank(jdk: int) -> tuple[bool, ...]:
        year, month = _LONG_TERM.get(jdk, (2018 + (jdk - 10) // 2, 3 + jdk % 2 * 6))
        too_new = datetime(year, month, 1, tzinfo=UTC) > date
        oldest_level = 8 if jdk >= 20 else 7 if jdk >= 12 else 6 if jdk >= 9 else 1
        # What is still written for Java 7 tends to use libraries that break on the closed modules of 16 and later.
        return (lowest < oldest_level, jdk > newest, too_new, highest < 8 and jdk >= 16, jdk not in host)

    known = {*host, *(_LONG_TERM if can_fetch() or not host else ())}
    ranked = sorted((jdk for jdk in known if jdk >= max(highest, 8)), key=lambda jdk: (rank(jdk), jdk))
    able = [jdk for jdk in ranked if not any(rank(jdk)[:2])]
    if not able:
        # One that must be installed, so that the error says which; a profile may still make the host's work.
        wanted = next((jdk for jdk in _LONG_TERM if jdk >= highest), highest)
        return list(dict.fromkeys([wanted, *ranked[:1]]))
    # The second guess lies on the other side of the first where it can: libraries fail both ways.
    on_host = [jdk for jdk in able if jdk in host]
    guesses = list(dict.fromkeys([able[0], *on_host[:1], *able[1:2], *sorted(able)[:1]]))[:3]
    # A language level does not keep code from calling what its author's newer JDK has.
    of_its_time = sorted(jdk for jdk in able if not rank(jdk)[2])
    return list(dict.fromkeys([*guesses, *of_its_time[-1:]]))


def available_toolchains() -> str:
    return f"{sorted(host_jdks())} {describe_toolchains()} {can_fetch()}"


def describe_toolchains() -> str:
    jdks = ", ".join(map(str, sorted(host_jdks())))
    tools = [f"{tool.title()} {each.version}" for tool in _TOOL_JARS for each in host_tools(tool)[:1]]
    return ", ".join([f"JDK {jdks}", *tools]) if jdks and tools else ""
