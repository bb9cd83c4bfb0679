"""Real builds, for what the conformance suite does not ask of every runner."""

import base64
import io
import threading
import zipfile
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from harness.environments import plain
from harness.environments.overrides import parse_override
from harness.environments.planning import plan
from harness.records import Component, Verdict
from harness.runners.jvm.cases import Sources
from harness.sources.history import candidate_from
from harness.states import States
from harness.workspace import Workspace
from tests.kits import java
from tests.kits.java import BUGGY, FAIL, FIXED, LIBRARIES, dependency, pom, source
from tests.lab import store_of
from tests.machine import require

pytestmark = pytest.mark.xdist_group("java-builds")

JUNIT = dependency(LIBRARIES["junit4"])
PASSWORD = "s3cret-of-the-shop"


@pytest.fixture(autouse=True)
def _toolchain():
    require("javac")
    require("mvn")


def run_head(lab):
    """One run of the first component's whole suite at HEAD, and its environment."""
    with store_of(lab.repo, lab.folder) as store:
        states = States(store, candidate_from(store, store.mirror.commit("HEAD")))
        recipe = plan(states, parse_override(""), lab.site.environments)[0]
        only = recipe.components[0]
        environment = lab.site.environments.get(only, store, states.after)
        workspace = Workspace(
            lab.site, store, states.after, replace(recipe, components=(only,)), {only.name: environment}
        )
        return workspace.run("after", (), 200), environment


@pytest.mark.parametrize("kit", java.OTHER_PAIRS, ids=lambda kit: kit.name)
def test_each_framework_has_whole_ids(kit, lab):
    for program in kit.programs:
        require(program)
    lab.repo.commit("Open the shop", kit.project)
    lab.repo.commit("Count the first price", kit.fix | kit.statuses.files)
    found, _ = run_head(lab)
    expected = kit.statuses.expected | dict.fromkeys((kit.old_id, kit.new_id), "passed")
    assert {test: result.status.value for test, result in found.results.items()} == expected, found.log.decode()
    assert found.problem is None


def test_a_module_is_tested_against_its_sibling_without_gates_or_the_wrapper(lab):
    gate = """<plugin><artifactId>maven-checkstyle-plugin</artifactId><version>3.3.1</version>
        <executions><execution><phase>validate</phase><goals><goal>check</goal></goals></execution></executions>
        </plugin>"""
    modules = "<packaging>pom</packaging><modules><module>core</module><module>till</module></modules>"
    till, tests = "till/src/main/java/shop/Till.java", "till/src/test/java/shop"
    old_till = "package shop;\npublic class Till {\n}\n"
    new_till = old_till.replace("}", "static int sum(int price) { return Shop.total(price); }\n}")
    lab.repo.commit(
        "Open the shop",
        {
            "pom.xml": pom(name="all", more=modules),
            "mvnw": "#!/bin/sh\nexit 1\n",
            "core/pom.xml": pom(name="core", plugins=gate),
            "core/src/main/java/shop/Shop.java": FIXED,
            "till/pom.xml": pom(JUNIT + dependency("invalid.example:core:1.0", "compile"), "till", plugins=gate),
            till: old_till,
            f"{tests}/OldTest.java": source("junit4", "OldTest", "@Test public void twice() { Shop.twice(2); }"),
        },
    )
    new = {
        "Helper": "static int sum() { return Till.sum(3); }",
        "NewTest": f"@Test public void sum() {{ if (Helper.sum() != 3) {FAIL} }}",
    }
    lab.repo.commit("Add up", {till: new_till} | {f"{tests}/{n}.java": source("junit4", n, b) for n, b in new.items()})

    found = lab.verify()
    assert found.reason is None, (found.detail, found.log.decode())
    assert found.evidence.fail_to_pass == (f"{tests}/NewTest.java::NewTest::sum",)
    assert found.evidence.pass_to_pass == (f"{tests}/OldTest.java::OldTest::twice",)
    assert "load_error_before_fix" in found.evidence.labels
    assert "checkstyle" not in found.setup.locks["java:till"]
    assert "invalid/example" not in found.setup.locks["java:till"]
    # The sibling is built from the candidate's tree, and what an earlier build made of it is gone.
    assert lab.grade({till: new_till, "core/src/main/java/shop/Shop.java": BUGGY}).verdict is Verdict.UNRESOLVED
    broken = lab.grade({till: "package shop; class Till { nonsense }"})
    assert (broken.verdict, broken.failed_fail_to_pass) == (Verdict.UNRESOLVED, found.evidence.fail_to_pass)


def test_a_gradle_subproject_is_tested_against_its_sibling(lab):
    require("micromamba")
    files = {
        "settings.gradle": "include 'core', 'till'\n",
        "build.gradle": "project(':core') { apply plugin: 'java-library' }\n",
        "till/build.gradle": java.build_gradle(
            "junit5", "apply plugin: 'jacoco'\ndependencies { implementation project(':core') }"
        ),
    }
    kit = java.kit("gradle", "junit5", files, module="till/", library="core/")
    lab.repo.commit("Open the shop", kit.project)
    lab.repo.commit("Count the first price", kit.fix | kit.statuses.files)
    found, environment = run_head(lab)
    expected = kit.statuses.expected | dict.fromkeys((kit.old_id, kit.new_id), "passed")
    assert {test: result.status.value for test, result in found.results.items()} == expected, found.log.decode()
    assert "jacoco" not in environment.lock


def test_a_failing_test_of_gradles_root_does_not_keep_a_subprojects_from_running(lab):
    require("micromamba")
    build = java.build_gradle("junit4")
    files = {"settings.gradle": "include 'till'\n", "build.gradle": build, "till/build.gradle": build}
    kit = java.kit("gradle", "junit4", files)
    inner, outer = "till/src/test/java/shop/TillTest.java", "src/test/java/shop/NeverTest.java"
    lab.repo.commit(
        "Open the shop", kit.project | {inner: source("junit4", "TillTest", "@Test public void rings() {}")}
    )
    lab.repo.commit("Fix", kit.fix | {outer: source("junit4", "NeverTest", f"@Test public void fails() {{ {FAIL} }}")})
    found, _ = run_head(lab)
    assert found.problem is None
    assert found.status(f"{outer}::NeverTest::fails").failing
    assert found.status(f"{inner}::TillTest::rings") == "passed"


def test_a_file_is_selected_with_every_class_at_its_top():
    content = b"package shop;\npublic class ATest {\n  static class Inner {}\n}\n@Tag(1) final class BTest {}\n"
    sources = Sources(Component("java", "17", "gradle"), {"ATest.java": content})
    assert sources.classes_in("ATest.java") == ["shop.ATest", "shop.BTest"]


@pytest.fixture
def private_repository():
    """Its address. It serves one jar, to those who have the password."""
    jar = io.BytesIO()
    with zipfile.ZipFile(jar, "w") as archive:
        archive.writestr("prices.txt", "3")
    files = {".jar": jar.getvalue(), ".pom": pom(name="prices").encode()}

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            allowed = self.headers["Authorization"] == f"Basic {base64.b64encode(f'ci:{PASSWORD}'.encode()).decode()}"
            body = files.get(self.path.partition("/prices/1.0/prices-1.0")[2], b"") if allowed else b""
            self.send_response(200 if body else 404 if allowed else 401)
            self.send_header("WWW-Authenticate", 'Basic realm="shop"')
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


def test_credentials_serve_the_install_steps_and_reach_nothing_else(lab, private_repository, tmp_path, monkeypatch):
    lab = lab.in_own_home()
    settings = tmp_path / "home/.m2/settings.xml"
    settings.parent.mkdir(parents=True)
    settings.write_text(
        "<settings><servers><server><id>private</id><username>ci</username>"
        "<password>${env.SHOP_PASSWORD}</password></server></servers></settings>"
    )
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("SHOP_PASSWORD", PASSWORD)
    listed = f"<repositories><repository><id>private</id><url>{private_repository}</url></repository></repositories>"
    kit = java.kit("maven", "junit4", {"pom.xml": pom(JUNIT + dependency("invalid.example:prices:1.0"), more=listed)})
    body = """@Test public void hasTheJarAlone() {
        Assert.assertNotNull(getClass().getResource("/prices.txt"));
        Assert.assertNull(System.getenv("SHOP_PASSWORD"));
        Assert.assertFalse(new java.io.File(System.getenv("HOME"), ".m2/settings.xml").exists());
    }"""
    lab.repo.commit(
        "Open the shop", kit.project | {"src/test/java/shop/JarTest.java": source("junit4", "JarTest", body)}
    )
    lab.repo.commit("Count the first price", kit.fix)

    found = lab.verify(override="""extra_install = ['echo "it is $SHOP_PASSWORD"']""")
    assert "src/test/java/shop/JarTest.java::JarTest::hasTheJarAlone" in found.evidence.pass_to_pass, found.log.decode()
    assert "invalid/example/prices/1.0/prices-1.0.jar" in found.setup.locks["java:."]
    assert b"it is ****" in found.log
    assert PASSWORD not in repr((found, plain.setup_commands(lab.gold)))
    site = lab.site.environments
    kept = [*site.folder.rglob("*"), *site.downloads.glob("maven/invalid/**/*")]
    assert not [path for path in kept if path.is_file() and PASSWORD.encode() in path.read_bytes()]


def test_an_environment_is_built_again_from_its_lock(lab):
    kit = java.maven("junit4")
    lab.repo.commit("Open the shop", kit.project)
    lab.repo.commit("Count the first price", kit.fix)
    with store_of(lab.repo, lab.folder) as store:
        states = States(store, candidate_from(store, store.mirror.commit("HEAD")))
        environments = lab.site.environments
        (component,) = plan(states, parse_override(""), environments)[0].components
        more = "org/opentest4j/opentest4j/1.3.0/opentest4j-1.3.0.jar"
        lock = f"{environments.get(component, store, states.after).lock}{more}\n"
        again = environments.get(component, store, states.after, lock)
    assert again.lock == lock
    assert (again.folder / "files/repository" / more).is_file()
