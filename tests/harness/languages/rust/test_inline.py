"""Parting a Rust file's tests from the rest of it."""

from hypothesis import given
from hypothesis import strategies as st

from harness.languages.rust import inline
from harness.languages.rust.pieces import joined, pieces_of
from harness.runners.libtest import read_logs

CODE = [
    "pub fn total() -> i32 {{ {} }}\n",
    '// #[test]\nconst TEXT: &str = "#[cfg(test)] mod tests {{ {} }}";\n',
    "impl Shop {{\n    fn new() -> i32 {{ {} }}\n}}\n",
    "#[cfg(not(test))]\nfn real() {{ {}; }}\n",
]
TESTS = [
    "#[test]\nfn alone() {{ {}; }}\n",
    "#[tokio::test]\n#[ignore]\nasync fn later() {{ {}; }}\n",
    '#[cfg(all(test, feature = "std"))]\nmod checks {{\n    fn helper() {{ "}}"; {}; }}\n}}\n',
]
VALUES = st.sampled_from([None, 1, 2])
CODES, TEST_SETS = (st.tuples(*[VALUES] * len(items)) for items in (CODE, TESTS))


def source(code, tests, newline="\n"):
    items = zip(CODE + TESTS, code + tests, strict=True)
    return "".join(template.format(value) for template, value in items if value).replace("\n", newline).encode()


@given(CODES, TEST_SETS, CODES, TEST_SETS, st.sampled_from(["\n", "\r\n"]))
def test_each_half_of_a_change_has_its_own_kind_alone(old_code, old_tests, new_code, new_tests, newline):
    old, new = source(old_code, old_tests, newline), source(new_code, new_tests, newline)
    assert inline.divide(old, new) == (source(old_code, new_tests, newline), source(new_code, old_tests, newline))
    assert inline.restore(new, old) == source(new_code, old_tests, newline)
    assert inline.differ(old, new) == (old_tests != new_tests)


FRAGMENTS = st.sampled_from(
    [*(each.format(1) for each in CODE + TESTS), "{", "}", "mod a {", "/// ```\n", "//! é\n", ";"]
)


@given(st.lists(FRAGMENTS.map(str.encode) | st.binary(max_size=4)).map(b"".join))
def test_any_file_is_cut_with_no_byte_lost(content):
    assert joined(pieces_of(content)) == content


def test_a_test_in_a_nested_module_goes_back_to_its_place():
    original = b"mod a {\n    fn f() {}\n    #[test]\n    fn t() { f() }\n}\n"
    edited = b"mod a {\n    fn f() { 1; }\n}\n#[test]\nfn mine() {}\n"
    assert inline.restore(edited, original) == original.replace(b"f() {}", b"f() { 1; }")


@given(st.lists(st.sampled_from(["a: test", "ok a", "ok b", "failed a", "failed: why", "ok"]) | st.text(max_size=9)))
def test_a_log_never_passes_a_test_that_the_program_did_not_list(lines):
    logs = read_logs("\n".join(["patchmill-program 0 begins", "a: test", *lines]).encode(errors="replace"))
    assert logs[0].results.keys() <= {*logs[0].listed}


def test_an_example_follows_its_method_and_a_candidates_own_is_dropped():
    example = b"    /// ```\n    /// check();\n    /// ```\n"
    original = b"//! ```\n//! top();\n//! ```\nimpl<T> S<T> {\n" + example + b"    fn f() {}\n}\n"
    moved = b"//! Words.\nimpl<T> S<T> {\n}\nimpl<T: Sized> S<T> {\n%s    fn f() {}\n%s    fn g() {}\n}\n"
    emptied = example.replace(b"check();", b"")
    restored = inline.restore(moved % (emptied, emptied), original)
    assert restored == (moved % (example, b"")).replace(b"//! Words.\n", original.partition(b"impl")[0])


def test_the_result_of_an_unlisted_name_never_goes_to_the_next_test():
    log = read_logs(b"patchmill-program 0 begins\na: test\nb: benchmark\nok b\nok other\nfailed a\n")[0]
    assert log.results == {"a": "failed", "b": "passed"}


def test_blank_lines_above_the_tests_go_with_the_code_that_is_added_there():
    old = b"fn a() {}\n\n#[cfg(test)]\nmod tests {}\n"
    code, tests = (b"\n\n#", b"\n\nfn b() {}\n\n\n#"), (b"tests {}", b"tests { fn t() {} }")
    assert inline.divide(old, old.replace(*code).replace(*tests)) == (old.replace(*tests), old.replace(*code))
