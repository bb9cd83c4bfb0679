import json
from datetime import UTC, date, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.formats.dates import moment
from harness.formats.published import Claim
from harness.formats.readers.reading import address_of, read_task
from harness.formats.readers.registry import format_of
from harness.formats.row import Row, RowError
from harness.reversing import reversed_patch
from tests.patches import patch_of
from tests.published import BASE, FAILING, PASSING, STATEMENT, TESTS, fix, row

WHEN = datetime(2024, 2, 19, 20, 29, 3, tzinfo=UTC)
TELLS = "Drop the slice."


def read(fields, **options):
    found = Row(1, fields)
    return read_task(found, format_of(found), **options)


@pytest.mark.parametrize(
    ("format", "fields"),
    [
        ("swebench", row()),
        ("swebench", row(image="x", eval_script="exit 0", log_parser="parse_log_pytest", FAIL_TO_PASS=[FAILING])),
        ("swe-gym", row(without=["environment_setup_commit"], hints_text=None)),
        ("swebench-live", row(all_hints_text=TELLS, log_parser="import os; os.abort()")),
        ("swe-rebench", row(install_config={"install": ["make"]}, pr_description=TELLS, created_at=1708374543000)),
        ("swe-factory", row(dockerfile="FROM scratch", eval_script="exit 0")),
        ("swebench-pro", row(without=["FAIL_TO_PASS"], fail_to_pass=repr([FAILING]), before_repo_set_cmd="git reset")),
    ],
)
def test_formats_that_build_on_swebench_give_the_same_task_and_keep_their_own_fields(format, fields):
    task = read(fields)
    assert format_of(Row(1, fields)) == format
    assert (task.source_id, task.repo, task.lacks) == ("acme__shop-1", "acme/shop", ())
    assert task.claim == Claim((FAILING,), (PASSING,))
    candidate = task.candidate
    assert (candidate.gold_patch, candidate.test_patch, candidate.statement) == (fix(), TESTS, STATEMENT)
    assert (candidate.base_commit, candidate.date, candidate.language) == (BASE, WHEN, "python")
    taken = {*row(), "fail_to_pass"} - {"hints_text", "version", "environment_setup_commit"}
    assert task.fields == {name: value for name, value in fields.items() if name not in taken}


@pytest.mark.parametrize("held", [str, json.dumps])
def test_the_parts_of_a_prompt_join_the_statement(held):
    parts = {"problem_statement": STATEMENT, "requirements": "Sum them all.", "interface": "total(prices)"}
    task = read(row(dockerhub_tag="x", **{name: held(text) for name, text in parts.items()}))
    assert (
        task.candidate.statement == f"{STATEMENT}\n\n## Requirements\n\nSum them all.\n\n## Interface\n\ntotal(prices)"
    )


@pytest.mark.parametrize("as_cell", [lambda value: value, json.dumps])
def test_multi_swe_bench_states_the_issue_and_counts_tests_that_did_not_compile(as_cell):
    nested = {"base": {"sha": BASE}, "resolved_issues": [{"title": "Too cheap", "body": "By one item."}]}
    nested |= {"f2p_tests": {"a": {}, "other row's": None}, "s2p_tests": {"b": {}}, "n2p_tests": {"c": {}}}
    fields = {"org": "acme", "repo": "shop", "number": 7, "title": TELLS, "fix_patch": fix(path="A.java").decode()}
    task = read(fields | {name: as_cell(value) for name, value in nested.items()})
    assert (task.source_id, task.repo, task.candidate.base_commit) == ("acme__shop-7", "acme/shop", BASE)
    assert (task.candidate.statement, task.candidate.language) == ("Too cheap\nBy one item.", "java")
    assert (task.claim.fail_to_pass, task.lacks, task.fields["title"]) == (("a", "b", "c"), ("test patch",), TELLS)


def test_swe_smiths_patch_makes_the_bug_in_the_upstream_commit():
    bug = reversed_patch(fix())
    fields = {"instance_id": "acme__shop.js.1234abcd.flip__x1", "repo": "mirror/shop", "base_commit": "f" * 40}
    task = read(fields | {"patch": bug.decode(), "FAIL_TO_PASS": [FAILING]})
    assert (task.repo, task.candidate.base_commit, task.source) == ("acme/shop.js", "1234abcd", "synthetic")
    assert (task.candidate.bug_patch, task.candidate.gold_patch, task.lacks) == (bug, fix(), ("statement",))
    assert task.fields == {"repo": "mirror/shop", "base_commit": "f" * 40}


def test_a_featurebench_record_starts_from_its_commit_without_the_feature_and_its_tests():
    payload = {"type": "featurebench", "prompt": STATEMENT, "fail_to_pass": [{"id": "t.py::a#0", "path": "t.py"}]}
    payload |= {"gold_patch": fix().decode(), "hidden_tests_patch": TESTS.decode()}
    record = {"task_id": "featurebench-1", "adapter": payload}
    assert read(record).lacks == ("repository", "base commit")
    task = read(record | {"repository": "https://github.com/acme/shop.git", "commit": BASE})
    assert (task.repo, task.lacks, task.claim.fail_to_pass) == ("acme/shop", (), ("t.py::a#0",))
    assert task.candidate.bug_patch == reversed_patch(fix()) + reversed_patch(TESTS)
    assert task.fields == {"adapter": {"type": "featurebench"}}


def test_a_published_featurebench_patch_removes_the_feature():
    removal = reversed_patch(fix())
    task = read(row(instance_id="acme__shop.1234abcd.test_shop.00ff00ff.lv1", patch=removal.decode())).candidate
    assert (task.gold_patch, task.test_patch, task.bug_patch) == (fix(), TESTS, removal + reversed_patch(TESTS))


@pytest.mark.parametrize(
    ("path", "changes", "language"),
    [
        ("a.ts", {"language": "JavaScript"}, "typescript"),
        ("a.rb", {"FAIL_TO_PASS": ["it adds"]}, "ruby"),
        ("a.h", {"language": "C++", "FAIL_TO_PASS": []}, "cpp"),
        ("a.c", {}, "python"),
        ("a.zig", {"test_patch": "", "FAIL_TO_PASS": [], "language": "<b>"}, "other"),
    ],
)
def test_the_language_is_that_of_the_fix(path, changes, language):
    assert read(row(patch=fix(path=path).decode(), **changes)).candidate.language == language


def test_patches_are_kept_byte_for_byte():
    patch = patch_of("a.py", "é\r\n", "x\x0c \r\n").replace("é".encode(), b"\xe9").removesuffix(b"\n")
    assert read(row(patch=patch.decode(errors="surrogateescape"))).candidate.gold_patch == patch


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"instance_id": None}, "no instance_id"),
        ({"instance_id": "a\nb"}, "printable"),
        ({"base_commit": "--upload-pack=x"}, "not a commit's hash"),
        ({"patch": "see the pull request"}, "gold patch is not a diff"),
        ({"test_patch": "+\n" * 200_001}, "test_patch is longer than the limit"),
        ({"patch": 7}, "patch must be text"),
        ({"FAIL_TO_PASS": "__import__('os').abort()"}, "FAIL_TO_PASS is neither JSON nor a Python literal"),
        ({"FAIL_TO_PASS": "['a'\n 'b']"}, "has no commas"),
        ({"PASS_TO_PASS": [1]}, "not a test's id"),
        ({"created_at": "soon"}, "created_at 'soon' is not a date"),
        ({"problem_statement": "caf\udce9"}, "Save the file as UTF-8"),
        ({"meta": json.loads("[" * 300 + "]" * 300)}, "nested more than 50 deep"),
        ({"patchmill": "{}"}, "patchmill field is damaged"),
        *(({"repo": each}, "neither owner/name nor") for each in ("/srv/x", "../x", "ext::sh", "file:///x", "-x/y")),
    ],
)
def test_a_bad_row_says_what_is_wrong(changes, cause):
    with pytest.raises(RowError, match=cause):
        read(row(**changes))


@pytest.mark.parametrize(
    ("repo", "address"),
    [
        ("git@github.com:acme/shop.git", "https://github.com/acme/shop"),
        ("https://me:secret@git.invalid/a/shop", "https://git.invalid/a/shop"),
        ("ssh://git.invalid/a/shop", None),
        ("http://git.invalid/a/shop", None),
        ("shop", None),
    ],
)
def test_a_row_can_only_point_at_https(repo, address):
    assert address_of(read(row(repo=repo)).repo) == address


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=20),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["id", "sha", "gold_patch"]), inner),
    max_leaves=4,
)
NAMES = [*row(), "adapter", "resolved_issues", "base", "f2p_tests", "install_config", "interface", "format_version"]


@given(st.dictionaries(st.sampled_from([*NAMES, "issue_text", "language"]), JSON, max_size=4))
def test_any_row_is_a_task_or_an_error_in_words(changes):
    try:
        task = read(row(**changes))
    except RowError:
        return
    assert json.loads(json.dumps(task.fields, allow_nan=False)) == task.fields


@pytest.mark.parametrize(
    "spelling",
    [
        *(WHEN, WHEN.replace(tzinfo=None), 1708374543, 1708374543000, "1708374543000.0", 1708374543 * 10**9),
        *("2024-02-19 20:29:03", "2024-02-19T21:29:03+01:00", "2024/02/19 20:29:03 UTC", "20240219202903"),
        *("19/02/2024 20:29:03", "2/19/2024 8:29:03 PM", "19.02.2024 20:29:03", "Mon, 19 Feb 2024 20:29:03 GMT"),
        "45341.853506944",
    ],
)
def test_every_spelling_of_a_moment_is_that_moment(spelling):
    assert moment(spelling) == WHEN


def test_a_date_that_could_be_two_days_is_not_guessed():
    with pytest.raises(RowError, match="--dates"):
        moment("01/02/2024")
    assert moment("01/02/2024", "day-first") == moment("01.02.2024") == moment(date(2024, 2, 1))
    assert moment("01/02/2024", "month-first") == moment("20240102")


@pytest.mark.parametrize("text", ["March", "2024", "12:30", "19 Feb 2024 10:00 CST", "9" * 30])
def test_a_part_of_a_date_is_no_date(text):
    with pytest.raises(RowError, match="is not a date"):
        moment(text)
