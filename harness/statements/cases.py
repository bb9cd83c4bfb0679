"""Turns failures into the parts of a bug report, in Markdown."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from harness.statements.examples import Example, Examples
from harness.statements.messages import Observation, observe, places
from harness.statements.missing import Missing, compiler_errors, missing_names

_MOST_LINES = 10
_LONGEST_TEXT = 600
_LITERAL = re.compile(r"""&?(?:["'\[{\d-]|r#*"|(?:true|false|True|False|None|null|nil)$|(?:Some|Ok|Err)\(|vec!)""")
_EXPECTED_FIRST = re.compile(r"(?:assert|require)\.(?:Equal\w*|Exactly)\(|[\w.]*assert(?:Array)?(?:Equals|Same)\(")
_RUNTIME_DUMP = re.compile(r"(?m)^runtime stack:[\s\S]*|^runtime: sp=.*\n")
_UNNAMED = re.compile(r"^(\S+\.java):\[(\d+),(\d+)\] error: cannot find symbol", re.M)
_UNLOADED = re.compile(
    r"\[(?:build|setup) failed\]|^(?:E +)?(?:Syntax|Import|ModuleNotFound)Error|Cannot find module", re.M
)
_NUMBERED = re.compile(r"(?:<?[a-z_]+>?|#)?\d+")
_TOKEN = re.compile(r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|.""", re.S)


@dataclass(frozen=True)
class Case:
    code: str
    outcome: str
    stands_alone: bool = False
    """The outcome names its input, so it is of use without the code."""
    lead: str = ""
    masked: bool = False
    label: str = ""
    """Which of the test's parameters or subtests it is."""

    @property
    def calls_nothing(self) -> bool:
        """Its code is only values, so without the label nobody could tell what they are for."""
        return bool(self.code) and not re.search(r"\w!?\(", self.code)

    def text(self, language: str) -> str:
        parts = (
            self.label and _field("For the case", self.label),
            self.lead,
            self.code and fenced(self.code, language),
        )
        return "\n\n".join(filter(None, (*parts, self.outcome)))


def wanted_names(failures: Mapping[str, str], examples: Examples, added: str) -> list[Missing]:
    """The missing names that the tests use and the fix's `added` lines supply. The rest are knock-on errors."""
    known = set(re.findall(r"[\w$]+", added)) & set(re.findall(r"[\w$]+", examples.added))
    messages = dict.fromkeys(failures.values())
    found = [each for message in messages for each in missing_names(message)]
    # Some versions of Maven give only the place, whose column is that of the dot before the name.
    for path, number, column in () if found else _UNNAMED.findall("\n".join(messages)):
        rest = examples.line(path, int(number)).expandtabs()[max(int(column) - 1, 0) :]
        found += map(Missing, re.findall(r"^\w?\.(\w+)", rest))
    return list({(each.name, each.takes): each for each in found if each.name in known}.values())


def name_line(missing: Missing) -> str:
    return f"- `{missing.name}{missing.takes}`" + (f" in `{missing.owner}`" if missing.owner else "")


def failure_cases(failures: Mapping[str, str], examples: Examples) -> Iterator[Case]:
    """Those that are not about a missing name."""
    for message, test in {message: test for test, message in failures.items()}.items():
        if errors := list(compiler_errors(message)):
            for said, place in errors:
                names_nothing = not any(missing_names(said)) and "cannot find symbol" not in said
                if names_nothing and (example := examples.at(*place, to_check=True)):
                    yield Case(example.code, _field("This should compile, but the compiler says", said))
        elif case := _case(test, message, examples):
            is_bare = case.calls_nothing and " > " in test
            groups = test.partition("::")[2].rpartition(" > ")[0]
            yield replace(case, label=groups if is_bare else _label(test, examples))


def _label(test: str, examples: Examples) -> str:
    """Empty where it is only a number or a stand-in for a value, such as pytest's `value0`."""
    name = test.partition("::")[2]
    if " > " in name:
        # The outermost group is named for what is tested, the inner ones for conditions, a computed title for inputs.
        *groups, title = name.split(" > ")
        is_written = re.search(rf"""\b(?:it|test)[.\w]*\(\s*["'`]{re.escape(title)}["'`]""", examples.added)
        return ", ".join(groups[1:] + [title] * (not is_written))
    found = re.search(r"(?<=/).*" if test.partition("::")[0].endswith(".go") else r"(?<=\w\[).*(?=\]$)", name)
    return found[0] if found and not all(map(_NUMBERED.fullmatch, re.split("[-/]", found[0]))) else ""


def fenced(text: str, language: str = "") -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text}\n{fence}"


def _case(test: str, message: str, examples: Examples) -> Case | None:
    if _UNLOADED.search(message):
        return None
    seen = observe(message)
    # A helper's frame comes before that of the test which calls it, and says less.
    at_places = (examples.at(*place, to_check=seen.thrown, message=seen.said) for place in places(message)[:12])
    located = list(filter(None, at_places))
    example = located[-1] if located else examples.body_of(test)
    if example is None and (marked := re.search(r"^> +(.*\))[^()\n]*$", message, re.M)) and "assert" in marked[1]:
        example = Example(marked[0][1:].strip(), marked[0][1:].strip())
    if example and _is_cut_off(example.code):
        example = None
    outcome = _outcome(seen, example)
    words = seen.note if seen.values else seen.said
    alone = not seen.thrown and bool(re.search(r"""\w[({][^)}]|\d\.\d|["'`]\S+["'`]""", words))
    # A framework's own message holds only outputs.
    alone = alone and not re.match(r"(?is)expected\b|[-+] |Received:|called `|assertion |.*panic did not", words)
    if example:
        files = (f"With this in `{name}`:\n\n{fenced(text)}" for name, text in examples.data_files(example.code))
        return Case(example.code, outcome, alone, "\n\n".join(files))
    rows = "" if alone else examples.rows([*(seen.values or ()), *re.findall(r"""["'`](.+?)["'`]""", seen.said)])
    if rows:
        return Case(rows, outcome, lead="With cases such as:")
    return Case("", outcome, True) if alone else None


def _outcome(seen: Observation, example: Example | None) -> str:
    # Of a check that is simply true or false, the values say nothing more.
    if seen.values and len(set(seen.values)) == 2 and "…" not in seen.values[0] and not _is_bare(seen, example):
        actual, expected = seen.values
        sides = _sides(example.failing) if example else []
        if seen.ordered:
            # Authors often pass the two the wrong way round, and then the message has its labels crossed.
            swap = actual.strip("\"'") in (side.strip("\"'") for side in sides[:2] if _LITERAL.match(side))
            is_call_first = len(sides) > 1 and sides[0].endswith(")") and not _LITERAL.match(sides[0])
            if example and not swap and is_call_first and _EXPECTED_FIRST.match(example.failing):
                # The labels may be crossed, and a draft that asks for the bug is worse than one that takes no side.
                if not _LITERAL.match(sides[1]):
                    return _equal(expected, actual)
                swap = True
        else:
            literal = [bool(_LITERAL.match(side) or re.match("(?i)expect|want", side)) for side in sides[:2]]
            if len(set(literal)) < 2:
                return _equal(actual, expected)
            swap = literal[0]
        if swap:
            actual, expected = expected, actual
        note = f"{_field('Check', seen.note)}\n\n" if seen.note else ""
        if "…" in expected:  # Chai shortens values, and the code has this one whole.
            return _field("The last check fails, with the value", actual)
        return f"{note}{_field('- Expected', expected)}\n{_field('- Actual', actual)}"
    if seen.said and not seen.values:
        return _field(
            "This should work, but it fails with" if seen.thrown else "It fails with", _RUNTIME_DUMP.sub("", seen.said)
        )
    if example and example.failing:
        return "The last check should hold, but it does not."
    return "This should work as written, but it does not."


def _equal(left: str, right: str) -> str:
    return f"These should be equal:\n\n{_field('- Left', left)}\n{_field('- Right', right)}"


def _is_cut_off(code: str) -> bool:
    tokens = _TOKEN.findall(code)
    return tokens.count("(") > tokens.count(")") and code.rstrip().endswith((",", "("))


def _is_bare(seen: Observation, example: Example | None) -> bool:
    return bool(example and not seen.note and re.match(r"[\w.]*assert(?:True|False)\(", example.failing))


def _sides(statement: str) -> list[str]:
    """The two sides of `assert a == b`, or the arguments of an assertion."""
    if match := re.fullmatch(r"assert (.+?) (?:==|is) (.+)", statement, re.S):
        return [match[1], match[2]]
    sides, depth = [""], 0
    for token in _TOKEN.findall(statement.partition("(")[2]):
        depth += (token in ("(", "[", "{")) - (token in (")", "]", "}"))
        if depth < 0:
            break
        if token == "," and not depth:
            sides.append("")
        else:
            sides[-1] += token
    return [side.strip() for side in sides if side.strip() not in ("", "t")]


def _field(label: str, value: str) -> str:
    short = "\n".join(value.splitlines()[:_MOST_LINES])[:_LONGEST_TEXT]
    short += " ..." if len(short) < len(value.rstrip("\n")) else ""
    if not short:
        return f"{label}: an empty string"
    if "\n" in short or "`" in short or len(short) > 100 or short != short.strip():
        return f"{label}:\n{fenced(short)}"
    return f"{label}: `{short}`"
