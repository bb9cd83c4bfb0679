import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.records import Component, Reason, Status
from harness.runners import tap, tap_stream
from harness.runners.base import Execution
from harness.runners.node.session import Progress


def statuses(text, leaves=True):
    stream = tap_stream.read(text.encode())
    assert not stream.fault
    return [(name, result.status.value) for name, result in tap_stream.results(stream.points, leaves=leaves)]


def test_directives_and_durations_are_no_part_of_a_name():
    lines = [
        "ok 1 - a # time=3.1ms",
        "ok 2 b # SKIP why",
        "not ok 3 c # TODO",
        r"ok 4 issue #4 \# SKIP",
        "not ok",
        "1..5",
    ]
    assert statuses("\r\n".join(lines)) == [
        ("a", "passed"),
        ("b", "skipped"),
        ("c", "xfail"),
        ("issue #4 # SKIP", "passed"),
        ("(unnamed)", "failed"),
    ]


def test_what_a_diagnostic_block_quotes_is_not_a_result():
    stream = tap_stream.read(b"1..1\nnot ok 1 a\n  ---\n  output: |\n    ok 1 phantom\n    1..1\n  ...\n")
    ((name, result),) = tap_stream.results(stream.points, leaves=True)
    assert (stream.fault, name, result.status) == ("", "a", Status.FAILED)
    assert "ok 1 phantom" in result.message


@pytest.mark.parametrize(
    "text", ["    not ok 1 b\n    1..1\nok 1 a\n1..1", "ok 1 a {\n    not ok 1 b\n    1..1\n}\n1..1"]
)
def test_subtests_come_before_their_test_or_in_braces_and_can_fail_it(text):
    assert statuses(text) == [("a", "failed"), ("a > b", "failed")]
    assert statuses(text, leaves=False) == [("a", "failed")]


NAMES = st.text("ab #\\ü-1", max_size=8).map(lambda name: f"n{name}".strip())
TREES = st.recursive(
    st.tuples(NAMES, st.booleans(), st.just([])),
    lambda inner: st.tuples(NAMES, st.just(False), st.lists(inner, min_size=1, max_size=3)),
    max_leaves=8,
)
SUITES = st.lists(TREES, min_size=1, max_size=4)


def written(tests, indent=""):
    for number, (name, passed, inner) in enumerate(tests, 1):
        yield from written(inner, indent + "    ") if inner else ()
        escaped = name.replace("\\", "\\\\").replace("#", "\\#")
        yield f"{indent}{'ok' if passed else 'not ok'} {number} - {escaped}"
    yield f"{indent}1..{len(tests)}"


def flattened(tests, around=""):
    for name, passed, inner in tests:
        yield around + name, "passed" if passed else "failed"
        yield from flattened(inner, f"{around}{name} > ")


@given(SUITES)
def test_what_is_written_is_read_back_among_other_output(tests):
    assert statuses("\nokay, a log line\n# a comment\n".join(written(tests))) == list(flattened(tests))


@given(SUITES, st.data())
def test_a_stream_that_is_cut_short_is_never_whole(tests, data):
    lines = list(written(tests))
    assert tap_stream.read("\n".join(lines[: data.draw(st.integers(0, len(lines) - 1))]).encode()).fault


@given(SUITES, st.data())
def test_a_printed_pass_never_counts(tests, data):
    lines = list(written(tests))
    forged = data.draw(st.sampled_from(["", "    "])) + data.draw(st.sampled_from(["ok phantom", "ok 1 phantom"]))
    lines.insert(data.draw(st.integers(0, len(lines))), forged)
    stream = tap_stream.read("\n".join(lines).encode())
    assert stream.fault or not any("phantom" in name for name, _ in tap_stream.results(stream.points, leaves=True))


PIECES = st.sampled_from([b"ok ", b"not ok", b"1..", b"1", b"\n", b"    ", b"  ---", b" {", b"}", b"#", b"\\", b"\xff"])


@given(st.lists(PIECES | st.binary(max_size=4), max_size=40).map(b"".join))
def test_any_bytes_can_be_read(content):
    points = tap_stream.read(content).points
    assert all(name for name, _ in tap_stream.results(points, leaves=True))
    (progress := Progress()).read(content)
    assert not progress.results


@pytest.mark.parametrize(
    ("status", "output", "reason", "words"),
    [
        (0, b"1..2\nok 1 a\n", Reason.NO_RESULTS, "1 of 2 results"),
        (0, b"1..1\nok 1 a\nBail out! no disk\n", Reason.NO_RESULTS, "no disk"),
        (0, b"hello\n", Reason.NO_RESULTS, "no TAP"),
        (1, b"1..1\nok 1 a\n", Reason.NO_RESULTS, "reported no failures"),
        (127, b"bash: bats: command not found\n", Reason.ENVIRONMENT, "bats"),
    ],
)
def test_a_command_that_did_not_judge_gives_no_results(status, output, reason, words):
    component = Component("go", "1", "tap", command="bats .")
    report = tap.run(component, (), {}, lambda *_: Execution(status, output, output, None), early=False)
    assert (report.results, report.problem.reason) == ({}, reason)
    assert words in report.problem.detail


def test_a_recipes_command_may_print_its_tap(lab):
    script = "import shop\nprint('1..1')\nprint('not ' * (shop.total([1]) != 1) + 'ok 1 - totals')\n"
    override = "runner = 'tap'\ncommand = 'PYTHONPATH=. python tests/check.py'\ninstall = []"
    found = lab.try_fix(fix={"tests/check.py": script}, override=override)
    assert (found.reason, found.evidence.fail_to_pass) == (None, ("suite::totals",))
