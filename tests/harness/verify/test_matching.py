"""Other datasets' test ids, as they really spell them."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.verify.matching import Matcher

PY, GO, JS = "tests/test_a.py::", "binding/json_test.go::", "test/unit/http.spec.js::"
JAVA = "gson/src/test/java/com/acme/read/ReaderTest.java::ReaderTest::"
OURS = {
    "plain": PY + "test_one",
    "method": PY + "TestSum::test_one",
    "space1": PY + "test_text[a b]",
    "space2": PY + "test_text[a c]",
    "dot": PY + "test_text[a.b]",
    "alone": PY + "test_text[only this]",
    "django": "tests/auth_tests/test_views.py::LogoutTest::test_host",
    "go": GO + "TestBind",
    "sub": GO + "TestBind/empty_body",
    "root": "web_test.go::TestRoot",
    "go_twin": "render/json_test.go::TestBind",
    "unit": "axum/src/routing/tests/mod.rs::wildcard",
    "inline": "src/lib.rs::tests::adds",
    "deeper": "src/walk.rs::tests::adds",
    "target": "tests/cli.rs::ignored_suffix",
    "module": "tests/regression.rs::r2208",
    "example": "src/walk.rs::doc::Walk::new",
    "java1": JAVA + "testSkip",
    "java2": JAVA + "testPeek[1]",
    "nested": JAVA + "Strict::testFails",
    "title": JS + "supports http > redirects > should follow 'one'",
    "short": JS + "works",
    "longer": JS + "agent > it works",
}


@pytest.mark.parametrize(
    ("theirs", "ours"),
    [
        (PY + "test_one", "plain"),
        ("test_a.py::TestSum::()::test_one", "method"),
        ("test_one", "plain"),
        (PY + "test_text[a", "space1 space2"),
        (PY + "test_text[only", "alone"),
        (PY + "test_text[a.b]", "dot"),
        (PY + "test_text", "space1 space2 dot alone"),
        ("test_host (auth_tests.test_views.LogoutTest)", "django"),
        ("test_host (auth_tests.test_views.LogoutTest.test_host)", "django"),
        ("TestBind", "go go_twin"),
        ("TestBind/empty_body", "sub"),
        ("github.com/acme/web/render::TestBind", "go_twin"),
        ("github.com/acme/web/binding.TestBind", "go"),
        ("routing::tests::wildcard", "unit"),
        ("tests::adds", "inline"),
        ("walk::tests::adds", "deeper"),
        ("walk::tests::adds - should panic", "deeper"),
        ("ignored_suffix", "target"),
        ("regression::r2208", "module"),
        ("src/walk.rs - walk::Walk::new (line 12)", "example"),
        ("com.acme.read.ReaderTest#testSkip", "java1"),
        ("com.acme.read.ReaderTest > testSkip()", "java1"),
        ("testSkip(com.acme.read.ReaderTest)", "java1"),
        ("com.acme.read.ReaderTest#testPeek", "java2"),
        ("com.acme.read.ReaderTest$Strict", "nested"),
        ("com.acme.read.ReaderTest", "java1 java2 nested"),
        ("ReaderTest", "java1 java2 nested"),
        ("supports http redirects should follow 'one'", "title"),
        ("supports http > redirects > should follow 'one' (5 ms)", "title"),
        ("test/unit/http.spec.js | supports http redirects should follow 'one", "title"),
        ("should follow 'one'", "title"),
        ("works", "short"),
        ("test/unit/http.spec.js", "title short longer"),
        ("follow 'one'", ""),
        ("tests/test_b.py::test_one", ""),
        ("tests/test_b.py::TestBind", ""),
        ("com.other.ReaderTest#testSkip", ""),
        (PY + "test_text[a/b]", ""),
        ("github.com/acme/web/other.TestBind", ""),
        ("github.com/acme/web.TestRoot", "root"),
        ("[100%]", ""),
        pytest.param("f(" + "a" * 3000, "", id="unclosed"),
        ("", ""),
        (" > ", ""),
    ],
)
def test_an_id_stands_for_the_tests_that_fit_it_best(theirs, ours):
    assert set(Matcher(OURS.values()).matches(theirs)) == {OURS[key] for key in ours.split()}


PIECES = st.sampled_from(
    ["a", "B", "::", " > ", " ", "/", ".py", ".rs", ".go", ".java", "[", "]", "(", ")", " #2", "doc"]
)
IDS = st.lists(PIECES, min_size=1, max_size=8).map("".join)


@given(st.sets(IDS, max_size=6), IDS | st.text())
def test_our_own_ids_match_only_themselves_and_no_text_is_an_error(ours, theirs):
    matcher = Matcher(ours)
    assert all(matcher.matches(test) == (test,) for test in ours)
    assert set(matcher.matches(theirs)) <= ours
