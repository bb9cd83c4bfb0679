from collections import Counter

import pytest

from harness.injection.bugs import Bug
from harness.injection.copies import Copies
from harness.injection.kinds import KINDS
from harness.injection.rewriting import functions_in, rewritten
from harness.injection.schedule import Feedback, Schedule
from harness.injection.targets import targets_in
from harness.injection.undoing import reversed_hunks
from harness.mutation.edits import Edit, applied, edits_in
from harness.records import Candidate
from harness.states import States
from tests.lab import store_of
from tests.model_server import model_server

EDITS = [
    Edit(path, start := 100 * number + 10 * place + copy, start + 1, b"x", kind, 1, f"f{number}")
    for path in ("a.py", "b.py")
    for number in range(4)
    for place, kind in enumerate(("boundary", "logic", "lost_call"))
    for copy in range(3)
]


def scheduled(seed, *, eager, kinds=KINDS):
    """Results come at once, as with many jobs, or only when they are asked for."""
    schedule = Schedule(EDITS, iter(()), kinds, seed, {"a.py": 0, "b.py": 0}, lambda bug: True)
    bugs, told = [], 0
    for bug in schedule:
        bugs += [bug] * bool(bug)
        if eager or not bug:
            edits = bugs[told].edits
            caught = edits[0].start % 2 == 0
            schedule.tell(Feedback(caught, frozenset(f"{edit.path}::{edit.start}" for edit in edits if caught)))
            told += 1
    return bugs


def test_the_order_follows_the_seed_and_not_the_timing():
    assert scheduled(1, eager=True) == scheduled(1, eager=False) != scheduled(2, eager=True)


def test_the_first_bugs_are_spread_and_every_edit_is_tried_once():
    singles = [bug.edits[0] for bug in scheduled(1, eager=True) if bug.kind != "combined"]
    assert len({(edit.path, edit.function) for edit in singles[:8]}) == 8
    assert set(Counter(edit.kind for edit in singles[:6]).values()) == {2}
    assert Counter(singles) == Counter(EDITS)


@pytest.mark.parametrize("kinds", [KINDS, ["combined"]])
def test_combinations_are_of_caught_edits_in_different_functions(kinds):
    combined = [bug.edits for bug in scheduled(1, eager=True, kinds=kinds) if bug.kind == "combined"]
    assert len(combined) > 5
    for edits in combined:
        assert len({(edit.path, edit.function) for edit in edits}) == len(edits) > 1
        assert all(edit.start % 2 == 0 for edit in edits)


def test_only_the_products_own_source_is_a_target(repo, tmp_path):
    code = "def f():\n    return 1\n"
    others = ["setup.py", "examples/a.py", "shop/_vendor/a.py", "benchmarks/a.py", "shop/a_pb2.py", "tests/test_a.py"]
    files = dict.fromkeys(["shop/cart.py", *others], code) | {"shop/table.py": f"# @generated\n{code}"}
    head = repo.commit("Open the shop", files)
    with store_of(repo, tmp_path) as store:
        [target] = targets_in(States(store, Candidate(head, b"", b"", "python")))
    assert target.sources == ("shop/cart.py",)


SCRIPT = b"""export function shipping(weight, distance) {
  if (weight > 20 && distance > 100) {
    return weight * distance;
  }
  return flatRateFor(weight);
}
"""


@pytest.mark.parametrize(
    ("path", "content", "copied"),
    [
        ("legacy/old.js", SCRIPT.replace(b"\n", b"\r\n").replace(b"  ", b"\t"), True),
        ("dist/all.js.map", b'{"sourcesContent": ["%s"]}' % SCRIPT.replace(b"\n", b"\\n"), True),
        ("dist/post.min.js", b"function s(a,b){return a>20&&b>100?a*b:f(a)}", True),
        ("src/other.js", b"function tax(weight, distance) {\n  if (weight > 20 && distance > 100) {\n  }\n}\n", False),
    ],
)
def test_code_that_another_file_holds_is_noticed(path, content, copied):
    edit = edits_in("src/post.js", SCRIPT)[1]
    assert Copies({"src/post.js": SCRIPT, path: content}).give_away(edit) is copied


OLD = b"def mean(xs):\n    total = sum(xs)\n    return total / len(xs)\n"
NEW = OLD.replace(b"    total =", b"    if not xs:\n        return 0\n    total =")


def test_a_fix_is_undone_where_its_lines_have_moved_to():
    above = b"import math\n\n\n"
    [edit] = reversed_hunks("a.py", OLD, NEW, above + NEW)
    assert (applied(above + NEW, [edit]), edit.function, edit.line) == (above + OLD, "mean", 5)


def test_a_fix_that_was_rewritten_since_or_changed_only_comments_is_not_undone():
    assert reversed_hunks("a.py", OLD, NEW, NEW.replace(b"return 0", b"return None")) == []
    assert reversed_hunks("a.py", b"# Teh mean.\n" + OLD, b"# The mean.\n" + OLD, b"# The mean.\n" + OLD) == []


def test_undoing_a_fix_keeps_the_inline_test_that_came_with_it():
    old = b"fn f() -> u8 {\n    1\n}\n" + b"".join(b"const C%d: u8 = 0;\n" % number for number in range(8))
    test = b"#[test]\nfn t() {\n    assert_eq!(f(), 2);\n}\n"
    new = old.replace(b"    1\n", b"    2\n") + test
    assert applied(new, reversed_hunks("src/lib.rs", old, new, new)) == old + test


def test_a_rewrite_must_be_the_same_function_changed_and_without_new_remarks():
    source = (b"import math\n\n\n" + NEW).replace(b"\n", b"\r\n")
    bug = Bug("rewrite", tuple(functions_in("a.py", source)))
    good = "def mean(xs):\n    return sum(xs) // max(len(xs), 1)"
    bad = [
        NEW.decode(),
        f"{good}  # The bug.",
        good.replace("(xs):", "(xs, n):"),
        f"{good}\n\nimport os",
        good.replace("    ", ""),
    ]
    with model_server([{"function": text} for text in (good, *bad)]) as server:
        written, *refused = (rewritten(bug, source, server.model()) for _ in range(1 + len(bad)))
    assert applied(source, written.edits) == f"import math\n\n\n{good}\n".replace("\n", "\r\n").encode()
    assert refused == [None] * len(bad)
