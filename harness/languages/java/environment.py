"""A Java component as shell: for the sandbox, where our scripts stand in for `mvn` and `gradle`, and for a clone."""

import posixpath
import re

from harness.environments import shell
from harness.git.tree import Tree
from harness.languages.base import Scripts
from harness.languages.common import inside
from harness.languages.java import gradle_rules, jdks, pom
from harness.languages.java.preparation import QUICK_JVM
from harness.records import Component

_PLAIN_ENVIRONMENT = ".patchmill-env"
_SKIPPED_GATES = (
    *("enforcer.skip", "checkstyle.skip", "pmd.skip", "cpd.skip", "spotbugs.skip", "rat.skip", "license.skip"),
    *("spotless.check.skip", "formatter.skip", "fmt.skip", "animal.sniffer.skip", "jacoco.skip", "japicmp.skip"),
    *("maven.javadoc.skip", "maven.buildNumber.skip", "maven.gitcommitid.skip", "remoteresources.skip"),
)
_GRADLE_INPUT = re.compile(r".*(\.gradle(\.kts)?|\.versions\.toml|\.lockfile|gradle\.properties)|(.*/)?buildSrc/.*")

_ACTIVATE = f"""export PATH="$PATCHMILL_JAVA_TOOLS/bin:$JAVA_HOME/bin:$PATH" PATCHMILL_STAGE=test
export JAVA_TOOL_OPTIONS="{QUICK_JVM} -Djava.io.tmpdir=$TMPDIR -Duser.home=$HOME $JAVA_TOOL_OPTIONS"
"""
_ONLINE = """export PATCHMILL_STAGE=install
if [[ $SSL_CERT_FILE ]] && java -cp "$PATCHMILL_JAVA_TOOLS/classes" patchmill.Trust "$SSL_CERT_FILE" "$TMPDIR/trust"
then
  JAVA_TOOL_OPTIONS+=" -Djavax.net.ssl.trustStore=$TMPDIR/trust -Djavax.net.ssl.trustStorePassword=changeit"
fi
"""
# Maven fetches core extensions before ours can see it, so then all of a folder of its own counts as used.
# Maven 3.8 does not guard its folder against a second process.
_MAVEN_DOWNLOADS = """export PATCHMILL_DOWNLOADS="$PATCHMILL_CACHE/maven"
if [[ $(find "$PATCHMILL_WORKSPACE" -path '*/.mvn/extensions.xml') ]]; then
  PATCHMILL_DOWNLOADS="$TMPDIR/maven"
elif command -v flock > /dev/null; then
  exec 9> "$PATCHMILL_CACHE/maven.lock" && flock 9
fi
mkdir -p "$PATCHMILL_DOWNLOADS"
"""


def scripts(component: Component, lock: str | None) -> Scripts:
    install = _ACTIVATE + _ONLINE + _MAVEN_DOWNLOADS * ("maven" in component.tools) + shell.steps(component.install)
    install += "".join(f"seal-{tool} || exit\n" for tool in ("maven", "gradle") if tool in component.tools)
    install += shell.same_age('"$PATCHMILL_ENV/repository"') + 'touch "$PATCHMILL_ENV/lock"\n'
    build = "export PATCHMILL_STAGE=build\n" + shell.steps(component.build)
    return Scripts(install, _ACTIVATE, build, "export PATCHMILL_STAGE=agent\n")


def install_inputs(component: Component, tree: Tree) -> list[str]:
    if "gradle" in component.tools:
        root = inside(gradle_rules.build_root(tree, component.folder), "")
        return sorted(path for path in tree if path.startswith(root) and _GRADLE_INPUT.fullmatch(path))
    root = pom.reactor_root(tree, component.folder)
    folders = {parent for module in pom.reactor(tree, root) for parent in pom.lineage(tree, module)}
    named = [inside(folder, pom.POM) for folder in folders]
    named += [inside(root, f".mvn/{name}") for name in ("maven.config", "extensions.xml")]
    return sorted(path for path in map(posixpath.normpath, named) if path in tree)


def plain_commands(component: Component, lock: str) -> tuple[list[str], str]:
    """The build tool finds the versions again from the project's own files, so the lock has no part."""
    folder, version = _PLAIN_ENVIRONMENT, jdks.major(component.version)
    fetch = f"micromamba create -qy -c conda-forge -p $PWD/{folder}"
    release = rf'^JAVA_VERSION="(1\.)?{version}\b'
    steps = [
        f"mkdir -p {folder} && echo '*' > {folder}/.gitignore",
        f"""for home in "$JAVA_HOME" /usr/lib/jvm/*; do grep -qsE '{release}' "$home/release" """
        f'&& ln -sfn "$home" {folder}/jdk; done; [ -e {folder}/jdk ] || ! command -v micromamba || '
        f"{{ {fetch}/openjdk openjdk={version} && ln -s openjdk{'/lib/jvm' * (version > 8)} {folder}/jdk; }}",
    ]
    for tool, program in (("maven", "mvn"), ("gradle", "gradle")):
        if tool in component.tools:
            steps.append(f"command -v {program} || {fetch}/tool {tool}={component.tools[tool]}")
    activate = (
        f'if [ -e {folder}/jdk ]; then export JAVA_HOME="$PWD/{folder}/jdk"; fi && '
        f'export PATH="$PATH:$PWD/{folder}/tool/bin"'
    )
    if "maven" in component.tools:
        activate += f' MAVEN_OPTS="$MAVEN_OPTS {" ".join(f"-D{gate}=true" for gate in _SKIPPED_GATES)}"'
    return [*steps, *(f"{activate} && {step}" for step in component.install)], activate
