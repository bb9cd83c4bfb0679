"""What tox and CI files say that the tests need. They are read, never run."""

import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, field

import yaml
from packaging.requirements import Requirement

from harness.environments.ci import CI_FILE
from harness.git.tree import Tree, text
from harness.languages.config import items, parse_ini, parse_toml, strings, table
from harness.languages.python import requirements

_RUNS_TESTS = re.compile(r"\b(pytest|py\.test|unittest|nosetests|make test)\b")
_NAMED_GROUP = re.compile(r"--(?:extras?|group|with)[ =]['\"]?([\w,-]+)")
_OPTIONS_WITH_VALUE = frozenset(
    {"-c", "-f", "-i", "-p", "--extra-index-url", "--find-links", "--group", "--index-url", "--no-binary"}
    | {"--only-binary", "--python", "--upgrade-strategy", "--extra", "--resolution", "--progress-bar"}
)


@dataclass
class Hints:
    requirements: list[Requirement] = field(default_factory=list)
    groups: list[str] = field(default_factory=list)


def tox_hints(tree: Tree) -> Hints:
    ini = (parse_ini(tree.get("tox.ini", tree.get("setup.cfg", b""))) or {}).get("testenv", {})
    toml = parse_toml(tree.get("tox.toml", b"")) or table(parse_toml(tree.get("pyproject.toml", b"")), "tool.tox")
    settings = {**table(toml, "env_run_base"), **ini}

    def unconditional(key: str) -> list[str]:
        lines = (re.sub(r"\{tox_?(inidir|root)\}/?", "", line) for line in strings(settings.get(key)))
        return [line for line in lines if not re.match(r"[\w!{},.-]+:\s", line)]

    groups = re.findall(r"[\w-]+", " ".join(unconditional("extras") + unconditional("dependency_groups")))
    return Hints(requirements.parse(unconditional("deps"), tree), groups)


def django_settings(tree: Tree) -> str:
    """The settings module that the project's own way of running tests uses, or ""."""
    for path in ("tox.ini", "runtests.py", "tests/runtests.py", "manage.py", "tests/manage.py"):
        if found := re.search(r"DJANGO_SETTINGS_MODULE['\"\]]*\s*[,=]\s*['\"]?([\w.]+)", text(tree, path)):
            return found[1]
    return ""


def ci_hints(tree: Tree) -> Hints:
    """From the first CI job that runs tests: later ones tend to try odd versions."""
    for path in sorted(filter(CI_FILE.fullmatch, tree), key=lambda path: "test" not in path):
        for commands in _jobs(text(tree, path)):
            if _RUNS_TESTS.search(commands):
                lines = [line for command in commands.splitlines() for line in _installed_by(command)]
                groups = [name for names in _NAMED_GROUP.findall(commands) for name in names.split(",")]
                return Hints(requirements.parse(lines, tree), groups)
    return Hints()


def _jobs(content: str) -> Iterator[str]:
    try:
        document = table(yaml.load(content, getattr(yaml, "CSafeLoader", yaml.SafeLoader)))
    except (yaml.YAMLError, ValueError, RecursionError):
        return
    for job in map(table, [*table(document, "jobs").values(), document, *document.values()]):
        commands = [table(step).get("run") for step in items(job.get("steps"))]
        commands += [line for key in ("install", "before_script", "script") for line in strings(job.get(key))]
        yield "\n".join(strings(commands)).replace("\\\n", " ")


def _installed_by(command: str) -> Iterator[str]:
    for arguments in re.findall(r"\bpip3? install ([^&|;#]*)", command):
        try:
            words = iter(shlex.split(re.sub(r"\$\{\{.*?\}\}", "$VARIABLE", arguments)))
        except ValueError:
            continue
        for word in words:
            if word in ("-r", "--requirement"):
                yield f"-r {next(words, '')}"
            elif word in _OPTIONS_WITH_VALUE:
                next(words, None)
            elif not word.endswith((".whl", ".gz", ".txt")):
                yield word
