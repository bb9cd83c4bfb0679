"""Which of the test patch's lines belong to tests that are scored."""

import re
from collections.abc import Sequence

from harness.audit.fairness.reading import Line, dialect
from harness.languages.syntax import syntax_for

_TITLED = re.compile(r'\s*(?:\w+\.)?[xf]?(?:it|test|specify)(?:\.\w+)*\(\s*""')
_MARKED = re.compile(r"\s*(?:@\w*Test\b|#\[(?:\w+::)*\w*test\b)")
_CALL = re.compile(r"(?<!def )(?<!func )(?<!fn )(?<!void )\b(\w+)\(")
_PLACEHOLDER = re.compile(r"%\S|\$\{.*?\}|\$[\w#.]+|\\(?:u\{\w+\}|u\w{4}|x\w\w)|\s+")


def unscored(lines: Sequence[Line], fail_to_pass: Sequence[str]) -> set[Line]:
    """Those inside a test that is not listed. One that passes without the fix needs nothing of it."""
    if set(fail_to_pass) <= {"suite"}:
        return set()
    ids = "\n".join(fail_to_pass)
    words, listed = set(re.findall(r"\w+", ids)), set(fail_to_pass)
    called = {name for line in lines for name in _CALL.findall(line.code)}
    heads = set()
    for index, line in enumerate(lines):
        if _TITLED.match(line.code) and line.strings:
            if not all(part.strip() in ids for part in _PLACEHOLDER.split(line.strings[0])):
                heads.add(line)
        elif (name := _test_name(line, lines[max(0, index - 3) : index])) and name not in words:
            # unittest reports a test by the first line of its docstring.
            below = {each.text.strip().strip("\"'").strip() for each in lines[index + 1 : index + 3]}
            if listed.isdisjoint(below) and name not in called:
                heads.add(line)
    return {line for line in lines if not heads.isdisjoint(line.around)}


def _test_name(line: Line, above: Sequence[Line]) -> str:
    syntax = syntax_for(line.path)
    declared = syntax.declared_name(line.code) if syntax and dialect(line.path) != ".js" else None
    if not declared or declared[1] != "function":
        return ""
    if dialect(line.path) in (".py", ".go"):
        is_fixture = declared[0] == "TestMain" or any("fixture" in each.code for each in above)
        is_local = any(each.code.lstrip().startswith(("def ", "async def ")) for each in list(line.around)[1:])
        return declared[0] if declared[0].startswith(("test", "Test")) and not is_fixture and not is_local else ""
    return declared[0] if any(_MARKED.match(each.code) for each in (*above, line)) else ""
