"""Servers that start inside each run's sandbox."""

import glob

import pytest

from harness.environments.ci import with_ci_services
from harness.environments.overrides import parse_override
from harness.errors import PatchmillError
from harness.records import Component, Reason, Verdict
from harness.sandbox.unconfined import Unconfined
from tests.lab import BUGGY, FIXED, NEW_ID, OLD_ID
from tests.machine import missing

STORES = """
    import os, pg8000.native, shop

    def test_total():
        database = pg8000.native.Connection(os.getenv("PGUSER", "nobody"), database=os.getenv("PGDATABASE"))
        database.run("CREATE TABLE prices AS SELECT generate_series(1, 4) AS price")
        prices = [price for (price,) in database.run("SELECT price FROM prices ORDER BY price")]
        assert shop.total(prices) == database.run("SELECT sum(price) FROM prices")[0][0]
"""
NEEDS_POSTGRESQL = {"base": {"requirements.txt": "pg8000\n"}, "fix": {"tests/test_new.py": STORES}}


def test_every_run_gets_an_empty_postgresql_of_its_own(lab):
    """A second CREATE TABLE in one database would fail."""
    if not glob.glob("/usr/lib/postgresql/*/bin/initdb"):
        missing("PostgreSQL is not installed")
    override = 'services = ["postgresql"]\n[variables]\nPGUSER = "shop keeper"\nPGDATABASE = "shop"'
    found = lab.try_fix(**NEEDS_POSTGRESQL, override=override)
    assert (found.evidence.fail_to_pass, found.evidence.pass_to_pass) == ((NEW_ID,), (OLD_ID,)), found.detail
    assert lab.grade({"shop.py": FIXED}).verdict is Verdict.RESOLVED
    assert lab.grade({"shop.py": BUGGY + "# no fix\n"}).verdict is Verdict.UNRESOLVED


def test_without_its_service_a_test_is_an_error_and_no_verdict(lab):
    found = lab.try_fix(**NEEDS_POSTGRESQL)
    assert (found.reason, "for want of a service" in found.detail) == (Reason.ENVIRONMENT, True)


def test_a_recipes_own_server_is_waited_for(lab):
    override = """
        [[services]]
        name = "prices"
        start = "sleep 0.3; echo 1 2 > list; python -m http.server 8123 --bind 127.0.0.1"
        ready = "echo > /dev/tcp/127.0.0.1/8123"
    """
    test = """
        import shop, urllib.request

        def test_total():
            assert shop.total([*map(int, urllib.request.urlopen("http://127.0.0.1:8123/list").read().split())]) == 3
    """
    assert lab.try_fix(fix={"tests/test_new.py": test}, override=override).evidence.fail_to_pass == (NEW_ID,)


@pytest.mark.parametrize("start", ["echo no such table; exit 3", "absent-server"])
def test_a_server_that_does_not_start_is_named(lab, start):
    found = lab.try_fix(override=f'services = [{{name = "prices", start = "{start}", ready = "false"}}]')
    assert (found.reason, "The service prices did not start" in found.detail) == (Reason.ENVIRONMENT, True)


SKIPS = f"""{STORES}
    import pytest
    test_total = pytest.mark.skipif("PGHOST" not in os.environ, reason="no database")(test_total)

    def test_nothing():
        assert shop
"""


@pytest.mark.parametrize("test", [STORES, SKIPS], ids=["fails", "skips"])
def test_a_service_that_ci_starts_needs_no_override(lab, test):
    if not glob.glob("/usr/lib/postgresql/*/bin/initdb"):
        missing("PostgreSQL is not installed")
    base = NEEDS_POSTGRESQL["base"] | {".travis.yml": "addons:\n  postgresql: 9.6\n"}
    found = lab.try_fix(base=base, fix={"tests/test_new.py": test})
    assert found.evidence.fail_to_pass == (NEW_ID,), found.detail
    assert [service.name for service in found.setup.recipe.components[0].services] == ["postgresql"]


@pytest.mark.parametrize(
    ("path", "content", "names", "variables"),
    [
        (
            ".github/workflows/ci.yml",
            "services:\r\n  db:\r\n    image: 'postgres:16'\r\n    env:\r\n      POSTGRES_DB: shop\r\n",
            ["postgresql"],
            {"PGDATABASE": "shop"},
        ),
        ("compose.yaml", "image: postgres\nenvironment:\n - POSTGRES_USER=${WHO}\n", ["postgresql"], {}),
        (".travis.yml", "services:\n  - redis-server\n", ["redis"], {}),
        (".gitlab-ci.yml", "services: [postgres, redis]\n", ["postgresql", "redis"], {}),
        (".github/workflows/ci.yml", "run: sudo systemctl start postgresql\n", ["postgresql"], {}),
        (".github/workflows/ci.yml", "run: pip install redis postgres\n", [], {}),
        ("docs/compose.yaml", "image: postgres\n", [], {}),
    ],
)
def test_services_are_read_from_ci_files(path, content, names, variables):
    served = with_ci_services(Component("python", "3.12", "pytest"), {path: content.encode()})
    assert ([service.name for service in served.services], served.variables) == (names, variables)


def test_without_a_sandbox_no_service_starts(lab):
    found = lab.in_own_home(Unconfined()).try_fix(override='services = ["postgresql"]')
    assert (found.reason, found.runs, "--sandbox none" in found.detail) == (Reason.ENVIRONMENT, (), True)


def test_a_server_must_say_when_it_is_ready():
    with pytest.raises(PatchmillError, match="ready"):
        parse_override('services = [{name = "prices", start = "absent-server"}]')
