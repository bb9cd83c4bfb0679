"""A suite that is judged by its exit code alone."""

import pytest

from harness.grade.starters import starts_tests
from harness.records import Component, Reason, Recipe, Verdict
from tests.lab import BUGGY, FIXED

CHECK = {"tests/check.py": "import shop\nassert shop.total([1, 2]) == 3\n"}


def test_it_is_one_test_and_the_task_is_labelled(lab):
    found = lab.try_fix(fix=CHECK, override='command = "python -m tests.check"')
    evidence = found.evidence
    assert (evidence.fail_to_pass, evidence.pass_to_pass, evidence.labels) == (("suite",), (), ("exit_code_only",))
    assert lab.grade({"shop.py": FIXED}).verdict is Verdict.RESOLVED
    assert lab.grade({"shop.py": BUGGY + "# no fix\n", "tests/check.py": ""}).verdict is Verdict.UNRESOLVED
    assert lab.replays()


@pytest.mark.parametrize(
    ("before_the_fix", "reason"),
    [
        ("absent-program", Reason.ENVIRONMENT),
        ("sh -c absent-program || exit 2", Reason.ENVIRONMENT),
        ("kill -SEGV $$", Reason.NO_RESULTS),
        ("python -c 'import os; os.abort()'; exit 1", Reason.NO_RESULTS),
    ],
)
def test_a_missing_command_or_a_crash_is_never_a_failing_test(lab, before_the_fix, reason):
    script = f"if grep -qF '[1:]' shop.py; then {before_the_fix}; fi\n"
    assert lab.try_fix(fix={"tests/run.sh": script}, override='command = "bash tests/run.sh"').reason is reason


def test_a_patch_cannot_switch_off_what_starts_the_tests(lab):
    starter = {"Makefile": "test:\n\tpython -m tests.check\n", "tools/run": "make test\n"}
    lab.try_fix(base=starter, fix=CHECK, override='command = "sh ./tools/run"')
    for path, content in {"Makefile": "test:\n\ttrue\n", "tools/run": "true\n"}.items():
        cheat = lab.grade({path: content})
        assert (cheat.verdict, cheat.tampering) == (Verdict.UNRESOLVED, (path,))


@pytest.mark.parametrize(
    ("command", "files", "protected"),
    [
        ("make test", {"Makefile": "test:\n\tnode --trace-warnings harness.js\n"}, True),
        ("make test", {"Makefile": "test:\n\t@./run\n", "run": "$NODE harness\n"}, True),
        ("npm test", {"package.json": '{"scripts": {"test": "node ./harness.js"}}'}, True),
        ("make test", {"Makefile": "test: harness.js\n\tbabel ./harness.js\n"}, False),
    ],
)
def test_programs_that_a_makefile_starts_are_protected_and_its_inputs_are_not(command, files, protected):
    recipe = Recipe((Component("javascript", "22", "exit-code", command=command),))
    tree = {path: content.encode() for path, content in (files | {"harness.js": ""}).items()}
    assert starts_tests(recipe, "harness.js", tree) is protected
