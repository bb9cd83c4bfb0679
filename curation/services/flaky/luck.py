"""Injected bugs of one commit share their tests, so one that is flaky gives a harmless edit many chances to "fail"."""

from collections.abc import Set
from dataclasses import replace

from curation.models import Attempt, Repository, Task
from curation.services.tasks import setup_of
from curation.services.verdicts import record
from curation.services.verifications import Unsaved
from harness.records import Reason, Verification
from harness.verify.judge import some


def why_lucky(tests: Set[str]) -> str:
    return f"{some(sorted(tests))} also failed on the untouched commit, so failing with the bug may be luck."


def unverify(repository: Repository, commit: str, unsteady: Set[str]) -> list[Task]:
    """Each injected bug of the commit that has one of these tests in `fail_to_pass`."""
    tasks = repository.tasks.filter(verified=True, origin=Attempt.Method.INJECTION, revision__base_commit=commit)
    undone = []
    for task in tasks.select_related("revision", "verification__environment").order_by("pk"):
        assert task.verification is not None
        evidence = task.verification.evidence
        if lucky := unsteady & set(evidence.fail_to_pass):
            sound = tuple(test for test in evidence.fail_to_pass if test not in lucky)
            evidence = replace(evidence, fail_to_pass=sound, flaky=tuple(sorted(lucky)))
            found = Verification(Reason.FLAKY, why_lucky(lucky), evidence, setup_of(task))
            record(task, Unsaved.of(task.current.candidate, found))
            undone.append(task)
    return undone
