import json

from harness.context import context_window
from harness.formats.patchbench import Extras, GoldRow, lines
from harness.records import Candidate, Evidence, Gold, Recipe, Setup
from harness.screening.files import screen_file
from tests.repos import Repo

PATCH = "--- a/m.py\n+++ b/m.py\n@@ -1,2 +1,2 @@\n def add_up(a, b):\n-    return a - b\n+    return a + b\n"


def screened(tmp_path, *rows):
    path = tmp_path / "data.jsonl"
    path.write_text("\n".join(map(json.dumps, rows)))
    return list(screen_file(path))


def test_rows_of_other_datasets_are_screened(tmp_path):
    multi = {"org": "o", "repo": "r", "number": 1, "title": "Fix add_up", "fix_patch": PATCH}
    results = screened(
        tmp_path,
        {"instance_id": "classic", "problem_statement": "add_up is off", "patch": PATCH},
        multi | {"resolved_issues": [{"title": "Sums are off", "body": None}]},
        {"problem_statement": None, "patch": PATCH},
    )
    assert [(row.id, row.verdict) for row in results] == [
        ("classic", "leak"),
        ("o__r-1", "clean"),
        ("line 3", "clean"),
    ]


def test_a_patch_that_makes_the_bug_is_read_backwards(tmp_path):
    row = {"instance_id": "o__r.0123abcd.flip__x", "problem_statement": "Use return a - b", "patch": PATCH}
    assert [finding.kind for finding in screened(tmp_path, row)[0].findings] == ["solution"]


def test_a_row_with_no_fix_is_an_error_and_never_clean(tmp_path):
    results = screened(
        tmp_path,
        {"id": "a", "problem_statement": "x"},
        {"id": "b", "problem_statement": "x", "patch": None},
        {"id": "c", "issue_text": "x", "context_files": []},
    )
    assert {row.verdict for row in results} == {"error"}
    assert "line 1: there is no field named gold_patch" in results[0].error
    assert "gold.jsonl beside" in results[2].error


def test_an_export_is_screened_with_its_gold_and_its_cut_context(tmp_path):
    method = "    def step_{0}(self):\n" + "        pass\n" * 8 + "        return {0}\n\n"
    start = {"m.py": ("class Big:\n" + "".join(map(method.format, range(400)))).encode()}
    repo = Repo(tmp_path / "repo")
    patch = repo.patch(repo.commit("base", start), {"m.py": start["m.py"].replace(b"return 300", b"return 0")})
    candidate = Candidate("b" * 40, b"", patch, "python", "step_299 step_300 abcdef1", commit="abcdef12")
    window = context_window(start, start, patch, ["m.py"], [])
    gold = Gold(candidate, Setup(Recipe(())), Evidence())
    (tmp_path / "out").mkdir()
    for name, line in zip(("tasks", "gold"), lines(GoldRow("t", "r", gold), Extras(window, ["m.py"])), strict=True):
        (tmp_path / f"out/{name}.jsonl").write_bytes(line)
    for path in (tmp_path / "out", tmp_path / "out" / "tasks.jsonl"):
        [row] = screen_file(path)
        assert [finding.text for finding in row.findings] == ["step_300", "abcdef1"]


def test_a_row_tells_its_pull_request_and_hidden_tests(tmp_path):
    row = {"instance_id": "o__r-12", "problem_statement": "#12 #13 test_sums", "patch": PATCH}
    results = screened(
        tmp_path,
        row | {"FAIL_TO_PASS": '["t.py::test_sums"]'},
        row | {"pull_number": 13, "FAIL_TO_PASS": ["t.py::test_sums"]},
        row | {"FAIL_TO_PASS": "[", "test_patch": 3},
    )
    texts = [[finding.text for finding in each.findings] for each in results]
    assert texts == [["#12", "test_sums"], ["#13", "test_sums"], ["#12"]]
