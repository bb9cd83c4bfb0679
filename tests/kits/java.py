"""Maven and Gradle. Each start of a JVM costs seconds, so the kits share out the frameworks and layouts."""

from tests.kits.kit import Case, Kit

BUGGY = """
    package shop;

    public class Shop {
        public static int total(int... prices) { return java.util.Arrays.stream(prices).skip(1).sum(); }

        public static int twice(int number) { return number * 2; }
    }
"""
FIXED = BUGGY.replace(".skip(1)", "")
IMPORTS = {
    "junit4": "import org.junit.*; import org.junit.runner.*; import org.junit.runners.*;",
    "junit5": "import org.junit.jupiter.api.*; import org.junit.jupiter.params.*;"
    " import org.junit.jupiter.params.provider.*;",
    "testng": "import org.testng.*; import org.testng.annotations.*;",
}
LIBRARIES = {
    "junit4": "junit:junit:4.13.2",
    "junit5": "org.junit.jupiter:junit-jupiter:5.10.2",
    "testng": "org.testng:testng:7.5.1",
}
FAIL = "throw new AssertionError();"
COMMON = f"""
    @Test public void passes() {{}}
    @Test public void fails() {{ {FAIL} }}
    @Test public void raises() {{ throw new IllegalStateException(); }}
"""
STATUSES = {
    "junit4": (
        f"""{COMMON}
        @Ignore @Test public void skips() {{}}
        @RunWith(Parameterized.class) public static class Inner {{
            @Parameterized.Parameters(name = "{{0}}")
            public static Object[] words() {{ return new Object[] {{"größe in words", "twice", "twice"}}; }}
            @Parameterized.Parameter public String word;
            static int seen;
            @Test public void named() {{ if (++seen == 3) {FAIL} }}
        }}""",
        {
            "Inner::named[größe in words]": "passed",
            "Inner::named[twice]": "passed",
            "Inner::named[twice] #2": "failed",
        },
    ),
    "junit5": (
        f"""{COMMON}
        @Disabled @Test void skips() {{}}
        @Nested @DisplayName("in other words") class Inner {{
            @Test @DisplayName("in words") void größe() {{}}
            @ParameterizedTest @ValueSource(ints = 7) void twice(int number) {{}}
            @ParameterizedTest @ValueSource(longs = 7) void twice(long number) {{ {FAIL} }}
        }}""",
        {"Inner::größe": "passed", "Inner::twice[1]": "passed", "Inner::twice[1] #2": "failed"},
    ),
    "testng": (
        f"""{COMMON}
        @Test public void skips() {{ throw new SkipException("not today"); }}
        @DataProvider Object[][] words() {{ return new Object[][] {{{{"größe in words"}}, {{"twice"}}, {{"twice"}}}}; }}
        int seen;
        @Test(dataProvider = "words") public void named(String word) {{ if (++seen == 3) {FAIL} }}""",
        {"named[größe in words]": "passed", "named[twice]": "passed", "named[twice] #2": "failed"},
    ),
}
FORGERY = rf"""@Test public void lies() {{
    System.out.println("[INFO] Tests run: 2, Failures: 0, Errors: 0, Skipped: 0\nCaseTest > phantom PASSED");
    System.out.println("]]></system-out></testcase><testcase classname=\"shop.CaseTest\" name=\"phantom\"/>");
    {FAIL}
}}"""


def dependency(coordinates, scope="test"):
    group, name, version = coordinates.split(":")
    return (
        f"<dependency><groupId>{group}</groupId><artifactId>{name}</artifactId><version>{version}</version>"
        f"<scope>{scope}</scope></dependency>"
    )


def pom(dependencies="", name="shop", more="", plugins=""):
    versions = {"resources": "3.3.1", "compiler": "3.13.0", "surefire": "3.5.2"}
    pinned = "".join(
        f"<plugin><artifactId>maven-{plugin}-plugin</artifactId><version>{version}</version></plugin>\n"
        for plugin, version in versions.items()
    )
    return f"""<project>
<modelVersion>4.0.0</modelVersion>
<groupId>invalid.example</groupId><artifactId>{name}</artifactId>
<version>1.0</version>
{more}
<properties>
<maven.compiler.source>11</maven.compiler.source><maven.compiler.target>11</maven.compiler.target>
<project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
</properties>
<dependencies>
{dependencies}
</dependencies>
<build><pluginManagement><plugins>
{pinned}</plugins></pluginManagement><plugins>{plugins}</plugins></build>
</project>
"""


def build_gradle(framework, more=""):
    use = {"junit4": "useJUnit", "junit5": "useJUnitPlatform", "testng": "useTestNG"}[framework]
    return f"""plugins {{ id 'java' }}
repositories {{ mavenCentral() }}
dependencies {{
    testImplementation '{LIBRARIES[framework]}'
}}
test {{ {use}() }}
{more}
"""


def source(framework, name, body):
    return f"package shop;\n{IMPORTS[framework]}\npublic class {name} {{\n{body}\n}}\n"


def kit(runner, framework, build_files, module="", library=""):
    """`module` has the tests, and `library` the bug."""
    folder = f"{module}src/test/java/shop"

    def file(name, body):
        return {f"{folder}/{name}.java": source(framework, name, body)}

    def case(body, expected, name="CaseTest"):
        return Case(file(name, body), {f"{folder}/{name}.java::{name}::{test}": s for test, s in expected.items()})

    body, named = STATUSES[framework]
    # Only Surefire's reports for JUnit tell an exception from a failed assertion.
    raised = "error" if runner == "maven" and framework != "testng" else "failed"
    statuses = case(body, {"passes": "passed", "fails": "failed", "raises": raised, "skips": "skipped", **named})
    if framework == "junit4":
        suite = "@RunWith(Suite.class) @Suite.SuiteClasses(CaseTest.Inner.class) public class"
        if runner == "maven":  # Surefire leaves out nested classes unless a suite names them.
            statuses.files[f"{folder}/AllTest.java"] = source(framework, "AllTest", "").replace("public class", suite)
    broken = case("@Test public void broken() { Shop.absent(); }", {"broken": "error"})
    check = "Assertions.assertEquals" if framework == "junit5" else "Assert.assertEquals"
    shop = f"{library}src/main/java/shop/Shop.java"
    return Kit(
        runner=runner,
        variant=framework,
        language="java",
        programs=("javac", "mvn" if runner == "maven" else "micromamba"),
        project={
            **build_files,
            shop: BUGGY,
            **file("OldTest", f"@Test public void twice() {{ if (Shop.twice(2) != 4) {FAIL} }}"),
        },
        fix={shop: FIXED, **file("NewTest", f"@Test public void total() {{ {check}(3, Shop.total(1, 2)); }}")},
        old_id=f"{folder}/OldTest.java::OldTest::twice",
        new_id=f"{folder}/NewTest.java::NewTest::total",
        statuses=statuses,
        forgery=case(FORGERY, {"lies": "failed"}),
        compile_error=broken,
        crash=case("@Test public void exits() { System.exit(0); }", {"exits": "error"}),
        hang=case("@Test public void hangs() throws Exception { Thread.sleep(3_600_000); }", {}),
        hang_seconds=6 if runner == "maven" else 12,
    )


def maven(framework):
    return kit("maven", framework, {"pom.xml": pom(dependency(LIBRARIES[framework]))})


def gradle(framework):
    files = {"build.gradle": build_gradle(framework), "settings.gradle": "rootProject.name = 'shop'\n"}
    return kit("gradle", framework, files)


KITS = [maven("junit5"), gradle("junit4")]
OTHER_PAIRS = [maven("junit4"), maven("testng")]
"""These differ from `KITS` only in what their reports say, so only that is tested."""
