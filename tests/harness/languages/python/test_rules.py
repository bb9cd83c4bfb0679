"""What the rules make of manifests. `test_environments.py` builds such recipes for real."""

import shlex
from datetime import UTC, datetime
from textwrap import dedent

import pytest
from hypothesis import given
from hypothesis import strategies as st
from packaging.specifiers import SpecifierSet

from harness.errors import SetupError
from harness.languages.base import Situation
from harness.languages.common import inside
from harness.languages.python.interpreters import suitable_versions
from harness.languages.python.project import read_project
from harness.languages.python.requirements import poetry_range
from harness.languages.python.rules import recipes

DATE = datetime(2025, 6, 1, tzinfo=UTC)


def tree_of(files):
    files = {"tests/test_a.py": ""} | files
    return {path: text if isinstance(text, bytes) else dedent(text).encode() for path, text in files.items()}


def best(files, start=None, folder="."):
    changed = [inside(folder, "tests/test_a.py")]
    return recipes(Situation(tree_of(start or files), tree_of(files), folder, changed, DATE, "v1.2.3"))[0]


def packages(files, start=None):
    return set(shlex.split(best(files, start).install[0])[2:]) - {"pytest", "setuptools", "wheel"}


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (
            {
                "pyproject.toml": """
                [project]
                name = "Shop"
                dependencies = ["idna>=3"]
                optional-dependencies = {fast = ["ujson"], test = ["shop[fast]", "ruff"], docs = ["sphinx"]}
                """
            },
            {"idna>=3", "ujson"},
        ),
        (
            {"pyproject.toml": '[dependency-groups]\nbase = ["idna"]\ndev = [{include-group = "base"}, "mypy"]'},
            {"idna"},
        ),
        (
            {
                "pyproject.toml": """
                [tool.poetry.dependencies]
                python = "^3.8"
                idna = "^3.1"
                ujson = {version = "*", optional = true}
                [tool.poetry.group.test.dependencies]
                mock = {version = "~4.0", python = "<3.20"}
                """
            },
            {"idna<4,>=3.1", 'mock<4.1,>=4.0; python_full_version < "3.20"'},
        ),
        ({"pyproject.toml": '[tool.pdm.dev-dependencies]\ntest = ["mock"]\nlint = ["vulture"]'}, {"mock"}),
        ({"pyproject.toml": '[tool.hatch.envs.default]\ndependencies = ["mock"]'}, {"mock"}),
        (
            {"pyproject.toml": '[tool.flit.metadata]\nrequires = ["idna"]\nrequires-extra.test = ["mock"]'},
            {"idna", "mock"},
        ),
        (
            {"setup.py": "BASE = ['idna']\nsetup(install_requires=BASE + ['six'], extras_require={'tests': ['mock']})"},
            {"idna", "six", "mock"},
        ),
        (
            {"setup.cfg": "[options]\ninstall_requires =\n  idna\n[options.extras_require]\ntesting = mock"},
            {"idna", "mock"},
        ),
        (
            {
                "requirements.txt": "idna==3.4 \\\r\n  --hash=sha256:00  # why\r\n".encode("utf-16"),
                "requirements/test.txt": "-r extra.txt\n-e .\n--index-url https://example.invalid\n",
                "requirements/extra.txt": "\ufeffmock\n-r test.txt\n",
            },
            {"idna==3.4", "mock"},
        ),
        (
            {"tox.ini": "[testenv]\ndeps =\n  mock\n  py27: enum34\n  -r{toxinidir}/ci.txt", "ci.txt": "idna"},
            {"mock", "idna"},
        ),
        (
            {
                ".github/workflows/ci.yml": """
                jobs:
                  lint: {steps: [{run: pip install vulture}]}
                  test: {steps: [{run: "pip install -U pip -f wheels mock ${{ matrix.x }}"}, {run: pytest}]}
                """
            },
            {"mock"},
        ),
        (
            {
                "requirements-extra.txt": "PyYAML\nlxml",
                "tests/test_a.py": "import yaml, os\nimport mock\nimport unknown",
            },
            {"PyYAML", "mock"},
        ),
        (
            {"setup.py": "E = {'a': ['idna', x]}\nE['test'] = E['a'] + ['mock']\nsetup(extras_require=E)"},
            {"idna", "mock"},
        ),
        ({"requirements-test.txt": "pytest-cov\ncoverage\ncoveralls"}, {"pytest-cov", "coverage"}),
        ({"pytest.ini": "[pytest]\naddopts = --cov=shop -n auto"}, {"pytest-cov", "pytest-xdist"}),
    ],
)
def test_it_finds_what_the_tests_need_and_leaves_the_rest(files, expected):
    assert packages(files) == expected


def test_one_environment_holds_what_either_side_needs_at_the_fixs_versions():
    before, after = {"requirements.txt": "six\nidna<3"}, {"requirements.txt": "idna>=3"}
    assert packages(after, start=before) == {"six", "idna>=3"}


def test_a_lock_file_pins_what_is_needed_and_nothing_else():
    lock = """
        package = [
          {name = "idna", version = "3.4", source = {registry = "r"}, dependencies = [{name = "six"}]},
          {name = "six", version = "1.15.0", source = {registry = "r"}},
          {name = "ruff", version = "0.1", source = {registry = "r"}},
        ]
    """
    assert best({"requirements.txt": "idna", "uv.lock": lock}).constraints == ("idna==3.4", "six==1.15.0")


def test_each_project_of_a_repository_is_a_component_and_its_siblings_come_from_the_workspace():
    files = {
        "libs/core/pyproject.toml": '[project]\nname = "core"\ndependencies = ["idna"]',
        "libs/core/src/core/__init__.py": "",
        "app/pyproject.toml": '[project]\nname = "app"\ndependencies = ["core"]',
        "app/tests/test_app.py": "",
    }
    component = best(files, folder="app")
    assert (component.folder, component.variables["PYTHONPATH"]) == ("app", "$PWD:$PWD/../libs/core/src")
    assert component.install[0] == "pip install idna pytest setuptools wheel"


def test_the_interpreter_is_one_that_existed_at_the_commits_date(monkeypatch, tmp_path):
    (tmp_path / "micromamba").touch(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr("harness.languages.python.interpreters.host_interpreters", tuple)
    assert suitable_versions("", [], datetime(2021, 6, 1, tzinfo=UTC)) == ["3.9"]
    assert suitable_versions(">=3.10.4", [], datetime(2021, 6, 1, tzinfo=UTC)) == ["3.10"]
    assert suitable_versions(">=3.8", ["Programming Language :: Python :: 3.10"], DATE) == ["3.10"]
    with pytest.raises(SetupError, match="needs Python <3"):
        suitable_versions("<3", [], DATE)


@pytest.mark.parametrize(
    ("constraint", "inside", "outside"),
    [
        ("^0.2.3", "0.2.9", "0.3"),
        ("^1", "1.9", "2"),
        ("~1.2", "1.2.9", "1.3"),
        ("1.2.*", "1.2.1", "1.3"),
        ("~2.7 || ^3.5", "3.9", "4"),
    ],
)
def test_poetrys_ranges(constraint, inside, outside):
    assert list(SpecifierSet(poetry_range(constraint)).filter([inside, outside])) == [inside]


KEYS = st.sampled_from(
    ["project", "tool", "poetry", "dependencies", "name", "group", "hatch", "envs", "dependency-groups"]
)
VALUES = st.sampled_from(["1", '"x"', "[1, {a = 2}]", "{python = 3}", '["^"]', '{a = {version = "^"}}'])


@given(st.lists(st.tuples(st.lists(KEYS, min_size=1, max_size=4), VALUES), max_size=3), st.binary(max_size=30))
def test_manifests_of_any_shape_give_a_project(entries, junk):
    pyproject = "\n".join(f"{'.'.join(keys)} = {value}" for keys, value in entries).encode()
    tree = {"pyproject.toml": pyproject, "setup.py": junk, "setup.cfg": junk, "requirements.txt": junk}
    assert read_project(tree).installable
