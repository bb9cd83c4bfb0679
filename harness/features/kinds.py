"""The kinds of removed feature, and why one may make no task."""

from dataclasses import dataclass

from harness.records import Reason

KINDS = {
    "functions": "Functions of one module.",
    "classes": "Whole classes of one module, with any functions beside them.",
    "methods": "Methods of classes that stay.",
    "modules": "Functions and classes of several modules.",
    "environment": "No feature: the repository as a whole gave no task.",
}

CAUSES = {
    "not_python": "The repository is not a Python project that pytest runs.",
    "no_environment": "The repository could not be checked out, or its environment failed validation.",
    "no_trace": "The tests could not be traced, or run none of the repository's code.",
    "no_features": "No test file gave a feature that passed every gate.",
    "only_errors": "Every feature that was tried ended in an error.",
    "needed": "Code that cannot be removed depends on it.",
    "second_copy": "The repository or its environment holds another copy of the code.",
    "too_small": "It has too few lines for a repository of this size.",
    "too_large": "It has too many lines for a repository of this size.",
    "too_central": "Too much of the suite fails without it.",
    "untested": "The tests run under half of its code.",
    "breaks_suite": "Without it, tests fail that cannot be hidden, or the suite does not run.",
    "too_slow": "Without it, the suite does not end in time.",
    "undocumented": "It has neither a docstring nor an example from which to write a statement.",
    "leaky_statement": "What the tests need cannot be stated without giving the code away.",
    "replay": "Its record did not replay.",
    "same_change": "Another task makes the same change.",
}

_REASONS = {
    "no_environment": Reason.ENVIRONMENT,
    "no_trace": Reason.NO_RESULTS,
    "only_errors": Reason.NO_RESULTS,
    "too_slow": Reason.TIMEOUT,
    "too_large": Reason.TOO_LARGE,
    "too_central": Reason.TOO_LARGE,
    "untested": Reason.NO_FAIL_TO_PASS,
    "breaks_suite": Reason.BREAKS_TESTS,
    "same_change": Reason.DUPLICATE,
}


@dataclass
class Unfit(Exception):
    """A gate that a feature, or a whole environment, did not pass."""

    cause: str
    """A key of CAUSES."""
    detail: str

    @property
    def reason(self) -> Reason:
        return _REASONS.get(self.cause, Reason.UNSUPPORTED)
