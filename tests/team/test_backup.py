"""Backups through the real program, between SQLite and PostgreSQL, with a row in every table that there is."""

import json
import os
import sqlite3
import stat
import subprocess
from contextlib import closing

import psycopg
from django.db.migrations.loader import MigrationLoader

from curation.services.backup import schema
from curation.storage import CHUNK_BYTES
from harness.git.mirror import Mirror
from tests.program import Program

ID, LAST_ID = 7, 90
SAMPLES = {
    "BinaryField": bytes(range(256)),
    "BooleanField": 1,
    "CharField": "ab",
    "DateTimeField": "2025-01-02 03:04:05.000678",
    "DurationField": 86_400_000_001,
    "FileField": "logs/ab/one.gz",
    "FloatField": 0.1 + 0.2,
    "JSONField": json.dumps({"long key": [1.0, 2**70, None], "k": "é😀 \\u0000"}),
    "TextField": "é😀\r\n\\ %s '",
}
FILES = {
    "files/logs/ab/one.gz": b"\x1f\x8b\0",
    "files/logs/cd/large.gz": bytes(range(251)) * (CHUNK_BYTES // 200),
    "uploads/0123/données.jsonl": b"{}\n",
    "uploads/0123/empty": b"",
}


def database_of(program):
    return closing(sqlite3.connect(program.home / "patchmill.sqlite3", isolation_level=None))


def execute(program, script):
    with database_of(program) as database:
        database.executescript(script)


def fill(program, migrations):
    with database_of(program) as database:
        for table, model in schema.tables_at(migrations).items():
            fields = schema.fields_of(model)
            names, marks = ", ".join(f'"{name}"' for name in fields), ", ".join("?" * len(fields))
            row = [SAMPLES.get(field.get_internal_type(), ID) for field in fields.values()]
            database.execute(f"INSERT INTO {table} ({names}) VALUES ({marks})", row)
            database.execute("UPDATE sqlite_sequence SET seq = ? WHERE name = ?", (LAST_ID, table))


def contents(program):
    found = {}
    with database_of(program) as database:
        for table, model in schema.tables_at(schema.known()).items():
            for name, field in schema.fields_of(model).items():
                cells = [cell for (cell,) in database.execute(f'SELECT "{name}" FROM {table} ORDER BY rowid')]
                is_json = field.get_internal_type() == "JSONField"
                found[table, name] = [[json.loads(cell)] if is_json and cell else cell for cell in cells]
            found[table] = database.execute("SELECT seq FROM sqlite_sequence WHERE name = ?", (table,)).fetchall()
    return found


def mirror_in(program):
    return Mirror(program.home / "mirrors" / "0123abcd.git")


def mirrored(program):
    mirror = mirror_in(program)
    return mirror.refs(), mirror.boundary(), mirror.git("cat-file", "--batch-all-objects", "--batch")


def add_mirror(program, folder):
    """Shallow, with packed and loose objects, and a commit that no ref leads to."""
    environment = {"PATH": os.environ["PATH"], "GIT_CONFIG_GLOBAL": os.devnull}

    def git(*arguments):
        identity = ("-c", "user.name=A", "-c", "user.email=a@example.com")
        subprocess.run(["git", *identity, *arguments], cwd=folder, env=environment, check=True, capture_output=True)

    folder.mkdir()
    git("init")
    for subject in ("one", "two"):
        git("commit", "--allow-empty", "-m", subject)
    git("clone", "--depth=1", folder.as_uri(), "shallow")
    mirror = mirror_in(program)
    mirror.fetch(str(folder / "shallow"))
    mirror.git("repack", "-adq")
    for arguments in (("-m", "dropped"), ("--amend", "-m", "forced")):
        git("-C", "shallow", "commit", "--allow-empty", *arguments)
        mirror.fetch(str(folder / "shallow"))
    assert mirror.boundary()


def test_a_home_moves_to_team_mode_and_back_with_every_row_and_file(team, tmp_path):
    laptop, returned = Program(tmp_path / "laptop"), Program(tmp_path / "returned")
    fill(laptop, schema.known())
    execute(laptop, "UPDATE curation_evaluation SET solver = NULL; UPDATE curation_pullrequest SET issues = 'null'")
    for name, content in (FILES | {"environments/a/cache": b"x"}).items():
        (laptop.home / name).parent.mkdir(parents=True, exist_ok=True)
        (laptop.home / name).write_bytes(content)
    add_mirror(laptop, tmp_path / "origin")
    execute(
        laptop,
        r"""UPDATE curation_commit SET subject = 'a' || char(0) || 'b', outcome = 'seventeen letters';
        UPDATE curation_job SET options = '{"\u0000": ["\udc80"]}'""",
    )
    there, back = tmp_path / "there.tar", tmp_path / "back.tar"
    with database_of(laptop) as writer:
        writer.executescript("BEGIN IMMEDIATE; DELETE FROM curation_event")
        (saved,) = laptop.json("backup", there)
    assert stat.S_IMODE(there.stat().st_mode) == 0o600

    server = team.machine("server")
    server.python("from curation.services import accounts; accounts.sign_in_path(accounts.owner())")
    faults = [
        "row 7 of curation_commit: subject has a NUL",
        "row 7 of curation_commit: outcome has 17 characters, and the limit is 16",
        "row 7 of curation_job: options has a NUL or a lone surrogate",
    ]
    refusal = server.run("restore", there, status=1).stderr
    assert all(fault in refusal for fault in faults)
    assert ([user["name"] for user in team.rows("user")], team.rows("task")) == (["admin"], [])

    (restored,) = server.json("restore", there, "--mend")
    assert sorted(restored["mended"]) == sorted(faults)
    assert (restored["rows"], restored["files"]) == (saved["rows"], saved["files"])
    other = team.machine("other")
    other.python(
        "from curation.models import Environment, Run; from curation.services import sharing, sites\n"
        "Environment.objects.get().save(); assert list(Environment.objects.get().data) == ['long key', 'k']\n"
        f"assert Run.objects.get().log.read() == {FILES['files/logs/ab/one.gz']!r}\n"
        "sharing.bring(sites.home() / 'uploads/0123')\n"
        "sharing.bring_mirror(sites.Mirror(sites.home() / 'mirrors/0123abcd.git'))"
    )
    assert mirrored(other) == mirrored(laptop)
    assert (other.home / "uploads/0123/données.jsonl").read_bytes() == b"{}\n"

    with psycopg.connect(team.variables["DATABASE_URL"]) as writer:
        writer.execute("DELETE FROM curation_event")
        team.machine("empty").run("backup", back)
        assert writer.execute("SELECT nextval('curation_task_id_seq')").fetchone() == (LAST_ID + 1,)
    returned.run("restore", back)
    assert contents(returned) == contents(laptop) | {
        ("curation_commit", "subject"): ["a\\x00b"],
        ("curation_commit", "outcome"): ["seventeen letter"],
        ("curation_job", "options"): [[{"\\x00": ["\\udc80"]}]],
    }
    files = [path for folder in ("files", "uploads") for path in (returned.home / folder).rglob("*") if path.is_file()]
    assert {path.relative_to(returned.home).as_posix(): path.read_bytes() for path in files} == FILES
    assert mirrored(returned) == mirrored(laptop)
    assert not (returned.home / "environments").exists()


def test_a_backup_made_at_an_older_migration_is_migrated_as_it_is_restored(tmp_path):
    old, new, last = Program(tmp_path / "old", first_use=True), Program(tmp_path / "new"), "0002_exit_code_only"
    script = (
        "from curation.startup import start; start(migrate=False); from django.core.management import call_command\n"
        f"call_command('migrate', 'curation', '{last}', verbosity=0, skip_checks=True)"
    )
    subprocess.run([old.command()[0], "-c", script], env=old.environment, check=True)
    plan = MigrationLoader(None).graph.forwards_plan(("curation", last))
    fill(old, plan)
    execute(old, "UPDATE curation_revision SET gold_patch = x''")
    old.run("backup", tmp_path / "old.tar")
    assert "draw" not in old.rows("task")[0]

    new.run("restore", tmp_path / "old.tar")
    assert new.rows("revision")[0].items() >= old.rows("revision")[0].items()
    # The work of the next migration's Python step.
    assert [(task["id"], task["draw"]) for task in new.rows("task")] == [(ID, 0xAB / 16**8)]
    assert [ruling["reviewer_id"] for ruling in new.rows("ruling")] == [ID]
    assert contents(new)["curation_task"] == [(LAST_ID,)]
