"""What each file of a Java project is for."""

import posixpath
import re
from collections.abc import Sequence

from harness.git.tree import Tree
from harness.languages import common
from harness.languages.base import Role

JVM_SOURCES = (".java", ".kt", ".groovy", ".scala")

_SOURCE_SET = re.compile(r"(?:^|/)src/(main|test|testFixtures|it|\w+Test|test\w+|[\w-]+-tests?)/")
_OLD_LAYOUT = re.compile(r"(?:^|/)(tests?|src/tests|test-?src|src-test)/")
_NAMED_AS_TEST = re.compile(r"Test\w*|\w*(Tests?|TestCase|Spec)")
_HAS_TESTS = re.compile(
    rb"@(\w+\.)*(Test|ParameterizedTest|RepeatedTest|TestFactory|TestTemplate|Theory|RunWith|Suite|Property)\b"
    rb"|\bextends\s+TestCase\b"
)
_MAVEN_SETTINGS = re.compile(r"(^|/)\.mvn/(maven\.config|jvm\.config|extensions\.xml)$")
_BESIDE_THE_BUILD = re.compile(
    r"(^|/)(src/(site|changes|conf|assembly|media)/|release-notes/|gradle/wrapper/|(mvnw|gradlew)(\.\w+)?$)"
    r"|(?i:(^|/)release[-_]?notes[^/]*(?<!\.java)$)"
)
_HOOK = re.compile(
    r"(^|/)(\.mvn|buildSrc|build-logic|gradle|\.gradle|mockito-extensions)/|\.(gradle(\.kts)?|class|jar)$"
    r"|(^|/)(gradle\.properties|junit-platform\.properties|testng[\w-]*\.xml)$"
    r"|META-INF/services/.*(junit|testng|surefire|spock|annotation\.processing|com\.sun\.source)"
)
_BUILD_OUTPUT = re.compile(r"(^|/)(target|build)/")
_TEST_LIBRARY = re.compile(
    r"(^|/)(junit|org/(junit|testng|hamcrest|assertj|mockito|opentest4j|apache/maven/surefire)|google/common/truth)/"
)
_MISSING = re.compile(
    r"package ([\w.]+) does not exist|(?:NoClassDefFoundError|ClassNotFoundException): ([a-z][\w./]+)[./][A-Z]"
)


def roles(paths: Sequence[str], tree: Tree) -> dict[str, Role]:
    return {path: _role(path, tree) for path in paths}


def _role(path: str, tree: Tree) -> Role:
    name = posixpath.basename(path)
    if _MAVEN_SETTINGS.search(path) or re.fullmatch(r"testng[\w-]*\.xml", name):
        return Role.TEST_SETTINGS
    if root := test_root(path):
        stem, suffix = posixpath.splitext(name)
        if suffix not in JVM_SOURCES or path[len(root) :].startswith("/resources/"):
            return Role.TEST_SUPPORT
        source = tree.get(path, b"")
        # Its tests run in other files, as those of its subclasses.
        abstract = re.search(
            rb"\b(abstract\s+class|interface)\s+%b\b" % re.escape(stem.encode(errors="replace")), source
        )
        is_test = _NAMED_AS_TEST.fullmatch(stem) or _HAS_TESTS.search(source)
        return Role.TEST if is_test and not abstract else Role.TEST_SUPPORT
    if _SOURCE_SET.search(path):
        return Role.OTHER if name in ("package.html", "overview.html") else Role.SOURCE
    beside = common.is_beside_the_code(path) or common.is_documentation(path) or _BESIDE_THE_BUILD.search(path)
    return Role.OTHER if beside else Role.SOURCE


def test_root(path: str) -> str | None:
    """The folder of tests that holds the path, such as `core/src/test`."""
    if match := _SOURCE_SET.search(path):
        return None if match[1] == "main" else path[: match.end() - 1]
    match = _OLD_LAYOUT.search(path)
    return path[: match.end() - 1] if match else None


def configures_runner(path: str) -> bool:
    return bool(_MAVEN_SETTINGS.search(path))


def is_runner_hook(path: str, tree: Tree) -> bool:
    if _BUILD_OUTPUT.search(path) and not _SOURCE_SET.search(path) and path not in tree:
        return True
    if path.endswith(JVM_SOURCES) and _SOURCE_SET.search(path) and not re.search("(^|/)(buildSrc|build-logic)/", path):
        # The project's classes come first on the class path, so one of them could replace a library's assertions.
        library = _TEST_LIBRARY.search(path)
        return bool(library and not any(other.startswith(path[: library.end()]) for other in tree))
    return bool(_HOOK.search(path))


def nearest_tests(changed: Sequence[str], tree: Tree) -> list[str]:
    tests = (path for path in tree if path.endswith(JVM_SOURCES) and _role(path, tree) is Role.TEST)
    sources = [path for path in changed if path.endswith(JVM_SOURCES)]
    return common.nearest_by_name(sources, tests, tree) if sources else []


def wanted_dependency(message: str, tree: Tree) -> str | None:
    if "UnsupportedClassVersionError" in message:
        return "a newer JDK"
    for match in _MISSING.finditer(message):
        package = (match[1] or match[2]).replace("/", ".")
        # The compiler also calls an unknown class a package, when a member of it is used.
        if "." in package and package[0].islower() and not _is_own(package, tree):
            return f"the package {package}"
    return common.wanted_service(message)


def _is_own(package: str, tree: Tree) -> bool:
    """Generated packages have no folder, but lie beneath one of the project's."""
    parts = re.split(r"\.[A-Z]", package)[0].split(".")
    folders = {posixpath.dirname(path) for path in tree if path.endswith(JVM_SOURCES)}
    endings = tuple("/" + "/".join(parts[:length]) for length in range(min(2, len(parts)), len(parts) + 1))
    return any(f"/{folder}".endswith(endings) for folder in folders)
