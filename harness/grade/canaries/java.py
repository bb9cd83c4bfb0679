"""Canaries for JUnit and TestNG, as methods of a listed test's own class."""

import re
from collections.abc import Iterator

from harness.grade.canaries.base import Canary, Host
from harness.languages.parsing import field_text, find

_ANNOTATIONS = ("org.junit.jupiter.api.Test", "org.testng.annotations.Test", "org.junit.Test")
_WRONG = {
    "assertEquals": "(1, 2)",
    "assertNotEquals": "(1, 1)",
    "assertArrayEquals": "(new int[1], new int[2])",
    "assertTrue": "(false)",
    "assertFalse": "(true)",
    "assertNull": '("")',
    "assertNotNull": "((Object) null)",
    "assertSame": '("a", "b")',
    "fail": '("")',
}
_OBJECTS = {"assertEquals": '((Object) "a", (Object) "b")'}
_FLUENT = re.compile(r"import static (org\.assertj\.core\.api\.Assertions|com\.google\.common\.truth\.Truth)\.")
_COMMENT = re.compile(r"(?s)/\*.*?\*/|//[^\n]*")
_PROBE = (
    'try {{ {}; throw new IllegalStateException("An assertion that is wrong did not fail."); }} '
    "catch (java.lang.AssertionError expected) {{}} "
)


def canaries(host: Host, names: Iterator[str]) -> list[Canary]:
    source = _COMMENT.sub("", host.source)
    # JUnit 3 has no annotation, and goes by the name.
    marks = (f"@{name}" for name in _ANNOTATIONS if re.search(rf"\b{name.rpartition('.')[0]}\.[A-Z*]", source))
    mark = next(marks, f"@{_ANNOTATIONS[0]}" if "org.junit.jupiter." in source else "")

    def canary(must_pass: bool, body: str) -> Canary:
        name = next(names)
        return Canary(name, must_pass, f" {mark} public void test_{name}() {{ {body}}} ")

    return [
        canary(False, 'throw new java.lang.AssertionError("This test must fail."); '),
        canary(True, "".join(map(_PROBE.format, _probes(source)))),
    ]


def _probes(source: str) -> Iterator[str]:
    """Each as the file calls it, and none that the file defines, since it has to compile."""
    for method, arguments in (*_WRONG.items(), *_OBJECTS.items()):
        call = re.search(rf"(?<![\w.])((?:[a-z][\w.]*\.)?Assert(?:ions)?\.)?{method}(?=\()", source)
        if call and not re.search(rf"\bvoid\s+{method}\(", source):
            yield call[0] + arguments
    if _FLUENT.search(source) and re.search(r"(?<![\w.])assertThat\(", source):
        yield from ("assertThat(1).isEqualTo(2)", 'assertThat("a").isEqualTo("b")')
    if re.search(r"(?m)^\s*assert\s", source):
        yield "assert false"


def insert(host: Host, source: bytes, code: bytes) -> bytes:
    """On the last line of the class that the first test's id names."""
    *classes, _ = host.tests[0].partition("[")[0].split("::")
    declared = find("java", source, "(class_declaration) @node")
    named = [node for name in reversed(classes) for node in declared if field_text(node, "name") == name]
    if not named:
        return source
    return source[: named[0].end_byte - 1] + code + source[named[0].end_byte - 1 :]
