"""What a verification says about its recipe."""

from harness.records import Reason, Verification, printable
from harness.runners.base import file_of
from harness.states import States
from harness.verify.unchanged import unchanged_tests

_LOG_CHARACTERS = 6000


def wants_another_recipe(found: Verification, states: States) -> bool:
    """The tests could not run, or the new ones fail even with the fix. Any other verdict is the tests' own."""
    if found.reason in (Reason.ENVIRONMENT, Reason.NO_RESULTS):
        return True
    if found.reason is not Reason.NO_FAIL_TO_PASS:
        return False
    failing = {test for test in found.evidence.still_failing if file_of(test) in states.changed_tests}
    files = states.store.files
    return bool(failing - unchanged_tests(failing, files(states.start), files(states.before)))


def log_of(found: Verification) -> str:
    """The set-up and the last run, each with its middle cut out."""
    parts = [("install and build", found.log), *((f"tests, {run.side} the fix", run.log) for run in found.runs[-1:])]
    return "".join(f"== {title}\n{_ends(log)}\n" for title, log in parts if log.strip())


def _ends(log: bytes) -> str:
    text, third = printable(log.decode(errors="replace")), _LOG_CHARACTERS // 3
    return text if len(text) <= _LOG_CHARACTERS else f"{text[:third]}\n[...]\n{text[-2 * third :]}"
