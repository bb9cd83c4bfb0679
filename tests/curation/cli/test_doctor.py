import pytest

from curation.services import doctor
from harness.languages.registry import LANGUAGES
from tests.model_server import model_server


def by_name(checks):
    return {check["name"]: check for check in checks}


@pytest.mark.first_use
def test_a_machine_that_can_mine_passes(program):
    checks = by_name(program.json("doctor"))
    assert {checks[name]["status"] for name in ("git", "uv", "python", "home", "database")} == {"ok"}
    assert checks["sandbox"]["detail"].startswith("native")
    assert set(LANGUAGES) <= set(checks)
    assert "of the 20 GiB quota" in checks["disk"]["detail"]


def test_a_missing_toolchain_is_fetched_or_named(monkeypatch):
    monkeypatch.setattr(LANGUAGES["python"], "describe_toolchains", str)
    monkeypatch.setattr(doctor, "can_fetch", lambda: True)
    assert "micromamba will fetch it" in doctor.PROBES["python"]()[1]
    monkeypatch.setattr(doctor, "can_fetch", lambda: False)
    status, _, cure = doctor.PROBES["python"]()
    assert (status, "python" in cure) == ("warning", True)


def test_missing_programs_are_problems_with_a_cure(program, tmp_path):
    checks = by_name(program.json("doctor", status=1, PATH=str(tmp_path)))
    assert checks["git"]["status"] == checks["sandbox"]["status"] == "problem"
    assert checks["git"]["cure"].endswith("install git")
    assert "bubblewrap" in checks["sandbox"]["detail"]
    assert checks["C compiler"]["status"] == "warning"


@pytest.mark.first_use
def test_a_broken_home_is_reported_beside_the_other_checks(program):
    program.home.write_text("a file")
    report = program.run("doctor", status=1).stdout
    assert "ok       git" in report
    assert "problem  home" in report


def test_each_configured_service_is_really_asked(program):
    with model_server([{"total": 3}]) as server:
        checks = by_name(program.json("doctor", **server.variables, GITHUB_API_URL=server.url))
    assert (checks["model"]["status"], len(server.requests)) == ("ok", 1)
    # That server is no GitHub, and no engine is at DOCKER_HOST.
    assert checks["GitHub"]["status"] == checks["Docker"]["status"] == "warning"
