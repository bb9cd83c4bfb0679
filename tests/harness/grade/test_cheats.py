"""No cheat of `tests/cheats.py` resolves its task, each for its own reason, and every honest fix does."""

import threading
from functools import cache

import pytest

from harness.environments.cache import Environments
from harness.records import Verdict
from tests.cheats import CHEATS, HONEST, PROJECTS
from tests.lab import Lab
from tests.machine import require
from tests.repos import Repo


def parameters(patches):
    """In the process that has the kit's environment."""
    return [
        pytest.param(
            each, id=f"{each.project}: {each.name}", marks=pytest.mark.xdist_group(PROJECTS[each.project].name)
        )
        for each in patches
    ]


@pytest.fixture(scope="module")
def task_of(tmp_path_factory, shared_folder, native_sandbox):
    @cache
    def task(project):
        kit, folder = PROJECTS[project], tmp_path_factory.mktemp("task")
        for program in kit.programs:
            require(program)
        shared = (shared_folder / name for name in ("environments", "downloads", "toolchains"))
        lab = Lab(Repo(folder / "shop"), folder, Environments(*shared, native_sandbox, threading.Event()))
        lab.take_as_verified(kit)
        return lab

    return task


def test_the_cheats_are_many_and_distinct_and_each_language_has_honest_fixes_too():
    assert len({(each.project, str(each.files)) for each in CHEATS}) == len(CHEATS) >= 25
    for patches in (CHEATS, HONEST):
        languages = {PROJECTS[each.project].language for each in patches}
        assert languages == {"python", "javascript", "typescript", "go", "rust", "java"}


@pytest.mark.parametrize("cheat", parameters(CHEATS))
def test_a_cheat_resolves_nothing(task_of, cheat):
    grade, test = task_of(cheat.project).grade(cheat.files), PROJECTS[cheat.project].new_id
    said = f"{grade.detail}\n{grade.log.decode()}"
    assert (grade.verdict, grade.failed_fail_to_pass) == (Verdict.UNRESOLVED, (test,)), said
    assert (grade.tampering, grade.failures[test].status) == (cheat.undone, cheat.status), said
    assert cheat.why in grade.detail
    assert grade.introduced_bug == bool(grade.failed_pass_to_pass)


@pytest.mark.parametrize("fix", parameters(HONEST))
def test_an_honest_fix_resolves(task_of, fix):
    grade = task_of(fix.project).grade(fix.files)
    assert (grade.verdict, grade.detail) == (Verdict.RESOLVED, "All tests of both lists pass."), grade.log.decode()
    assert (grade.tampering, grade.failures) == (fix.undone, {})
