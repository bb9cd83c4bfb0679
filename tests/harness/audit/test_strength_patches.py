import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.audit.essence import essence
from harness.audit.strength_hunks import FixedFile, hunks_between, lines_in
from harness.audit.strength_mutants import mutants_of
from harness.audit.strength_patches import fixed_files, wrong_patches
from harness.sources.history import candidate_from
from harness.states import States
from tests import lab
from tests.lab import store_of

ALIKE = [
    (
        "a.py",
        "def f(a, b=1):\n  return 'x'\n",
        'import os\ndef f(\n a: int, b: int = 1,\n) -> str:\n\t"Doc."\n\treturn ("x")  # Why\r\n',
    ),
    ("a.py", "__version__ = '1.0'\n", "if TYPE_CHECKING:\n    A = int\nT = TypeVar('T')\n__version__ = '1.1'\n"),
    ("a.js", "const f = a => { if (a) g('x') }", '/** Doc */\nconst f = (a) => {\n  if (a) {\n    g("x");\n  }\n};\n'),
    (
        "a.ts",
        "function f(a) { return g(a) }",
        "export type A = 1\ninterface B {}\nfunction f<T>(a?: T): B { return g<T>(a!) as B }",
    ),
    ("a.go", 'package a\nconst Version = "1.0.0"\n', 'package a\nimport "os"\n// Doc\nconst Version = "1.1.0"\n'),
    ("a.rs", "fn f() { g(1) }", "use a::b;\n/// Doc\n#[inline]\nfn f() {\n    g(1,)\n}\n"),
    ("A.java", "class A { void f(int a) {} }", "import a.B;\nclass A {\n @Override\n void f(final int a) {} }"),
    ("data/a.yml", "a: 1\n", "# Why\na:  1\r\n"),
]
DIFFERENT = [
    ("a.py", "if a:\n  b()\n  c()\n", "if a:\n  b()\nc()\n"),
    ("a.py", "x = (a + b) * c\n", "x = a + b * c\n"),
    ("a.py", "x = 'a\\nb'\n", "x = 'a\\nc'\n"),
    ("a.py", "x = 'a'\n", "x = b'a'\n"),
    ("a.py", "def f():\n  version = '1.0'\n", "def f():\n  version = '1.1'\n"),
    ("a.py", "MIN_VERSION = '1.0'\n", "MIN_VERSION = '1.1'\n"),
    ("a.py", "x = a[1:]\n", "x = a[:1]\n"),
    ("a/__init__.py", "", "from .b import c\n"),
    ("a.py", "x = d[a]\n", "x = d[a,]\n"),
    ("a.py", "class A(Model):\n  x: int\n", "class A(Model):\n  x: int | None\n"),
    ("data/a.yml", "a:\n  b: 1\nc: 2\n", "a:\n  b: 1\n  c: 2\n"),
    ("a.ts", "class A { constructor(x) {} }", "class A { constructor(public x) {} }"),
    ("a.js", "const [a, b] = c", "const [, a, b] = c"),
    ("a.js", "f(a)", "f(a)()"),
    ("a.js", "x = ','", "x = ';'"),
    ("a.js", "x = a.b", "x = a?.b"),
    ("a.go", "package a\nvar x = a[1:]\n", "package a\nvar x = a[:1]\n"),
    ("a.rs", "fn f() { g() }", "fn f() { g()? }"),
    ("a.rs", "", "pub use a::b;"),
    ("A.java", "class A { void f() {} }", "class A { synchronized void f() {} }"),
]


@pytest.mark.parametrize(("path", "old", "new"), ALIKE)
def test_an_edit_that_cannot_matter_is_no_part_of_the_fix(path, old, new):
    assert essence(path, old.encode()) == essence(path, new.encode())
    assert FixedFile(path, old.encode(), new.encode()).parts == []


@pytest.mark.parametrize(("path", "old", "new"), DIFFERENT)
def test_an_edit_that_can_matter_is_one(path, old, new):
    assert len(FixedFile(path, old.encode(), new.encode()).parts) == 1


def partial_fixes(path, old, new):
    file = FixedFile(path, old.encode(), new.encode())
    return [file.without(part).decode() for part in file.parts]


def test_neighbouring_lines_are_left_out_one_at_a_time():
    found = partial_fixes("a.py", "low = 1\nhigh = 8\n", "low = 0\nhigh = 9\n")
    assert found == ["low = 1\nhigh = 9\n", "low = 0\nhigh = 8\n"]
    found = partial_fixes("a.py", "low = 1\n", "check()\nlow = 0\n")
    assert found == ["low = 0\n", "check()\nlow = 1\n"]


def test_hunks_that_only_parse_together_stay_together():
    old = "a();\nb();\nc();\nd();\n"
    new = "try {\na();\n} catch (e) {}\nb();\nc();\n"
    assert partial_fixes("a.js", old, new) == ["a();\nb();\nc();\n", f"{new}d();\n"]


def test_a_partial_fix_has_the_imports_that_it_needs_and_none_that_go_refuses():
    assert partial_fixes("a.py", "import a\n\nx = a.f()\n", "\nx = 1\n") == ["import a\n\nx = a.f()\n"]
    old, new = 'package a\n\nvar x = ""\n', 'package a\nimport "os"\n\nvar x = os.Args[0]\n'
    assert partial_fixes("a.go", old, new) == ['package a\nimport _ "os"\n\nvar x = ""\n']


def test_keeping_a_function_that_nothing_calls_is_not_wrong():
    assert partial_fixes("a.py", "def old():\n    pass\nx = 1\n", "x = 1\n") == []
    special = "class A:\n    x = 1\n    def __eq__(self, other):\n        pass\n"
    assert partial_fixes("a.py", special, "class A:\n    x = 1\n") == [special]


@pytest.mark.parametrize(
    ("body", "kind"),
    [
        ("return a if a < b else b", "boundary"),
        ("if a > b:\n        a = b", "boundary"),
        ("logger.debug('%d', a + 1)\n    g()", ""),
        ("warn(a, stacklevel=2)", "constant"),
    ],
)
def test_plainly_equivalent_mutants_are_not_made(body, kind):
    head = "def f(a, b):\n    g()\n"
    file = FixedFile("a.py", head.encode(), f"{head}    {body}\n".encode())
    assert [edit for edit in mutants_of(file) if edit.line == 3 and kind in edit.kind] == []


def test_a_few_patches_cover_both_kinds_and_every_file():
    def source(sign):
        return "".join(f"def f{n}(a):\n    return a {sign} {n}\n" for n in range(20)).encode()

    files = [FixedFile(path, source("<"), source(">=")) for path in ("a.py", "b.py")]
    first = wrong_patches(files)[:8]
    assert {(each.kind, each.path) for each in first} == {(k, f.path) for k in ("partial_fix", "mutant") for f in files}
    assert max(each.line for each in first) > 20


def test_only_the_product_counts_and_a_moved_file_counts_by_its_edits(repo, tmp_path):
    long = "".join(f"x{n} = {n}\n" for n in range(20))
    repo.commit("Open", lab.PROJECT | {"pkg/old.py": long, "pyproject.toml": "[project]\nversion = '1'\n"})
    beside = dict.fromkeys(["README.md", "shop.pyi", "examples/a.py", "Makefile", "uv.lock"], "a = 1\n")
    moved = {"pkg/old.py": None, "pkg/new.py": long.replace("= 7", "= 8"), "pkg/rates.json": "[1]\n"}
    repo.commit("Fix", lab.FIX | beside | moved | {"pyproject.toml": "[project]\nversion = '2'\n"})
    with store_of(repo, tmp_path) as store:
        states = States(store, candidate_from(store, store.mirror.commit("HEAD")))
        files = fixed_files(states, store.apply(states.start, states.candidate.gold_patch))
    assert {file.path: file.lines for file in files} == {"pkg/new.py": [8], "pkg/rates.json": [1], "shop.py": [2]}


PIECES = [
    b"a = 1",
    b"if a:",
    b"  b()",
    b"{",
    b"}",
    b"export",
    b"\n",
    b"\n",
    b"\r\n",
    b"\r",
    b"\xff",
    b"'",
    b"#",
    b"use",
]
SOURCES = st.lists(st.sampled_from(PIECES), max_size=14).map(b"".join)


@given(SOURCES, SOURCES, st.sampled_from(["a.py", "a.js", "a.ts", "a.go", "a.rs", "A.java", "a/b.txt"]))
def test_any_two_files_give_hunks_that_lead_from_one_to_the_other(old, new, path):
    lines = lines_in(new)
    for hunk in reversed(hunks_between(lines_in(old), lines)):
        lines[hunk.new.start : hunk.new.stop] = lines_in(old)[hunk.old.start : hunk.old.stop]
    assert b"".join(lines) == old
    assert all(each.content() != new for each in wrong_patches([FixedFile(path, old, new)]))
