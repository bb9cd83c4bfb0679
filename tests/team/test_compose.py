"""The Compose file as Compose reads it. No engine is asked."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

FILE = Path(__file__).parents[2] / "docker-compose.yml"
SECRETS = {"POSTGRES_PASSWORD": "one", "REDIS_PASSWORD": "two", "PATCHMILL_SECRET_KEY": "three"}

pytestmark = pytest.mark.skipif(not shutil.which("docker-compose"), reason="needs docker-compose on PATH")


def config(folder, variables):
    """Of a copy, so that a developer's own .env is not read."""
    shutil.copy(FILE, folder)
    environment = {"PATH": os.environ["PATH"], "HOME": str(folder), "DOCKER_HOST": f"unix://{folder}/none"} | variables
    command = ["docker-compose", "config", "--format", "json"]
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)


def test_the_file_describes_a_team(tmp_path):
    done = config(tmp_path, SECRETS)
    assert (done.returncode, done.stderr) == (0, "")
    services = json.loads(done.stdout)["services"]
    web, worker = services["web"], services["worker"]
    assert set(services) == {"web", "worker", "postgres", "redis"}
    assert all(each["healthcheck"]["test"] and each["volumes"] for each in services.values())
    assert not any(each.get("privileged") or each.get("cap_add") for each in services.values())
    published = [(name, port["host_ip"]) for name, each in services.items() for port in each.get("ports", [])]
    assert published == [("web", "127.0.0.1")]
    assert worker["environment"] == web["environment"]
    assert web["environment"]["DATABASE_URL"] == "postgres://patchmill:one@postgres/patchmill"
    assert web["environment"]["REDIS_URL"] == "redis://:two@redis:6379/0"
    assert [volume.get("source") for volume in worker["volumes"]] == [None]
    assert not set(worker["networks"]) & set(web["networks"])


@pytest.mark.parametrize("missing", SECRETS)
def test_no_secret_has_a_default(tmp_path, missing):
    done = config(tmp_path, {name: value for name, value in SECRETS.items() if name != missing})
    assert done.returncode != 0
    assert missing in done.stderr
