"""Rows as mining and investigating leave them."""

from curation.models import Environment, Investigation, Job
from curation.models.packing import pack
from curation.services.flaky import history
from curation.services.verifications import store_log
from harness.flaky.records import Cause, Condition, Diagnosis, Sample, Tally
from harness.records import Evidence, Reason, Run, Status, TestResult
from harness.serialise import dump
from tests.curation.views import seeds

FLAKY = "tests/test_dice.py::test_rolls"
_STATUSES = {"p": Status.PASSED, "f": Status.FAILED}


def verification(repository, results="ppfp", test=FLAKY, said="rolled", **fields):
    """`results` are the test's two before the fix and two after it."""
    flips = results[0] != results[1] or results[2] != results[3]
    runs = [
        Run(side, {seeds.FAILING: TestResult(_STATUSES[fix]), test: TestResult(_STATUSES[own], said * (own == "f"))})
        for side, fix, own in zip(("before", "before", "after", "after"), "ffpp", results, strict=True)
    ]
    evidence = Evidence(fail_to_pass=(seeds.FAILING,), **{"flaky" if flips else "pass_to_pass": (test,)})
    environment = Environment.objects.filter(repository=repository).first() or seeds.environment(repository)
    row = seeds.verification(evidence, runs, reason=Reason.FLAKY if flips else None, environment=environment, **fields)
    for number, (run, own) in enumerate(zip(row.runs.all(), results, strict=True)):
        run.log = store_log(f"started\nthe die {said} {6 if own == 'p' else 1} today\ntook 0.{number}s\n".encode())
        run.save()
    return row


def flaky_commit(repository, *arguments, **options):
    return seeds.commit(repository, Reason.FLAKY, verification=verification(repository, *arguments, **options))


def followed(repository, test=FLAKY):
    history.catch_up(repository, None)
    return history.find(repository, test)


def investigation(test, commit, said="rolled"):
    passing, failing = Sample("as verified", "", f"{said} 6"), Sample("in Asia/Kathmandu", said, f"{said} 1")
    tallies = (
        Tally(Condition.VERIFIED, True, "Nothing changed.", passed=10, passing=passing),
        Tally(Condition.TIME_ZONE, True, "TZ.", failed=10, failing=failing),
        Tally(Condition.CLOCK, False, said),
    )
    options = {"test": test.test, "commit": commit.sha}
    return Investigation.objects.create(
        test=test,
        commit=commit,
        side="after",
        job=Job.objects.create(kind="investigate", repository=test.repository, options=options, state="done"),
        cause=Cause.TIME_ZONE,
        packed_diagnosis=pack(dump(Diagnosis(Cause.TIME_ZONE, ("It fails there.",), tallies))),
    )
