def by_name(checks):
    return {check["name"]: check for check in checks}


def test_a_machine_that_can_mine_passes(program):
    checks = by_name(program.json("doctor"))
    assert {checks[name]["status"] for name in ("git", "uv", "interpreters", "home", "database")} == {"ok"}
    assert checks["sandbox"]["detail"].startswith("native")


def test_missing_programs_are_problems_with_a_cure(program, tmp_path):
    checks = by_name(program.json("doctor", status=1, PATH=str(tmp_path)))
    assert checks["git"]["status"] == checks["sandbox"]["status"] == "problem"
    assert checks["git"]["cure"].endswith("install git")
    assert "bubblewrap" in checks["sandbox"]["detail"]
    assert checks["C compiler"]["status"] == "warning"


def test_a_broken_home_is_reported_beside_the_other_checks(program):
    program.home.write_text("a file")
    report = program.run("doctor", status=1).stdout
    assert "ok       git" in report
    assert "problem  home" in report
