"""Each package manager for real, on a workspace that needs a private registry."""

import base64
import gzip
import hashlib
import io
import json
import tarfile

import pytest

from harness.environments import plain
from harness.records import Reason, Verdict
from tests.kits.javascript import BUGGY, FIXED, HEADS, NEW_TEST, OLD_TEST, manifest
from tests.machine import require
from tests.private_index import SECRET, private_index

HEAD = HEADS["node-test"].replace("../shop", "prices")
SEEDS = {
    "npm": ({}, "package-lock.json"),
    "pnpm": ({"pnpm-workspace.yaml": "packages:\n  - packages/*\n"}, "pnpm-lock.yaml"),
    "yarn-1": ({"yarn.lock": "# yarn lockfile v1\n"}, "yarn.lock"),
    "yarn-4": ({"yarn.lock": "__metadata:\n  version: 8\n"}, "yarn.lock"),
}


def published(host, times):
    """`@team/tariff`, which exports its own version."""
    files, versions = {}, {}
    for version in times:
        fields = {"name": "@team/tariff", "version": version}
        with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w") as archive:
            for name, content in {"package.json": json.dumps(fields), "index.js": f"exports.v = '{version}'"}.items():
                member = tarfile.TarInfo(f"package/{name}")
                member.size = len(content)
                archive.addfile(member, io.BytesIO(content.encode()))
        path = f"/@team/tariff/-/tariff-{version}.tgz"
        files[path] = gzip.compress(packed.getvalue(), mtime=0)
        integrity = "sha512-" + base64.b64encode(hashlib.sha512(files[path]).digest()).decode()
        dist = {"tarball": f"http://{host}{path}", "integrity": integrity}
        versions[version] = fields | {"dist": dist | {"shasum": hashlib.sha1(files[path]).hexdigest()}}
    listing = {"name": "@team/tariff", "dist-tags": {"latest": max(times)}, "versions": versions, "time": times}
    return files | dict.fromkeys(("/@team%2ftariff", "/@team%2Ftariff"), json.dumps(listing).encode())


@pytest.fixture
def publish(lab, monkeypatch):
    require("npm")
    files = {}
    with private_index(files, f"Bearer {SECRET}") as host:
        settings = lab.folder / "npmrc"
        settings.write_text(f"@team:registry=http://{host}/\n//{host}/:_authToken=${{TEAM_TOKEN}}\n")
        monkeypatch.setenv("npm_config_globalconfig", str(settings))
        monkeypatch.setenv("TEAM_TOKEN", SECRET)
        yield lambda times: files.update(published(host, times))


def commit_workspace(lab, seeds, sibling="*"):
    needs = {"prices": sibling, "@team/tariff": "^1.0.0"}
    files = {
        "package.json": manifest("exit 1", name="root", private=True, workspaces=["packages/*"]),
        "packages/prices/package.json": manifest("exit 1", name="prices"),
        "packages/prices/index.js": BUGGY,
        "packages/shop/package.json": manifest("node --test", needs),
        "packages/shop/test/old.test.js": f"{HEAD}{OLD_TEST}it(require('@team/tariff').v, () => {{}});\n",
    }
    lab.repo.commit("Start", files | seeds)
    lab.repo.commit("Fix", {"packages/prices/index.js": FIXED, "packages/shop/test/new.test.js": HEAD + NEW_TEST})


def assert_verified_with(found, version):
    assert found.reason is None, (found.detail, found.log.decode(), [run.log.decode() for run in found.runs])
    assert found.evidence.fail_to_pass == ("packages/shop/test/new.test.js::shop > totals",)
    assert f"packages/shop/test/old.test.js::{version}" in found.evidence.pass_to_pass


@pytest.mark.parametrize("manager", SEEDS)
def test_a_lock_is_kept_to_and_the_token_reaches_only_the_install(lab, publish, manager):
    lab = lab.in_own_home()
    seeds, lock_name = SEEDS[manager]
    publish({"1.0.0": "2024-01-01T00:00:00Z"})
    commit_workspace(lab, seeds, "workspace:*" if manager in ("pnpm", "yarn-4") else "*")
    telling = 'extra_install = ["env; cat ~/.npmrc ~/.yarnrc.yml"]\nextra_build = ["env; cat ~/.npmrc || true"]'
    found = lab.verify(override=telling)
    assert_verified_with(found, "1.0.0")
    assert b"_authToken=****" in found.log
    told = [found.log, *(run.log for run in found.runs), repr(found.setup).encode()]
    told += [command.encode() for command in plain.setup_commands(lab.gold) + lab.test_commands()]
    told += [path.read_bytes() for path in lab.site.environments.folder.rglob("*") if path.is_file()]
    assert not any(SECRET.encode() in text for text in told)

    publish({"1.0.0": "2024-01-01T00:00:00Z", "1.1.0": "2024-02-01T00:00:00Z"})
    assert lab.in_own_home().grade({"packages/prices/index.js": FIXED}).verdict is Verdict.RESOLVED

    (stored,) = found.setup.locks.values()
    undone = {"packages/prices/index.js": BUGGY, "packages/shop/test/new.test.js": None}
    lab.repo.commit("Lock", undone | {lock_name: json.loads(stored)[lock_name].encode()})
    lab.repo.commit("Fix", {"packages/prices/index.js": FIXED, "packages/shop/test/new.test.js": HEAD + NEW_TEST})
    found = lab.verify()
    assert_verified_with(found, "1.0.0")
    assert found.setup.recipe.components[0].pinned


def test_without_a_lock_nothing_is_newer_than_the_commit(lab, publish):
    publish({"1.0.0": "2024-01-01T00:00:00Z", "1.1.0": "2025-05-01T00:00:00Z", "1.2.0": "2025-07-01T00:00:00Z"})
    commit_workspace(lab, {})
    lab = lab.in_own_home()
    assert_verified_with(lab.verify(), "1.1.0")
    assert lab.replays()


def test_a_wrong_token_is_an_error_of_the_environment(lab, publish, monkeypatch):
    publish({"1.0.0": "2024-01-01T00:00:00Z"})
    commit_workspace(lab, {})
    monkeypatch.setenv("TEAM_TOKEN", "not-the-token")
    found = lab.in_own_home().verify()
    assert found.reason is Reason.ENVIRONMENT
    assert b"401" in found.log
