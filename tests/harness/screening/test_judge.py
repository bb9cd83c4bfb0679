import json

import pytest

from harness.screening.judge import judge
from tests.model_server import model_server
from tests.program import Program

PATCH = "--- a/m.py\n+++ b/m.py\n@@ -1,2 +1,2 @@\n def add_up(a, b):\n-    return a - b\n+    return a + b\n"
STATEMENT = "🐛 Sums are off. Swap the\n  minus for a plus."


def answer(quote="Swap the minus", **fields):
    return {"findings": [{"quote": quote, "kind": "solution", "severity": "leak", "reason": "the fix"} | fields]}


def judged(reply):
    with model_server([reply]) as server:
        return judge(server.model(), STATEMENT, PATCH.encode())


def test_a_quote_may_differ_in_whitespace_and_offsets_are_code_points():
    (finding,) = judged(answer())
    assert STATEMENT[finding.start : finding.end] == finding.text == "Swap the\n  minus"


@pytest.mark.parametrize("quote", ["swap the minus", "Use a plus", "", " ", "inus"])
def test_a_quote_that_is_not_there_is_dropped(quote):
    assert judged(answer(quote)) == ()


def test_a_file_is_always_a_hint():
    assert judged(answer(kind="file"))[0].severity == "hint"


@pytest.mark.parametrize(("path", "line", "code"), [("m.py", 2, "return a - b"), ("m.py", 1, ""), ("x.py", 2, "")])
def test_only_a_changed_line_is_filled_in(path, line, code):
    (finding,) = judged(answer(path=path, side="old", line=line))
    assert (finding.code, bool(finding.path)) == (code, bool(code))


def test_the_command_says_where_each_finding_came_from(tmp_path):
    rows = [{"instance_id": "x"}, {"instance_id": "a", "problem_statement": f"{STATEMENT} add_up", "patch": PATCH}]
    path = tmp_path / "data.jsonl"
    path.write_text("\n".join(map(json.dumps, rows)))
    with model_server([answer()]) as server:
        found = Program(tmp_path / "home", first_use=True).json("screen", path, "--judge", **server.variables)
    assert [row["verdict"] for row in found] == ["error", "leak"]
    assert {each["origin"] for each in found[1]["findings"]} == {"model", "screen"}
