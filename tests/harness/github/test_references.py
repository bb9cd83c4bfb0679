import pytest

from harness.github.references import closed_by, without_comments

WEB = "https://github.com"
KEYWORDS = ("close", "Closes", "closed", "fix", "FIXES", "fixed", "resolve", "resolves", "Resolved")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        *((f"{word} #7", "#7") for word in KEYWORDS),
        ("Fixes: #7", "#7"),
        ("**Fixes:** #7", "#7"),
        ("fixes GH-7, and more", "#7"),
        ("Fix issue #7.", "#7"),
        ("(closes Other/Lib.js#7)", "other/lib.js#7"),
        ("Closes https://github.com/acme/shop/issues/7#issuecomment-1.", "#7"),
        ("Closes [the bug](https://github.com/a/b/issues/7) and #8", "a/b#7 #8"),
        ("fixes #7, fixes #8\r\nfixes #7", "#7 #8"),
        ("fixes #7, #8, and #9 but not #10", "#7 #8 #9"),
        ("`<!--` fixes #7", "#7"),
        ("```\ncode\n```\nfixes #7", "#7"),
        ("See #7. It prefixes #8, is a hot-fix #9 and fixes #10x", ""),
        ("Closes https://gitlab.com/acme/shop/issues/7", ""),
        ("Closes https://github.com/acme/shop/pull/7", ""),
        ("<!-- Write\n\nfixes #7 -->", ""),
        ("Write `fixes #7`, or fixes `x` #8", ""),
        ("~~~text\nfixes #7\n~~~", ""),
        ("```\nfixes #7", ""),
        ("Log:\n\n    fixes #7\n", ""),
    ],
)
def test_the_issues_that_a_text_closes(text, expected):
    found = closed_by(text, "Acme/Shop", WEB)
    assert " ".join(f"{name.replace('acme/shop', '')}#{number}" for name, number in found) == expected


def test_a_templates_comments_go_but_a_comment_in_code_stays():
    assert without_comments("<!-- Say what -->\r\nBroken:\n```\n<!-- x -->\n```") == "Broken:\n```\n<!-- x -->\n```"


@pytest.mark.parametrize("piece", ["`", "`a ``b ", "fixes ", " ", "<!--", "\n\n    ", ">", "fixes [", "\n"])
def test_the_longest_body_closes_nothing(piece):
    assert closed_by(piece * (65_536 // len(piece)), "a/b", WEB) == []


def test_a_comment_that_is_never_closed_hides_the_rest_only_from_the_start_of_a_line():
    assert without_comments("It hangs on <!-- in input.\n\nSteps") == "It hangs on <!-- in input.\n\nSteps"
    assert without_comments("Steps\n<!-- Tell us more") == "Steps"
