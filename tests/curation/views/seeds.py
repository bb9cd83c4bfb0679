"""Rows as mining leaves them, written directly so that page and API tests need no sandbox."""

import gzip
from itertools import count
from types import SimpleNamespace

from django.core.files.base import ContentFile
from django.test import Client
from django.utils import timezone

from curation.models import Commit, Environment, Job, Repository, Revision, Task, Verification
from curation.models.packing import pack
from curation.services import accounts, tokens
from curation.services.leaks import marks
from curation.services.review import settings, spot
from harness.records import Component, Evidence, Reason, Recipe, Run, Setup, Status, TestResult, digest
from harness.serialise import dump

FAILING = "tests/test_sum.py::test_adds"
PASSING = "tests/test_sum.py::test_zero"
GOLD = b"--- a/sum.py\n+++ b/sum.py\n@@ -1,2 +1,2 @@\n def add(a, b):\n-    return a - b\n+    return a + b\n"
TESTS = b"--- /dev/null\n+++ b/tests/test_sum.py\n@@ -0,0 +1,2 @@\n+def test_adds():\n+    assert add(1, 1) == 2\n"

_numbers = count(1)


def browser_of(role, name=None, **options):
    client = Client(**options)
    client.force_login(accounts.add_user(name or role, role))
    return client


def caller_of(role, name=None):
    _, token = tokens.create(accounts.add_user(name or role, role))
    return Client(enforce_csrf_checks=True, headers={"Authorization": f"Bearer {token}"})


def repository(name="acme/sum", location="/srv/private/sum"):
    return Repository.objects.create(name=name, location=location)


def environment(repository, lock="pytest==8.3.5\n"):
    data = dump(Setup(Recipe((Component("python", "3.12", "pytest"),)), {"python:.": lock}))
    return Environment.objects.create(repository=repository, key=digest(repr(data)), data=data)


def verification(evidence=None, runs=None, *, reason=None, detail="", message="assert 0 == 2", log=b"output", **fields):
    """By default, four runs that agree with the evidence."""
    evidence = evidence or Evidence(fail_to_pass=(FAILING,), pass_to_pass=(PASSING,))
    if runs is None:
        after = dict.fromkeys(evidence.fail_to_pass + evidence.pass_to_pass, TestResult(Status.PASSED))
        before = after | dict.fromkeys(evidence.fail_to_pass, TestResult(Status.FAILED, message))
        runs = [Run("before", before), Run("after", after)] * 2
    row = Verification.objects.create(
        outcome=reason.outcome if reason else "verified",
        reason=reason or "",
        detail=detail,
        packed_evidence=pack(dump(evidence)),
        fail_to_pass_count=len(evidence.fail_to_pass),
        pass_to_pass_count=len(evidence.pass_to_pass),
        log=ContentFile(gzip.compress(log), "setup.log.gz"),
        **fields,
    )
    for run in runs:
        row.runs.create(
            side=run.side,
            early=run.early,
            problem=run.problem.detail if run.problem else "",
            seconds=1,
            cpu_seconds=1,
            packed_record=pack(dump(run)),
            log=ContentFile(gzip.compress(log), "run.log.gz"),
        )
    return row


def commit(repository, reason=None, subject="A change", **fields):
    return Commit.objects.create(
        repository=repository,
        sha=f"{next(_numbers):040x}",
        subject=subject,
        committed_at=timezone.now(),
        outcome=reason.outcome if reason else "verified",
        reason=reason or "",
        **fields,
    )


def task(repository, statement="Sums come out wrong", *, gold=GOLD, checked=None, **fields):
    row = Task.objects.create(
        public_id=f"patchbench-python-real-{next(_numbers):04}",
        repository=repository,
        language="python",
        verification=checked or verification(),
        **{"verified": True} | fields,
    )
    row.revision = Revision.objects.create(
        task=row, statement=statement, base_commit="b" * 40, gold_patch=gold, test_patch=TESTS
    )
    row.save()
    commit(repository, None if row.verified else Reason.FLAKY, statement, task=row, verification=row.verification)
    return row


def finding(task, text, severity="leak", evidence="The fix changes this function.", after=0):
    start = task.current.statement.index(text, after)
    if severity == "leak":
        task.leaks = True
        task.save()
    return task.current.findings.create(
        kind="function", severity=severity, start=start, end=start + len(text), text=text, evidence=evidence
    )


def policy(**values):
    return settings.set_policy(values, accounts.owner())


def spot_review(repository, tasks=8, **draw):
    """Five sound tasks pass its limit."""
    checked = verification()
    for _ in range(tasks):
        task(repository, checked=checked)
    policy(spot_limit=0.5)
    return spot.draw(spot.Draw(repository=repository.pk, **draw), accounts.owner())


def job(repository, state="failed", **fields):
    return Job.objects.create(kind="mine", repository=repository, state=state, **fields)


def world():
    """One of everything."""
    source = repository()
    one = task(source, "add() subtracts")
    return SimpleNamespace(
        repository=source,
        task=one,
        finding=finding(one, "add"),
        verification=one.verification,
        run=one.verification.runs.first(),
        job=job(source),
        environment=environment(source),
    )


def every_kind():
    """By name, a row for every address that needs one."""
    rows, person = world(), accounts.add_user("person", "reviewer")
    return vars(rows) | {
        "person": person,
        "mark": marks.mark(rows.task, person, marks.Mark(kind="note", text="()")),
        "token": tokens.create(person)[0],
        "invitation": accounts.invite("reviewer", None)[0],
        "spot": spot_review(repository("acme/batch", "/srv/private/batch"), 6),
    }
