from harness.languages.python import syntax
from harness.languages.syntax import Import, Syntax, innermost, syntax_for

SOURCE = b"""\
import os
LIMIT: int = 3

@decorated(
    1)
class Outer(Base):
    size = 1

    @property
    async def method(self):
        def local():
            pass
        return helper(key=os.path.join(LIMIT)).strip().real

    class Inner:
        def deep(self): ...

try:
    a, b = 1, 2
except ImportError:
    def fallback(): ...
"""


def spans(definitions):
    return [(each.qualified_name, each.start_line, each.end_line) for each in definitions]


def test_the_registry_goes_by_suffix_and_its_module_has_every_member():
    assert syntax_for("a/b.py") is syntax
    assert syntax_for("a/b.txt") is None
    assert all(hasattr(syntax, name) for name in vars(Syntax) if not name.startswith("_"))


def test_definitions_are_qualified_and_include_decorators():
    assert spans(syntax.definitions(SOURCE)) == [
        ("Outer", 4, 16),
        ("Outer.method", 9, 13),
        ("Outer.Inner", 15, 16),
        ("Outer.Inner.deep", 16, 16),
        ("fallback", 21, 21),
    ]
    assert innermost(syntax.definitions(SOURCE), 12).name == "method"


def test_variables_are_those_at_the_top_of_the_file():
    assert spans(syntax.variables(SOURCE)) == [("LIMIT", 2, 2), ("a", 19, 19), ("b", 19, 19)]


def test_crlf_other_encodings_and_broken_code_keep_their_lines():
    source = b"# caf\xe9\r\ndef good():\r\n    print 'old'\r\n\r\nx = = (\r\n"
    assert spans(syntax.definitions(source)) == [("good", 2, 3)]


def test_references_are_whole_chains_without_keywords():
    assert [each.parts for each in syntax.references(SOURCE, 13, 13)] == [
        ("helper",),
        ("os", "path", "join"),
        ("LIMIT",),
        ("", "strip"),
        ("", "real"),
    ]


def test_imports_resolve_to_files_of_the_tree():
    tree = dict.fromkeys(["src/p/__init__.py", "src/p/a.py", "src/p/json.py", "src/p/sub/b.py"], b"")
    source = b"import json, p.a as x\nfrom ..a import f as g\nfrom ..a import *\nfrom ..... import far\n"
    assert syntax.imports(source, "src/p/sub/b.py", tree) == [
        Import("x", "src/p/a.py"),
        Import("g", "src/p/a.py", "f"),
        Import("*", "src/p/a.py"),
    ]
    assert syntax.imports(b"import p.a\nfrom p import a\n", "tests/test_a.py", tree) == [
        Import("p.a", "src/p/a.py"),
        Import("p", "src/p/__init__.py"),
        Import("a", "src/p/a.py"),
        Import("a", "src/p/__init__.py", "a"),
    ]


def test_tests_see_the_conftests_above_them():
    tree = dict.fromkeys(["conftest.py", "tests/conftest.py", "other/conftest.py"], b"")
    found = syntax.implicit_imports("tests/test_a.py", tree)
    assert [each.path for each in found] == ["tests/conftest.py", "conftest.py"]


def test_a_single_line_can_declare_a_name():
    assert syntax.declared_name("    async def go(self):") == ("go", "function")
    assert syntax.declared_name("class A(B):") == ("A", "class")
    assert syntax.declared_name("define(x)") is None


def test_a_file_that_only_uses_a_name_cannot_provide_it():
    providers = [b"def f(): ...", b"class f: ...", b"f = 1", b"from m import (e, f)", b"from m import *"]
    assert all(syntax.may_provide(source, "f") for source in providers)
    assert not syntax.may_provide(b"x = m.f, f(1)\ndef ff(): ...", "f")
