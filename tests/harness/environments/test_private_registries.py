"""A dependency that only a registry with a password has. Its secret reaches the install steps, and nothing else."""

import hashlib
import io
import json
import tarfile

import pytest

from harness.environments import plain
from harness.records import Reason, Verdict
from tests.kits import go, rust
from tests.lab import FIXED, NEW_TEST
from tests.machine import require
from tests.private_index import SECRET, private_index, zipped

PRINTS_EVERYTHING = 'extra_install = ["env; cat ~/.netrc || true"]\nextra_build = ["env"]'


@pytest.fixture
def lab(lab):
    return lab.in_own_home()


def assert_verified_without_a_trace(lab, found):
    assert found.reason is None, (found.detail, found.log.decode())
    assert b"****" in found.log
    told = [found.log, *(run.log for run in found.runs), repr(found.setup).encode()]
    told += [command.encode() for command in plain.setup_commands(lab.gold) + lab.test_commands()]
    told += [path.read_bytes() for path in lab.site.environments.folder.rglob("*") if path.is_file()]
    assert not any(SECRET.encode() in text for text in told)


@pytest.mark.parametrize("kept_in", ["url", "netrc"])
def test_python(lab, monkeypatch, kept_in):
    wheel = {
        "tariff.py": "RATE = 3\n",
        "team_tariff-1.0.dist-info/METADATA": "Metadata-Version: 2.1\nName: team-tariff\nVersion: 1.0\n",
        "team_tariff-1.0.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        "team_tariff-1.0.dist-info/RECORD": "",
    }
    name = "team_tariff-1.0-py3-none-any.whl"
    files = {"/simple/team-tariff/": f'<a href="/{name}">{name}</a>'.encode(), f"/{name}": zipped(wheel)}
    (netrc := lab.folder / "netrc").write_text(f"machine 127.0.0.1 login team password {SECRET}\n" * (kept_in != "url"))
    monkeypatch.setenv("NETRC", str(netrc))
    with private_index(files) as host:
        monkeypatch.setenv("PIP_EXTRA_INDEX_URL", f"http://{f'team:{SECRET}@' * (kept_in == 'url')}{host}/simple")
        base, fix = {"requirements.txt": "team-tariff\n"}, {"tests/test_new.py": "import tariff\n" + NEW_TEST}
        found = lab.try_fix(base=base, fix=fix, override=PRINTS_EVERYTHING)
        assert lab.in_own_home().grade({"shop.py": FIXED}).verdict is Verdict.RESOLVED
    assert_verified_without_a_trace(lab, found)


def test_go(lab, monkeypatch):
    require("go")
    module = "team.invalid/tariff"
    sources = {"go.mod": f"module {module}\n", "tariff.go": "package tariff\nconst Rate = 3\n"}
    files = {
        f"/{module}/@v/v1.0.0.info": b'{"Version": "v1.0.0"}',
        f"/{module}/@v/v1.0.0.mod": sources["go.mod"].encode(),
        f"/{module}/@v/v1.0.0.zip": zipped({f"{module}@v1.0.0/{name}": text for name, text in sources.items()}),
    }
    uses = {
        "go.mod": f"{go.PROJECT['go.mod']}require {module} v1.0.0\n",
        "a.go": f'package shop\nimport _ "{module}"\n',
    }
    lab.repo.commit("Start", go.PROJECT | uses)
    lab.repo.commit("Fix", go.FIX)
    netrc = lab.folder / "netrc"
    with private_index(files, certificate=lab.folder / "index.pem") as host:
        settings = {"GOPROXY": f"https://{host}", "GONOSUMDB": "team.invalid", "NETRC": str(netrc)}
        for name, value in (settings | {"SSL_CERT_FILE": str(lab.folder / "index.pem")}).items():
            monkeypatch.setenv(name, value)
        refused = lab.verify()
        netrc.write_text(f"machine {host} login team password {SECRET}\n")
        assert_verified_without_a_trace(lab, lab.verify(override=PRINTS_EVERYTHING))
    assert (refused.reason, module in refused.detail) == (Reason.ENVIRONMENT, True)


def test_rust_and_a_wrong_token(lab, monkeypatch):
    require("cargo")
    with tarfile.open(fileobj=(crate := io.BytesIO()), mode="w:gz") as archive:
        for name, text in {"Cargo.toml": '[package]\nname = "tariff"\nversion = "1.0.0"\n', "src/lib.rs": ""}.items():
            entry = tarfile.TarInfo(f"tariff-1.0.0/{name}")
            entry.size = len(text)
            archive.addfile(entry, io.BytesIO(text.encode()))
    checksum = hashlib.sha256(crate.getvalue()).hexdigest()
    release = {"name": "tariff", "vers": "1.0.0", "deps": [], "features": {}, "cksum": checksum, "yanked": False}
    files = {"/ta/ri/tariff": json.dumps(release).encode(), "/crates/tariff/1.0.0/download": crate.getvalue()}
    manifest = rust.MANIFEST + '[dependencies]\ntariff = { version = "1", registry = "team" }\n'
    lab.repo.commit("Start", {"Cargo.toml": manifest, "src/lib.rs": rust.BUGGY})
    lab.repo.commit("Fix", {"src/lib.rs": rust.FIXED})
    with private_index(files, authorization=SECRET) as host:
        files["/config.json"] = json.dumps({"dl": f"http://{host}/crates", "auth-required": True}).encode()
        monkeypatch.setenv("CARGO_REGISTRIES_TEAM_INDEX", f"sparse+http://{host}/")
        monkeypatch.setenv("CARGO_REGISTRIES_TEAM_TOKEN", "not-the-secret")
        refused = lab.verify()
        monkeypatch.setenv("CARGO_REGISTRIES_TEAM_TOKEN", SECRET)
        assert_verified_without_a_trace(lab, lab.verify(override=PRINTS_EVERYTHING))
    assert (refused.reason, b"401" in refused.log) == (Reason.ENVIRONMENT, True)
