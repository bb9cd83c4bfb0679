"""Commands as people write them, and the host's files that they need."""

import subprocess
import sys
from pathlib import Path

import pytest

from harness.errors import PatchmillError
from harness.solve.programs import host_files, resolved


def script(path, first_line="#!/bin/sh"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"{first_line}\n")
    path.chmod(0o755)
    return path


@pytest.fixture
def here(tmp_path, monkeypatch):
    (tmp_path / "bin").mkdir()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{tmp_path}/bin:/usr/bin:/bin")
    return tmp_path


@pytest.fixture
def venv(here):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", "tools/venv"], check=True)
    return here / "tools/venv"


@pytest.mark.parametrize(
    "command",
    ["{} --fast", "bash -e {} shop.py", "A=1 timeout 60 {} < shop.py", "cat shop.py | {} 2>&1 && echo './my agent.sh'"],
)
def test_a_script_is_given_alone_and_named_from_anywhere(here, command):
    agent = script(here / "my agent.sh")
    (here / "shop.py").touch()
    absolute = resolved(command.format("./my\\ agent.sh"))
    assert absolute == resolved(absolute) == command.format(f"'{agent}'")
    assert host_files(absolute, (), ()) == (agent,)


@pytest.mark.parametrize(
    "command",
    ["sed -i s/a/b/ shop.py", "python3 -c 'import shop' shop.py", "python3 -m pytest", "cat <<E\n./shop.py\nE", "a 'b"],
)
def test_other_words_are_the_tasks(here, command):
    script(here / "shop.py")
    script(here / "bin/python3")
    assert (resolved(command), host_files(command, (), ())) == (command, ())


def test_a_python_script_gets_the_users_interpreter(here, venv, monkeypatch):
    monkeypatch.setenv("PATH", str(venv / "bin"), prepend=":")
    agent = script(here / "agent.py", "#!/usr/bin/env python3")
    assert resolved("python3 agent.py x") == resolved("./agent.py x") == f"{venv}/bin/python3 {agent} x"
    files = host_files("python3 agent.py", (), ())
    assert [path for path in files if path.is_relative_to(here)] == [venv, agent]
    real = Path(sys.executable).resolve()
    assert real in files or real.is_relative_to("/usr")


def test_a_tool_on_path_brings_its_link_and_its_environment_or_package(here, venv):
    (here / "bin/mini").symlink_to(script(venv / "bin/mini", f"#!{venv}/bin/python"))
    (here / "bin/coder").symlink_to(script(here / "lib/node_modules/@acme/coder/cli.js", "#!/usr/bin/env node"))
    node = script(here / "bin/node")
    assert resolved("mini -y; coder") == f"mini -y; {node} {here}/bin/coder"
    own = {path.relative_to(here) for path in host_files("mini -y; coder", (), ()) if path.is_relative_to(here)}
    assert set(map(str, own)) == {"bin/mini", "tools/venv", "bin/node", "bin/coder", "lib/node_modules/@acme/coder"}


def test_nothing_private_is_given(here):
    script(here / "data/repo/run.sh")
    (here / "innocent").symlink_to("data/repo")
    private = [here / "data/repo"]
    for command, given, said in (
        ("innocent/run.sh", [], "lies in"),
        ("true", [Path("data")], "holds"),
        ("true", [Path("innocent")], "could be found"),
        ("true", [Path("absent")], "not a file or a folder"),
    ):
        with pytest.raises(PatchmillError, match=said):
            host_files(command, given, private)
    with pytest.raises(PatchmillError, match="your home folder"):
        host_files("true", [Path.home()], ())
    assert host_files("true", [Path("bin")], private) == (here / "bin",)


@pytest.mark.parametrize("answer", ["export/gold.jsonl", "predictions-transcripts/a.1.txt"])
def test_a_folder_with_answers_in_it_is_refused(here, answer):
    script(here / "work" / answer)
    with pytest.raises(PatchmillError, match=answer.partition("/")[0]):
        host_files("true", [Path("work")], ())


def test_a_program_may_lie_in_a_repository_that_does_not_track_it(repo):
    repo.commit("Start", {"fixed.sh": "true\n"})
    agent = script(repo.path / "agent.sh")
    assert host_files(str(agent), (), [repo.path]) == (agent,)
    with pytest.raises(PatchmillError, match="lies in"):
        host_files(f"bash {repo.path}/fixed.sh", (), [repo.path])


def test_python_is_the_one_that_has_the_installed_packages(here):
    agent, python = script(here / "agent.py", "#!/usr/bin/env python3"), "/patchmill/agent/venv/bin/python"
    script(here / "bin/python3")
    commands = [
        resolved(each, "pip install openai") for each in ("python3 agent.py", "./agent.py", "python3 -m pytest")
    ]
    assert commands == [f"{python} {agent}", f"{python} {agent}", "python3 -m pytest"]
    assert host_files(commands[0], (), ()) == (agent,)
