"""A server and a worker that share nothing but PostgreSQL and Redis."""

import io
import json
import subprocess
import sys
import zipfile

import psycopg
import pytest

from tests.lab import OLD_TEST, PROJECT
from tests.program import Program, eventually
from tests.servers import free_port
from tests.team.machines import Api

FIXES = 2


def add_fix(repo, number):
    test = OLD_TEST.replace("shop.double(2) == 4", f"__import__('part{number}').VALUE == {number}")
    files = {f"part{number}.py": f"VALUE = {number}\n", f"tests/test_part{number}.py": test}
    return repo.commit(f"Provide part {number} of the shop's catalogue", files)


def test_a_worker_with_its_own_home_does_a_servers_jobs_and_outlasts_postgresql_and_redis(team, repo, native_sandbox):
    repo.commit("Open the shop", PROJECT)
    fixes = [add_fix(repo, number) for number in range(FIXES)]
    web, worker, port = team.machine("web"), team.machine("worker"), free_port()
    web.python(
        "from curation.services import accounts, jobs, options, repositories\n"
        "accounts.add_user('ada', 'admin')\n"
        f"repository = repositories.add_repository({str(repo.path)!r})\n"
        f"jobs.submit_mine(repository, options.MineOptions(last={FIXES}, jobs=1), None)"
    )
    repo.path.rename(repo.path.with_name("on-another-machine"))
    api, serve = Api(port, web.run("token", "ada").stdout.strip()), ("serve", "--no-worker", "--port", port)

    def finished():
        return {job["state"] for job in team.rows("job")} == {"done"}

    with web.started(*serve) as server, worker.started("worker") as working:
        server.stdout.readline()
        eventually(finished)
        first = team.rows("task")[0]["public_id"]
        assert api.post(f"tasks/{first}/decisions", json={"verdict": "reject", "reason": "Too plain"}).ok
        team.postgres.crash()
        assert api.get("/healthz").status_code == 503
        team.postgres.start()

        team.redis.crash()
        row = {"instance_id": "acme__shop-1", "repo": "acme/shop", "problem_statement": "Totals are short", "patch": ""}
        assert api.post("datasets", files={"file": ("theirs.jsonl", json.dumps(row))}).status_code == 202
        team.redis.start()
        eventually(finished)
        assert (working.poll(), api.get("/healthz").status_code) == (None, 200)

        assert "passed" in api.get(f"runs/{team.rows('run')[-1]['id']}/log").text
        exported = zipfile.ZipFile(io.BytesIO(api.get("export?status=verified&keep_leaks=true").content))
    [gold] = [name for name in exported.namelist() if name.endswith("gold.jsonl")]
    assert sorted(json.loads(line)["commit"] for line in exported.open(gold)) == sorted(fixes[1:])
    assert [task["review"] for task in team.rows("task")] == ["rejected", *["pending"] * FIXES]
    assert [name for name in ("patchmill.sqlite3", "broker.sqlite3", "files") if (worker.home / name).exists()] == []


def test_another_programs_database_is_left_alone(team):
    with psycopg.connect(team.variables["DATABASE_URL"]) as connection:
        connection.execute("CREATE TABLE invoices (id int)")
    assert "another program's" in team.machine("one").run("token", "ada", status=1).stderr
    with pytest.raises(psycopg.errors.UndefinedTable):
        team.rows("user")


@pytest.mark.parametrize(
    ("variables", "words"),
    [
        ({"DATABASE_URL": "mysql://a:s3cret@127.0.0.1/b"}, "PostgreSQL database"),
        ({"REDIS_URL": ""}, "needs REDIS_URL"),
        ({"REDIS_URL": "redis://:s3cret@127.0.0.1:{closed}/abc"}, "needs REDIS_URL"),
        ({"DATABASE_URL": "postgres://a:s3cret@127.0.0.1:{closed}/b"}, "server is running"),
    ],
)
def test_a_wrong_setting_is_explained_without_its_password(team, variables, words):
    wrong = {name: value.format(closed=free_port()) for name, value in variables.items()}
    said = team.machine("one", **wrong).run("token", "ada", status=1).stderr
    assert (words in said, "s3cret" in said) == (True, False)


def test_the_doctor_asks_redis_and_shows_no_password(team):
    def redis(**variables):
        return next(row for row in team.machine("one", **variables).json("doctor") if row["name"] == "Redis")

    assert redis()["status"] == "ok"
    for url in (f"redis://:s3cret@127.0.0.1:{free_port()}/0", "redis://:s3cret@127.0.0.1:port/0"):
        found = redis(REDIS_URL=url)
        assert (found["status"], "REDIS_URL" in found["detail"], "s3cret" in found["detail"]) == (
            "warning",
            True,
            False,
        )


def test_behind_a_tls_proxy_the_deployment_check_is_clean_and_plain_http_is_redirected(tmp_path):
    program, port = Program(tmp_path / "home"), free_port()
    program.environment["PATCHMILL_URL"] = "https://patchmill.example.com"
    check = [sys.executable, "manage.py", "check", "--deploy", "--fail-level", "WARNING"]
    subprocess.run(check, env=program.environment | {"DJANGO_SETTINGS_MODULE": "curation.settings"}, check=True)
    assert "PATCHMILL_TRUSTED_PROXY" in program.run("serve", "--port", port, status=1).stderr

    program.environment["PATCHMILL_TRUSTED_PROXY"] = "127.0.0.1"
    with program.started("serve", "--no-worker", "--port", port) as server:
        link = server.stdout.readline().split()[-1].removeprefix("https://patchmill.example.com")
        api, host = Api(port, ""), {"Host": "patchmill.example.com"}
        assert api.get("/healthz").status_code == 200
        assert api.get(link, headers=host, allow_redirects=False).status_code == 301
        assert api.get("/healthz", headers={"Host": "other.example.com"}).status_code == 400
        signed_in = api.get(link, headers=host | {"X-Forwarded-Proto": "https"}, allow_redirects=False)
    assert not (program.home / "crashes").exists()
    assert (signed_in.status_code, "Secure" in signed_in.headers["Set-Cookie"]) == (302, True)
