import subprocess
from dataclasses import replace

import pytest
from docker.utils import match_tag
from hypothesis import example, given
from hypothesis import strategies as st

from harness.environments.dockerfile import image_tag, project_dockerfile, toolchain_dockerfile
from harness.errors import SetupError
from harness.records import Component, Recipe, Service, Setup
from harness.sandbox.instructions import HEADER, run, text_of
from tests.dockerfiles import parse

COMMIT = "a" * 40
PYTHON = Component("python", "3.11", "pytest", install=("pip install pytest",), build=("pip install -e .",))
COMPONENTS = [
    (PYTHON, "pytest==8.3.4\n"),
    (Component("javascript", "20", "jest", "web", install=("npm ci",), tools={"pnpm": "9"}), '{"a": "#"}\n' * 20_000),
    (Component("go", "1.22", "go-test", "api"), "module shop\n\ngo 1.22\n"),
    (Component("rust", "1.80", "cargo-test", "core"), "# generated\nversion = 3\n"),
    (Component("java", "17", "maven", "jvm", install=("mvn test-compile",), tools={"maven": "3.9"}), ""),
]


def rendered(*pairs, url="https://example.com/shop.git", commit=COMMIT, extra=()):
    setup = Setup(Recipe(tuple(each for each, _ in pairs)), {each.name: lock for each, lock in pairs})
    return project_dockerfile(setup, url, commit, extra)


def steps(dockerfile):
    return [rest for word, rest in parse(dockerfile) if word == "RUN"]


@given(st.text(st.sampled_from(" \t\r\n\\#[\"'<-$aé\u2028😀"), min_size=1))
@example("#" * 100_000)
@example("a" + " " * 5000 + "\\" * 5000)
def test_any_command_reaches_bash_unchanged(command):
    assert steps(text_of([*HEADER, run(command)])) == [command]


@pytest.mark.parametrize("pairs", [*([pair] for pair in COMPONENTS), COMPONENTS])
def test_every_language_renders_for_the_classic_builder_as_valid_bash(pairs):
    found = steps(rendered(*pairs, extra=["touch /last"]))
    assert found[-1] == "touch /last"
    assert all(any(f"={each.version}" in step for step in found if "micromamba" in step) for each, _ in pairs)
    assert subprocess.run(["bash", "-n"], input="\n".join(found), text=True).returncode == 0


def test_what_recipes_have_in_common_comes_first():
    needy = replace(PYTHON, system_packages=("libpq-dev",), services=(Service("redis"),))
    text = rendered((needy, "pytest==8.3.4\n"))
    assert text.startswith(toolchain_dockerfile([PYTHON]))
    marks = ("python=3.11", "redis-server=7", "libpq-dev", "git clone", "pytest==8.3.4", "pip install -e .")
    assert list(map(text.index, marks)) == sorted(map(text.index, marks))


def test_credentials_are_left_out():
    component = replace(PYTHON, build=("pip install -i https://me:s3cret@example.com/simple .",))
    assert "s3cret" not in rendered((component, ""), url="https://me:s3cret@example.com/shop.git")


def test_the_clone_keeps_earlier_tags_and_nothing_later(repo, tmp_path):
    base = repo.commit("Open", {"a.txt": "one"})
    repo.git("tag", "v1")
    fix = repo.commit("Fix", {"a.txt": "two"})
    repo.git("tag", "v2")
    (clone,) = (step for step in steps(rendered((PYTHON, ""), url=str(repo.path), commit=base)) if "git clone" in step)
    (tmp_path / "testbed").mkdir()
    script = f"{clone} && cat a.txt && git tag && ! git cat-file -e {fix}"
    done = subprocess.run(["bash", "-c", script], cwd=tmp_path / "testbed", capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "onev1\n")


@pytest.mark.parametrize(
    "fault", [{"version": "3.11; id"}, {"system_packages": ("--force",)}, {"services": (Service("kafka"),)}]
)
def test_a_faulty_recipe_is_refused(fault):
    with pytest.raises(SetupError, match=r"Correct the recipe|needs a `start`"):
        toolchain_dockerfile([replace(PYTHON, **fault)])


def test_it_needs_a_commits_hash_and_a_lock():
    with pytest.raises(SetupError, match="not the hash"):
        rendered((PYTHON, ""), commit="main")
    with pytest.raises(SetupError, match="no lock"):
        project_dockerfile(Setup(Recipe((PYTHON,))), "https://example.com/shop.git", COMMIT)


@given(st.text())
def test_any_name_gives_a_valid_tag(name):
    assert match_tag(image_tag(name, COMMIT, "FROM x"))
