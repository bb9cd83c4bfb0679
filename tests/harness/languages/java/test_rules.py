import threading
from datetime import UTC, datetime
from pathlib import Path

import pytest

from harness.errors import SetupError
from harness.languages.base import Role, Situation
from harness.languages.java import jdks, language
from tests.kits.java import LIBRARIES, build_gradle, dependency, pom

JUNIT = dependency(LIBRARIES["junit4"])
POM = pom(JUNIT)


@pytest.fixture(autouse=True)
def host(monkeypatch):
    """Has JDK 17 and Maven 3.8, and can fetch others."""
    monkeypatch.setattr(jdks, "host_jdks", lambda: {17: jdks.Found("17.0.1", Path("/jdk"))})
    monkeypatch.setattr(jdks, "host_tools", lambda tool: [jdks.Found("3.8.7", Path("/mvn"))] * (tool == "maven"))
    monkeypatch.setattr("shutil.which", lambda name: name)


def tree_of(files):
    return {path: content.encode() for path, content in files.items()}


def recipes(files, folder=".", year=2025, start=None):
    date = datetime(year, 6, 1, tzinfo=UTC)
    return language.recipes(Situation(tree_of(start or files), tree_of(files), folder, (), date, ""))


@pytest.mark.parametrize(
    ("level", "year", "jdk"), [("11", 2025, "17"), ("1.8", 2019, "8"), ("1.6", 2025, "8"), ("21", 2025, "21")]
)
def test_the_jdk_compiles_the_language_level_and_is_of_the_commits_time(level, year, jdk):
    assert recipes({"pom.xml": POM.replace(">11<", f">{level}<")}, year=year)[0].version == jdk


def test_without_micromamba_the_error_names_the_jdk(monkeypatch, tmp_path):
    monkeypatch.setattr("shutil.which", lambda name: None)
    component = recipes({"pom.xml": POM.replace(">11<", ">21<")})[0]
    with pytest.raises(SetupError, match="no openjdk 21"):
        language.toolchain(component, tmp_path, threading.Event())


@pytest.mark.parametrize(("wrapper", "gradle", "jdk"), [("6.3", "6.8", "11"), ("8.5", "8.11", "17")])
def test_gradle_has_the_wrappers_major_version_and_a_jdk_that_it_runs_on(wrapper, gradle, jdk):
    files = {
        "build.gradle": "sourceCompatibility = JavaVersion.VERSION_11",
        "gradle/wrapper/gradle-wrapper.properties": f"distributionUrl=gradle-{wrapper}-bin.zip",
    }
    first = recipes(files)[0]
    assert (first.runner, first.tools, first.version) == ("gradle", {"gradle": gradle}, jdk)


def test_a_project_with_both_tools_tries_maven_first():
    runners = [each.runner for each in recipes({"pom.xml": POM, "build.gradle": ""})]
    assert (runners[0], runners[-1]) == ("maven", "gradle")


def test_a_dependency_that_the_fix_drops_is_installed_for_the_code_before_it():
    (step,) = recipes({"pom.xml": POM}, start={"pom.xml": pom(JUNIT + dependency("a:b:1", "compile"))})[0].install
    assert "-Dpatchmill.also=a:b:1" in step


def test_a_folder_with_no_build_file_is_an_error():
    with pytest.raises(SetupError, match=r"no pom\.xml or build\.gradle"):
        recipes({"Shop.java": ""})


def test_a_release_shares_its_environment_and_a_new_dependency_does_not():
    component = recipes({"pom.xml": POM})[0]

    def essence(text):
        return language.install_essence(component, "pom.xml", text.encode())

    assert essence(POM) == essence(POM.replace("<version>1.0</version>", "<version>1.1</version><name>Shop</name>"))
    assert essence(POM) != essence(POM.replace("4.13.2", "4.13.1"))


@pytest.mark.parametrize(
    ("path", "content", "role"),
    [
        ("a/src/test/java/ShopTest.java", "", Role.TEST),
        ("src/test/java/Checks.java", "@Test void a() {}", Role.TEST),
        ("src/test/java/BaseTest.java", "abstract class BaseTest { @Test void a() {} }", Role.TEST_SUPPORT),
        ("src/test/resources/ShopTest.java", "", Role.TEST_SUPPORT),
        ("src/main/java/test/ShopTest.java", "", Role.SOURCE),
        (".mvn/maven.config", "", Role.TEST_SETTINGS),
        ("src/changes/changes.xml", "", Role.OTHER),
    ],
)
def test_roles(path, content, role):
    assert language.roles([path], tree_of({path: content})) == {path: role}


@pytest.mark.parametrize(
    ("path", "is_hook"),
    [
        ("src/main/java/org/junit/Assert.java", True),
        ("src/main/resources/META-INF/services/org.junit.jupiter.api.extension.Extension", True),
        ("src/main/resources/junit-platform.properties", True),
        ("target/test-classes/shop/NewTest.class", True),
        (".mvn/extensions.xml", True),
        ("buildSrc/src/main/java/Plugin.java", True),
        ("src/main/java/shop/build/Plan.java", False),
    ],
)
def test_files_that_could_steer_the_runner(path, is_hook):
    assert language.is_runner_hook(path, tree_of({"pom.xml": POM})) is is_hook


def test_a_test_dependency_goes_with_the_tests_and_another_with_the_fix():
    for_tests, for_product = dependency("a:mocks:1"), dependency("a:money:1", "compile")
    old = pom(f"\n{JUNIT}\n\n")
    new = pom(f"{for_tests}\n\n{JUNIT}\n\n{for_product}\n")
    tests, fix = language.divide("pom.xml", old.encode(), new.encode())
    assert (b"mocks" in tests, b"money" in tests, b"mocks" in fix, b"money" in fix) == (True, False, False, True)


@pytest.mark.parametrize(
    ("path", "original", "harmless", "tampered"),
    [
        (
            "pom.xml",
            POM,
            POM.replace(">1.0<", ">1.1<"),
            pom(JUNIT, plugins="<plugin><artifactId>x</artifactId></plugin>"),
        ),
        (
            "build.gradle",
            build_gradle("junit4"),
            build_gradle("junit4", "version = '2'"),
            build_gradle("junit4", "sourceSets.test.java.srcDirs = ['mine']"),
        ),
    ],
    ids=["maven", "gradle"],
)
def test_a_candidate_cannot_change_how_tests_are_built(path, original, harmless, tampered):
    def kept(content):
        return language.without_tampering(path, content.encode(), original.encode(), original.encode()).decode()

    assert (kept(harmless), kept(tampered)) == (harmless, original)


def test_a_missing_library_is_told_from_a_package_that_the_fix_adds():
    tree = tree_of({"src/main/java/com/shop/tax/Rate.java": ""})
    assert language.wanted_dependency("package org.joda.time does not exist", tree) == "the package org.joda.time"
    assert language.wanted_dependency("package com.shop.tax does not exist", tree) is None


@pytest.mark.parametrize(("year", "guesses"), [(2025, [17, 8, 21]), (2022, [17, 8])])
def test_the_last_guess_is_the_newest_jdk_of_the_commits_time(year, guesses):
    assert jdks.suitable({8}, datetime(year, 2, 1, tzinfo=UTC)) == guesses
