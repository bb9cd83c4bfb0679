import json

import pytest

PATCH = "--- a/m.py\n+++ b/m.py\n@@ -1,2 +1,2 @@\n def add_up(a, b):\n-    return a - b\n+    return a + b\n"


def dataset(tmp_path, *rows):
    path = tmp_path / "data.jsonl"
    path.write_text("\n".join(map(json.dumps, rows)))
    return path


@pytest.mark.first_use
def test_each_row_gets_a_line_and_no_state_is_made(program, tmp_path):
    path = dataset(
        tmp_path,
        {"instance_id": "a", "problem_statement": "🐛 add_up is off", "patch": PATCH},
        {"instance_id": "b", "problem_statement": "Sums are off", "patch": PATCH},
        {"instance_id": "c"},
    )
    rows = program.json("screen", path)
    assert [(row["id"], row["verdict"]) for row in rows] == [("a", "leak"), ("b", "clean"), ("c", "error")]
    assert rows[0]["findings"] == [
        {
            "kind": "function",
            "start": 2,
            "end": 8,
            "text": "add_up",
            "evidence": "the fix changes the function add_up at m.py:2",
            "severity": "leak",
            "path": "m.py",
            "side": "old",
            "line": 2,
            "code": "return a - b",
            "origin": "screen",
        }
    ]
    plain = program.run("screen", path)
    assert "add_up at m.py:2" in plain.stdout
    assert "3 rows: 1 leak, 1 clean, 1 could not be screened" in plain.stderr
    assert not program.home.exists()


def test_a_file_with_nothing_to_screen_fails_with_the_cause(program, tmp_path):
    path = dataset(tmp_path, {"instance_id": "a", "problem_statement": "No patch here"})
    assert "no field named gold_patch" in program.run("screen", path, status=1).stderr
