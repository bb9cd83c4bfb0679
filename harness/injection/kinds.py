"""The kinds of injected bug, and why one may be dropped."""

from harness.records import Reason

COMBINED, UNDONE_FIX, REWRITE = "combined", "undone_fix", "rewrite"

KINDS: dict[str, str] = {
    "boundary": "A comparison or a range takes in, or leaves out, its limit.",
    "condition": "A condition is the wrong way round.",
    "logic": "`and` and `or` are mixed up.",
    "lost_clause": "A condition lacks one of its parts.",
    "operator": "Arithmetic uses the wrong operator.",
    "constant": "A number or a truth value is wrong.",
    "off_by_one": "An index or a count is out by one.",
    "swapped_arguments": "Two arguments or operands have changed places.",
    "wrong_name": "The opposite is used, such as `max` for `min`.",
    "loop_exit": "A loop stops where it should go on, or a case falls through.",
    "lost_argument": "A keyword argument is not passed.",
    "lost_branch": "A branch or a case is missing.",
    "lost_guard": "An early return is missing.",
    "lost_error_path": "An error is not raised, returned or handled.",
    "lost_assignment": "A variable or a field is not updated.",
    "lost_call": "A call is missing.",
    COMBINED: "Several edits in different functions, each of which the tests catch.",
    UNDONE_FIX: "A fix from the repository's history is undone on today's code.",
    REWRITE: "A model has written a function again, with a mistake.",
}

CAUSES: dict[str, str] = {
    "not_caught": "No test fails.",
    "does_not_compile": "The code does not compile or load.",
    "hangs": "The tests do not finish.",
    "crashes": "The test run dies, so that some tests have no result.",
    "breaks_most": "Most of the suite fails.",
    "same_failures": "The same tests fail as for another task.",
    "same_change": "Another task makes the same change.",
    "no_statement": "The failures show nothing that a solver could go by.",
    "no_rewrite": "The model gave no usable function.",
}

REASONS: dict[str, Reason] = dict.fromkeys(CAUSES, Reason.UNSUPPORTED) | {
    "not_caught": Reason.NO_FAIL_TO_PASS,
    "breaks_most": Reason.TOO_LARGE,
    "same_failures": Reason.DUPLICATE,
    "same_change": Reason.DUPLICATE,
}
