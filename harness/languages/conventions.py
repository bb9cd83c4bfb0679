"""What a file's name or looks give away, for when there is no repository to ask about its layout."""

import re

_TEST_FILE = re.compile(
    r"_test\.go$|(^|/)testdata/"
    r"|(^|/)src/(test|it|\w+Test|testFixtures)/.*\.java$"
    r"|(^|/)(tests/.*|tests?|\w+_tests?)\.rs$"
    r"|((^|/)(tests?|specs?|__tests__|__mocks__)(/.*)?|[._-](test|spec|test-d))\.[cm]?[jt]sx?$"
)
_JAVA_TEST_CLASS = re.compile(r"(?!.*src/main/).*(Tests?|TestCase)\.java")
_GENERATED_MARK = re.compile(rb"(?m)^\W*(Code generated .* DO NOT EDIT|@generated\b)")
_MINIFIED_LINE = 500


def is_named_as_test(path: str) -> bool:
    """In JavaScript, TypeScript, Go, Rust or Java. A Python product often has files that are named like tests."""
    return bool(_TEST_FILE.search(path) or _JAVA_TEST_CLASS.fullmatch(path))


def looks_generated(source: bytes) -> bool:
    minified = len(source) > _MINIFIED_LINE * (source.count(b"\n") + 4)
    return minified or bool(_GENERATED_MARK.search(source[:2000]))
