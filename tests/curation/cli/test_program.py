"""What holds for every command: start-up, exit statuses, and errors without tracebacks."""

import os
import sqlite3
import subprocess
from contextlib import ExitStack, closing
from importlib.metadata import version

import pytest
from typer.testing import CliRunner

from curation.cli import app

ADD_USER = ("user", "add", "ada", "--role", "reviewer")


def execute(program, statement):
    with closing(sqlite3.connect(program.home / "patchmill.sqlite3")) as database, database:
        database.execute(statement)


@pytest.mark.first_use
def test_help_and_version_touch_no_state(program):
    assert "mine" in program.run("--help").stdout
    assert program.run("--version").stdout == f"patchmill {version('patchmill')}\n"
    assert not program.home.exists()


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        ("dig", "dig"),
        ("mine", "REPO"),
        ("mine . --last 0", "--last"),
        ("mine . --jobs -1", "--jobs"),
        ("mine . --timeout nan", "--timeout"),
        ("mine . --since yesterday", "--since"),
        ("mine . --sandbox chroot", "--sandbox"),
        ("export --out x --format csv", "--format"),
        ("recipe . --set x --clear", "--clear"),
        ("serve --last 5", "--last"),
        ("serve --port 70000", "--port"),
        ("user add ada --role boss", "--role"),
    ],
)
def test_wrong_usage_exits_with_2_and_names_the_mistake(arguments, named):
    result = CliRunner().invoke(app, arguments.split())
    assert result.exit_code == 2
    assert named in result.stderr.splitlines()[-1]


def test_first_uses_at_the_same_time_share_one_database(program):
    with ExitStack() as stack:
        commands = [stack.enter_context(program.started("user", "add", name, "--role", "admin")) for name in "abc"]
        assert [command.wait() for command in commands] == [0, 0, 0]
    assert sorted(user["name"] for user in program.rows("user")) == ["a", "b", "c"]


def test_a_user_gets_a_link_and_a_token_whatever_django_settings_the_shell_names(program):
    link = program.run(*ADD_USER, DJANGO_SETTINGS_MODULE="another.project").stdout
    assert link.startswith("http://127.0.0.1:8000/sign-in/")
    assert program.run("token", "ada").stdout.startswith("pm_")
    assert "user add" in program.run("token", "nobody", status=1).stderr


def test_a_database_from_a_newer_release_is_refused(program):
    program.run(*ADD_USER)
    execute(
        program,
        "INSERT INTO django_migrations (app, name, applied) VALUES ('curation', '9999_x', '2030-01-01')",
    )
    assert "newer release" in program.run("token", "ada", status=1).stderr


@pytest.mark.first_use
def test_a_damaged_database_is_named(program):
    program.home.mkdir()
    (program.home / "patchmill.sqlite3").write_text("not a database, but long enough to be read as one" * 9)
    assert "Cannot use the database" in program.run(*ADD_USER, status=1).stderr


@pytest.mark.first_use
def test_a_home_that_cannot_be_made_is_named(program):
    program.home.write_text("a file")
    assert "PATCHMILL_HOME" in program.run(*ADD_USER, status=1).stderr


def test_an_unexpected_error_is_one_line_with_its_traceback_in_a_file(program):
    program.run(*ADD_USER)
    execute(program, "ALTER TABLE curation_apitoken RENAME COLUMN secret_hash TO other")
    [line] = program.run("token", "ada", status=1).stderr.splitlines()
    [report] = (program.home / "crashes").iterdir()
    assert str(report) in line
    assert "Traceback" in report.read_text()


def test_a_closed_pipe_is_not_complained_about(program):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run(
        program.command(*ADD_USER, "--json"), env=program.environment, stdout=writer, stderr=subprocess.PIPE
    )
    os.close(writer)
    assert (done.returncode, done.stderr) == (1, b"")
