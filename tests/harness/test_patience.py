import pytest

from harness.patience import run_patiently
from harness.records import Problem, Reason, Run


@pytest.mark.parametrize(("cpu_seconds", "timeout", "limits"), [(11, 300, [11]), (1, 300, [11, 33]), (1, 9, [9])])
def test_only_a_run_that_was_starved_gets_a_second_and_longer_try(cpu_seconds, timeout, limits):
    given = []

    def hang(seconds):
        given.append(seconds)
        return Run("before", problem=Problem(Reason.TIMEOUT, ""), seconds=seconds, cpu_seconds=cpu_seconds)

    run_patiently(hang, Run("base", seconds=2, cpu_seconds=2), timeout)
    assert given == limits
