from textwrap import dedent

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.injection.kinds import KINDS
from harness.mutation.edits import Edit, applied, edits_in
from harness.mutation.parses import still_parses

SAMPLES = {
    "a.py": "def f(a, b):\n    if a < b and b:\n        return a + 1\n    log_in(a, b)\n    return max(a, 7)\n",
    "a.js": "function f(a, b) {\n  if (a < b && b) {\n    return a + 1;\n  }\n  g(a, b);\n"
    "  return Math.max(a, 7);\n}\n",
    "a.ts": "function f(a: number, b: number) {\n  if (a < b && b) {\n    return a + 1;\n  }\n  g(a, b);\n"
    "  return Math.max(a, 7);\n}\n",
    "a.go": "package a\n\nfunc f(a, b int) int {\n\tif a < b && ok {\n\t\treturn a + 1\n\t}\n\tg(a, b)\n"
    "\treturn max(a, 7)\n}\n",
    "a.rs": "fn f(a: u8, b: u8) -> u8 {\n    if a < b && ok() {\n        return a + 1;\n    }\n    g(a, b);\n"
    "    a.max(7)\n}\n",
    "A.java": "class A {\n  int f(int a, int b) {\n    if (a < b && ok) {\n      return a + 1;\n    }\n    g(a, b);\n"
    "    return Math.max(a, 7);\n  }\n}\n",
}


def variants(path, text, kind):
    source = dedent(text).lstrip("\n").encode()
    return [applied(source, [edit]).decode() for edit in edits_in(path, source) if edit.kind == kind]


@pytest.mark.parametrize("path", SAMPLES)
def test_every_language_gets_the_common_kinds_and_still_parses(path):
    source = SAMPLES[path].encode()
    edits = edits_in(path, source)
    expected = "boundary condition logic lost_clause operator constant off_by_one swapped_arguments wrong_name"
    assert {edit.kind for edit in edits} == {*expected.split(), "lost_guard", "lost_call"} <= KINDS.keys()
    assert {edit.function for edit in edits} == {"f"}
    assert all(still_parses(path, source, applied(source, [edit])) for edit in edits)


@pytest.mark.parametrize("path", SAMPLES)
def test_a_bom_crlf_and_bytes_that_are_not_utf_8_are_kept(path):
    def saved(source):
        remark = b"# caf\xe9\n" if path.endswith(".py") else b"// caf\xe9\n"
        return b"\xef\xbb\xbf" + (remark + source).replace(b"\n", b"\r\n")

    source = SAMPLES[path].encode()
    plain = [saved(applied(source, [edit])) for edit in edits_in(path, source)]
    assert [applied(saved(source), [edit]) for edit in edits_in(path, saved(source))] == plain


def test_a_lost_statement_takes_its_comments_and_leaves_no_run_of_blank_lines():
    text = """
        def f(a):
            # First.
            one(a)

            # Second,
            # at length.
            two(a)  # Here too.

            three(a)


        x = f
    """
    first, second, third = variants("a.py", text, "lost_call")
    assert first.startswith("def f(a):\n    # Second,\n")
    assert second == "def f(a):\n    # First.\n    one(a)\n\n    three(a)\n\n\nx = f\n"
    assert third.endswith("# Here too.\n\n\nx = f\n")


def test_a_lost_clause_leaves_no_brackets_with_nothing_to_group():
    assert "if b > c: g()\n" in variants("a.py", "if (a\n        and b > c): g()\n", "lost_clause")
    assert "if (a || b) g();" in variants("a.js", "if ((a || b) && c) g();", "lost_clause")
    assert "if (a && c) g();" in variants("a.js", "if ((a || b) && c) g();", "lost_clause")


def test_a_block_is_never_left_empty():
    assert variants("a.py", 'def f(a):\n    """Doc."""\n    g(a)\n', "lost_call") == []
    assert variants("a.js", "function f(a) {\n  if (a) {\n    g(a);\n  }\n}\n", "lost_call") == []


@pytest.mark.parametrize(
    ("path", "text", "kind"),
    [
        (
            "a.go",
            "package a\nfunc f() error {\n\tv, err := g()\n\tif err != nil {\n\t\treturn err\n\t}\n\treturn v\n}\n",
            "lost_error_path",
        ),
        ("a.go", 'package a\nimport "sort"\nfunc f(a []int) []int {\n\tsort.Ints(a)\n\treturn a\n}\n', "lost_call"),
        ("a.ts", 'import { g } from "g";\nfunction f(a: A) {\n  g(a);\n  return a;\n}\n', "lost_call"),
        ("A.java", "class A { int f() {\n if (x) {\n return y;\n } else {\n return z;\n }\n} }", "lost_branch"),
        ("A.java", "class A { int f() {\n int a;\n a = g();\n return a;\n} }", "lost_assignment"),
        ("A.java", "class A { final int a;\n A(int b) {\n this.a = b;\n g();\n} }", "lost_assignment"),
        ("A.java", 'class A { String f(String a) { return a + b + "c"; } }', "operator"),
        ("A.java", "class A { void f(String a, int b) { g(a, b); } }", "swapped_arguments"),
        ("a.rs", "fn f() -> u8 {\n    if x { y } else { z }\n}\n", "lost_branch"),
        ("a.rs", "fn f() -> u8 {\n    match x {\n        A => y,\n        B => z,\n    }\n}\n", "lost_branch"),
        ("a.rs", "fn f(a: (u8, u8)) -> u8 { a.0 }", "off_by_one"),
        ("a.py", "def f():\n    a = g()\n    return a\n", "lost_assignment"),
    ],
)
def test_edits_that_could_not_compile_or_run_are_left_out(path, text, kind):
    assert variants(path, text, kind) == []


def test_a_go_error_check_can_go_when_the_error_is_read_again():
    text = "package a\nfunc f() error {\n\terr := g()\n\tif err != nil {\n\t\treturn err\n\t}\n\treturn h(err)\n}\n"
    assert variants("a.go", text, "lost_error_path") == [
        "package a\nfunc f() error {\n\terr := g()\n\treturn h(err)\n}\n"
    ]


def test_a_middle_branch_can_go_even_where_every_path_must_return():
    text = "fn f() -> u8 {\n    if a { x } else if b { y } else { z }\n}\n"
    assert variants("a.rs", text, "lost_branch") == ["fn f() -> u8 {\n    if a { x } else { z }\n}\n"]


def test_inline_tests_are_never_edited():
    text = "mod a {\n    fn f() -> bool { x < y }\n    #[test]\n    fn t() { g(x < y); }\n}\n"
    text += "#[cfg(test)]\nmod tests {\n    fn helper() -> u8 { 1 + 2 }\n}\n"
    assert {edit.function for edit in edits_in("a.rs", text.encode())} == {"f"}


def test_overlapping_edits_are_refused():
    with pytest.raises(ValueError, match="overlap"):
        applied(b"abcdef", [Edit("a.py", 0, 3, b"", "logic", 1, ""), Edit("a.py", 2, 4, b"", "logic", 1, "")])


@given(st.sampled_from(sorted(SAMPLES)), st.integers(0, 120), st.integers(0, 30), st.binary(max_size=6))
def test_damaged_source_gives_edits_within_it_that_change_it(path, start, length, noise):
    whole = SAMPLES[path].encode()
    source = whole[:start] + noise + whole[start + length :]
    for edit in edits_in(path, source):
        assert 0 <= edit.start <= edit.end <= len(source)
        assert applied(source, [edit]) != source
