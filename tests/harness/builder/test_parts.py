import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.builder import figures
from harness.builder import tools
from harness.builder.amendments import Amendment, TestPart
from harness.builder.records import Spent
from harness.environments.anonymous import without_secrets
from harness.errors import SetupError
from harness.languages.base import Registry
from harness.llm.client import Reply
from harness.records import Component, Recipe

TREE = {"README.md": b"Run Make first\n", "docs/setup.md": b"a\nmake all\n", "logo.png": b"\0make"}
RULES = Recipe((Component("python", "3.12", "pytest", install=("pip install .",)),))


@pytest.mark.parametrize(
    ("tool", "argument", "expected"),
    [
        ("list", "/testbed/", "README.md\ndocs/\nlogo.png"),
        ("find", "SETUP", "docs/setup.md"),
        ("find", "*.png", "logo.png"),
        ("search", "make", "README.md:1: Run Make first\ndocs/setup.md:2: make all"),
        ("read", "./docs/../README.md", "Run Make first\n"),
        ("read", "../../etc/passwd", "[the repository has no such file]"),
    ],
)
def test_the_explorers_tools(tool, argument, expected):
    assert tools.use(tool, argument, TREE) == expected


@given(st.sampled_from(["list", "find", "search", "read"]), st.text(max_size=12))
def test_every_look_gets_an_answer_and_no_binary_content(tool, argument):
    answer = tools.use(tool, argument, TREE)
    assert (bool(answer), "\0" in answer) == (True, False)


def amended(environment=None, tests=None):
    parts = {
        "environment": {"install": [], "build": []} | (environment or {}),
        "tests": {"arguments": []} | (tests or {}),
    }
    return Amendment.model_validate(parts).apply(RULES, "python:.").components[0]


def test_only_what_steers_the_install_loses_the_credentials():
    assert amended() == RULES.components[0]
    built, installed = amended({"build": ["make"]}), amended({"install": ["pip install six"], "version": "3.9"})
    assert (built.by_model, built.anonymous, installed.anonymous) == (True, False, True)
    assert (installed.install, installed.version) == (("pip install .", "pip install six"), "3.9")


@pytest.mark.parametrize(
    "parts",
    [
        {"tests": {"runner": "junit"}},
        {"tests": {"command": "true"}},
        {"environment": {"variables": [{"name": "A", "value": "$(sed -i d tests/test_a.py)"}]}},
        {"environment": {"version": "../3"}},
        {"environment": {"system_packages": ["a; b"]}},
        {"environment": {"system_packages": ["git-"]}},
        {"environment": {"variables": [{"name": "A=1 B", "value": ""}]}},
    ],
)
def test_what_a_model_may_not_write_is_refused(parts):
    with pytest.raises(SetupError):
        amended(**parts)


def test_an_anonymous_install_keeps_mirrors_and_no_secret():
    variables = {"PIP_INDEX_URL": "https://me:word@index.invalid/simple", "NPM_TOKEN": "t", "OTHER": "x hush"}
    files = {".netrc": "machine a login b password hush", ".npmrc": "registry=https://index.invalid"}
    public = without_secrets(Registry(variables, files=files, secrets=("hush",)))
    assert (public.variables, list(public.files)) == ({"PIP_INDEX_URL": "https://index.invalid/simple"}, [".npmrc"])


def test_an_unknown_cost_is_never_zero():
    priced, unpriced = Spent.on(Reply("", False, 10, 1, 0.25)), Spent.on(Reply(""))
    both = Spent.total([priced, unpriced])
    assert (unpriced.cost, both.cost) == ("unknown", "at least $0.250")
    assert figures(4, 2, 240, both)["dollars_a_task"] is None
    known = figures(4, 2, 240, priced)
    assert (known["valid_percent"], known["minutes_a_task"], known["dollars_a_task"]) == (50, 2, 0.125)


def test_a_javascript_command_is_the_runner_and_plain_words():
    rules = Recipe((Component("javascript", "22", "mocha"),))

    def command(text):
        return Amendment(tests=TestPart(command=text, arguments=[])).apply(rules, "javascript:.").components[0].command

    assert command("mocha --require @babel/register 'test/*.js'").startswith("mocha")
    with pytest.raises(SetupError, match="no shell syntax"):
        command("mocha; grep -q fixed index.js")
