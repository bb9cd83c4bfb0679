import pytest

from harness.injection.symptoms import as_if_new, titles, varied
from harness.records import Candidate
from harness.statements.drafts import Material, draft_from_tests
from harness.states import States
from tests.lab import store_of
from tests.patches import patch_of


@pytest.mark.parametrize(
    ("test", "message", "expected"),
    [
        ("t.py::TestKeys::test_key_rotation[a b]", "E   TypeError: no", "Unexpected TypeError: key rotation"),
        ("t.py::test_late_stamp", "E   Failed: DID NOT RAISE", "An expected error is not raised: late stamp"),
        ("a_test.go::TestComparePreReleases/one", "a_test.go:4: got 1", "Wrong result: compare pre releases"),
        ("t.js::flags > keeps a dash (short)", "Error: no", "Wrong result: keeps a dash (short)"),
        ("T.java::shouldParseLongs", "java.lang.NullPointerException", "Unexpected NullPointerException: parse longs"),
        ("t.py::test_ordinal", "E   assert 1 == 2", "Wrong result"),
    ],
)
def test_a_title_gives_the_symptom_and_the_subject_unless_that_is_one_word(test, message, expected):
    assert next(titles(test, message)) == expected


def table_draft(message, checks=1):
    rows = "".join(f'\t\t{{"~> 1.{number}", "2.{number}", false}},\n' for number in range(40))
    check = "\t\tif Check(c.rule, c.version) != c.ok {\n\t\t\tt.Fatal(c)\n\t\t}\n" * checks
    source = "func TestCheck(t *testing.T) {\n\tcases := []row{\n" + rows + "\t}\n\tfor _, c := range cases {\n"
    patch = patch_of("a_test.go", "", source + check + "\t}\n}\n")
    failures = {"a_test.go::TestCheck": f"    a_test.go:46: {message}"}
    return draft_from_tests(Material("", "go", b"", patch, failures, lambda text: []))


@pytest.mark.parametrize("checks", [1, 7])
def test_of_a_long_table_only_the_failing_row_is_shown(checks):
    draft = table_draft("Version: 2.3\nConstraint: ~> 1.3", checks)
    assert (draft.count("false}"), '{"~> 1.3", "2.3", false}' in draft, "Check(c.rule" in draft) == (1, True, True)


def test_no_row_is_shown_when_the_message_names_none():
    assert "false}" not in table_draft("it went wrong")


@pytest.mark.parametrize(
    ("test", "label"),
    [
        ("t.py::test_a[django-concat]", "django-concat"),
        ("t.py::test_a[value0-3]", ""),
        ("a.go::TestA/nil", "nil"),
        ("a.js::total() > when empty > of 2", "when empty, of 2"),
    ],
)
def test_a_case_is_named_by_its_parameters_where_they_say_something(test, label):
    patch = patch_of(test.partition(":")[0], "", "def test_a():\n    assert shop.total(2) == 4\n")
    failures = {test: f"E   assert 3 == 4\n{test.partition(':')[0]}:2: X"}
    draft = draft_from_tests(Material("", "text", b"", patch, failures, lambda text: []))
    assert ("shop.total(2)" in draft, f"For the case: `{label}`" in draft) == (True, bool(label))


def test_examples_come_from_inherited_tests_and_never_from_the_code_under_test(repo, tmp_path):
    rust = "fn secret() {\n    panic!()\n}\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn a() { check() }\n}\n"
    files = {"Cargo.toml": "", "src/lib.rs": rust, "tests/a.rs": "first\n", "tests/b.rs": "inherited\n"}
    head = repo.commit("Open", files | {"src/other.rs": "secret\n"})
    with store_of(repo, tmp_path) as store:
        failures = {"src/lib.rs::tests::a": "at src/lib.rs:2", "tests/a.rs::b": "tests/b.rs:1 src/other.rs:1"}
        shown = as_if_new(States(store, Candidate(head, b"", b"", "rust")), failures).decode()
    added = "".join(line for line in shown.splitlines() if line.startswith(("+", " ")))
    assert [word in added for word in ("check()", "first", "inherited", "secret", "panic")] == [1, 1, 1, 0, 0]


def test_each_part_of_a_bug_and_each_test_is_shown_before_more_of_the_same():
    tests = ["a.py::one[1]", "a.py::one[2]", "a.py::two[1]", "b.py::one[1]", "b.py::one[2]"]
    assert [tests.index(each) for each in varied(tests, ["b.py::one[2]"])] == [4, 0, 2, 3, 1]


def test_a_test_made_in_a_loop_is_shown_by_its_check_and_its_title():
    rows = "".join(f"    {number}: 0,\n" for number in range(40))
    loop = "  for (const key in cases) {\n    test(key, () => {\n      expect(sum(key)).toBe(cases[key]);\n    });\n"
    patch = patch_of("a.js", "", f"describe('sum', () => {{\n  const cases = {{\n{rows}  }};\n{loop}  }}\n}});\n")
    failures = {"a.js::sum > 17": "AssertionError: expected 1 to be 0\n    at /testbed/a.js:46:9"}
    draft = draft_from_tests(Material("", "js", b"", patch, failures, lambda text: []))
    assert "For the case: `17`\n\n```js\nexpect(sum(key)).toBe(cases[key]);\n```" in draft


def test_values_without_a_call_come_with_the_titles_of_their_groups():
    patch = patch_of("a.js", "", "it('is none', sumsTo(\n  [1, 2],\n  []\n))\n")
    failures = {"a.js::shop.sum(list) > is none": "AssertionError: expected 1 to be 0"}
    draft = draft_from_tests(Material("", "js", b"", patch, failures, lambda text: []))
    assert ("[1, 2]" in draft, "`shop.sum(list)`" in draft) == (True, True)
