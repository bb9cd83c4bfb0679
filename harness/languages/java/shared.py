"""The parts of pom.xml and build.gradle: the product's, the tests', and what an install depends on."""

import posixpath
import re
from xml.etree.ElementTree import Element

from harness.languages.java import pom
from harness.languages.manifests import Manifests, Reading
from harness.records import Component

GRADLE_BUILDS = ("build.gradle", "build.gradle.kts")

_TEST_PLUGINS = ("maven-surefire-plugin", "maven-failsafe-plugin")
_TEST_PROPERTY = re.compile(r"(?i).*(surefire|junit|testng|argline|skiptests|maven\.test\.).*|test|(excluded)?groups")
_PROGRAM_PROPERTY = re.compile(r"jvm|maven\.compiler\.(executable|fork|compilerId|compilerArgument)")
_LANGUAGE_LEVEL = ("source", "target", "release")
_DESCRIPTIVE = {
    *("name", "description", "url", "inceptionYear", "organization", "licenses", "developers", "contributors"),
    *("mailingLists", "scm", "issueManagement", "ciManagement", "distributionManagement", "reporting", "defaultGoal"),
}
_RELEASE_PROPERTY = re.compile(r"(?i).*(outputTimestamp|\.(release|rc|bc)\.(version|next|name)|ratio)|revision")

_COMMENT = re.compile(r"""("(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*')|//[^\n]*|/\*.*?\*/""", re.DOTALL)
_TEST_STATEMENT = re.compile(
    r"test(Fixtures)?(Implementation|Compile|CompileOnly|Runtime|RuntimeOnly|AnnotationProcessor|Api)\b"
    r"|(tasks\.)?test\s*[{.]|testing\s*\{|tasks\.\w+\s*(<Test>|\(\s*(Test\b|[\"']test[\"']))"
)
_PRODUCT_STATEMENT = re.compile(
    r"""(implementation|api|compile|compileOnly|runtimeOnly) ?\(? ?(["'][\w.:-]+["']|libs[\w.]+) ?\)?"""
    r"""|(version|group|description) ?=? ?["'][^"'$]*["']"""
)


def _is_for_tests(element: Element) -> bool:
    if element.tag == "dependency":
        return pom.value(element, "scope") == "test" or pom.value(element, "groupId").startswith("org.junit")
    return element.tag == "testResources" or pom.value(element, "artifactId") in _TEST_PLUGINS


def _read_pom(content: bytes) -> Reading | None:
    root = pom.parse(content)
    if root is None:
        return None
    test_parts = [element for element in root.iter() if _is_for_tests(element)]
    within_tests = {each for part in test_parts for each in part.iter()}
    of_tests = set().union(*map(pom.references, test_parts))
    elsewhere = set().union(*(pom.references(e) for e in root.iter() if not len(e) and e not in within_tests))
    steering = of_tests.union(*map(pom.references, root.iter("build")))

    def of_product(parent: Element, child: Element) -> bool:
        if parent.tag == "properties":
            return not _TEST_PROPERTY.fullmatch(child.tag) and child.tag not in of_tests - elsewhere
        return not _is_for_tests(child)

    def steers(parent: Element, child: Element) -> bool:
        """Any plugin can rewrite the tests or their classes, and so can a parent."""
        if parent.tag == "properties":
            return child.tag in steering or bool(
                _TEST_PROPERTY.fullmatch(child.tag) or _PROGRAM_PROPERTY.fullmatch(child.tag)
            )
        if child.tag == "dependency" and child not in plugin_dependencies:
            return _is_for_tests(child) or pom.value(child, "scope") == "system"
        if parent.tag == "project":
            return child.tag not in (*_DESCRIPTIVE, "version")
        return child not in levels

    plugin_dependencies = set(root.iterfind(".//plugin//dependency"))
    compilers = root.iterfind(".//plugin[artifactId='maven-compiler-plugin']/configuration/*")
    levels = {setting for setting in compilers if setting.tag in _LANGUAGE_LEVEL}
    return Reading(pom.canonical(root, of_product), pom.canonical(root), pom.canonical(root, steers))


def _statements(script: str) -> list[str]:
    """Its lines without comments, except that a statement about tests is one item, with the block that it opens."""
    found: list[str] = []
    depth = 0
    for line in _COMMENT.sub(lambda match: match[1] or "", script).splitlines():
        if not (line := " ".join(line.split())):
            continue
        if depth > 0:
            found[-1] += f"\n{line}"
        else:
            found.append(line)
        if depth > 0 or _TEST_STATEMENT.match(line):
            bare = _COMMENT.sub("", line)
            depth = max(0, depth + sum(map(bare.count, "{(")) - sum(map(bare.count, "})")))
    return found


def _read_gradle(content: bytes) -> Reading | None:
    """A build script is a program, so all but its plainest statements can steer the tests."""
    script = content.decode(errors="replace")
    bare = _COMMENT.sub("", script)
    if bare.count("{") != bare.count("}"):
        return None
    statements = _statements(script)
    return Reading(
        product=[each for each in statements if not _TEST_STATEMENT.match(each)],
        whole=statements,
        runner=[each for each in statements if not _PRODUCT_STATEMENT.fullmatch(each)],
    )


def install_essence(component: Component, path: str, content: bytes) -> bytes:
    """Less the project's own version and what only describes it, so that a release needs no new environment."""
    name = posixpath.basename(path)
    if name != pom.POM:
        return re.sub(rb"""(?m)^\s*version\s*=?\s*["']?\d[\w.-]*["']?\s*$""", b"", content)
    root = pom.parse(content)
    if root is None:
        return content
    own = pom.value(root, "version") or pom.value(root, "parent/version")
    family = (pom.value(root, "groupId") or pom.value(root, "parent/groupId"), "${project.groupId}")

    def matters(parent: Element, child: Element) -> bool:
        if parent.tag == "project":
            return child.tag not in (*_DESCRIPTIVE, "version")
        if parent.tag == "properties":
            return not _RELEASE_PROPERTY.fullmatch(child.tag)
        is_own = child.tag == "version" and pom.value(parent, "version") == own
        # At the top of the repository, a parent comes from outside whatever its version.
        return not (is_own and pom.value(parent, "groupId") in family and "/" in path) and child.tag != "defaultGoal"

    return repr(pom.canonical(root, matters)).encode()


SHARED = Manifests({pom.POM: _read_pom, **dict.fromkeys(GRADLE_BUILDS, _read_gradle)})
