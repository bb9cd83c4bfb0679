import re

import pytest

from harness.context import MAX_LINES, MIN_LINES, context_window
from tests.repos import Repo

GAP = re.compile(r"\[\.\.\. lines (\d+)-(\d+) omitted \.\.\.\]")
TEST = b"from pkg import entry\n\ndef test_it(sample):\n    assert entry(sample).area() == 'hidden'\n"


def functions(prefix, count, indent=""):
    body = "".join(f"{indent}    step_{step} = {step}\n" for step in range(7))
    return "".join(
        f"{indent}def {prefix}_{number}(x):\n{body}{indent}    return '{prefix} {number}'\n\n"
        for number in range(count)
    ).encode()


class CountingTree(dict):
    reads = 0

    def __getitem__(self, path):
        self.reads += 1
        return super().__getitem__(path)


@pytest.fixture
def window_for(tmp_path):
    repo = Repo(tmp_path)

    def build(start, fix, tests=None):
        patch = repo.patch(repo.commit("start", start), fix)
        tests = tests or CountingTree(start | {"tests/test_it.py": TEST})
        buggy = [path for path in fix if path in start]
        window = context_window(start, tests, patch, buggy, ["tests/test_it.py::test_it[a::b]"])
        return None if window is None else {file.path: file.content for file in window}

    return build


def size(window):
    return sum(len(content.splitlines()) for content in window.values())


def restored(content, source):
    lines = source.decode().splitlines(keepends=True)
    return re.sub(GAP.pattern + "\n", lambda gap: "".join(lines[int(gap[1]) - 1 : int(gap[2])]), content)


def test_a_small_repository_is_shown_whole_in_path_order_without_its_tests(window_for):
    start = {"pkg/z.py": b"x = 1\r\n", "pkg/a.py": b"y = 2", "tests/test_it.py": b"def test_it(): ...\n"}
    window = window_for(start, {"pkg/z.py": b"x = 2\r\n"})
    assert list(window.items()) == [("pkg/a.py", "y = 2"), ("pkg/z.py", "x = 1\r\n")]


def test_it_follows_definitions_from_the_tests_and_finds_callers(window_for):
    shapes = b"class Shape:\n" + functions("other", 200, "    ") + b"    def area(self):\n        return 0\n"
    start = {
        "pkg/__init__.py": b"from .api import *\n",
        "pkg/api.py": functions("unused", 200) + b"def entry(x):\n    return Shape()\nfrom .shapes import Shape\n",
        "pkg/shapes.py": shapes,
        "pkg/core.py": functions("core", 60),
        "pkg/far/user.py": b"from pkg import core as c\n" + functions("idle", 200) + b"def use():\n c.core_3(1)\n",
        "pkg/unrelated.py": b"def core_3(): ...\ndef namesake(): core_3()\n",
        "tests/conftest.py": b"def sample(): ...\n",
    }
    window = window_for(start, {"pkg/core.py": start["pkg/core.py"].replace(b"'core 3'", b"'fixed'")})
    assert list(window) == [
        "pkg/api.py",
        "pkg/core.py",
        "pkg/far/user.py",
        "pkg/shapes.py",
        "tests/conftest.py",
    ]
    assert window["pkg/core.py"] == start["pkg/core.py"].decode()
    assert window["pkg/shapes.py"] == (
        "class Shape:\n[... lines 2-2001 omitted ...]\n    def area(self):\n        return 0\n"
    )
    assert "def entry" in window["pkg/api.py"]
    assert "def use" in window["pkg/far/user.py"]
    assert "unused_" not in window["pkg/api.py"]


def test_a_long_file_is_cut_between_definitions_and_the_gaps_say_what_is_missing(window_for):
    source = functions("f", 500)
    fixed = source.replace(b"'f 77'", b"'a'").replace(b"'f 401'", b"'b'") + b"def new(): ...\n"
    window = window_for({"big.py": source}, {"big.py": fixed})
    content = window["big.py"]
    assert MIN_LINES <= size(window) <= MAX_LINES
    assert all(f"'f {number}'" in content for number in (77, 401, 499))
    assert content.count("def f_") == content.count("return ")
    assert restored(content, source) == source.decode()


def test_the_cut_does_not_tell_where_the_bug_is(window_for):
    source = functions("f", 500)
    offsets, ranks = set(), set()
    for number in range(101, 480, 31):
        content = window_for({"big.py": source}, {"big.py": source.replace(b"'f %d'" % number, b"0")})["big.py"]
        stretches = [part for part in re.split(r"\[\.\.\. .*\n", content) if part]
        [holder] = [part for part in stretches if f"'f {number}'" in part]
        assert len(stretches) >= 5
        assert len(holder.splitlines()) >= min(len(part.splitlines()) for part in stretches[1:]) >= 100
        offsets.add(holder.partition(f"'f {number}'")[0].count("def ") % 10)
        ranks.add(stretches.index(holder))
    assert len(offsets) == 10
    assert len(ranks) > 3


def test_a_fix_that_changes_too_much_does_not_fit(window_for):
    source = functions("f", 200)
    assert window_for({"big.py": source}, {"big.py": source.replace(b"return", b"yield")}) is None


def test_scattered_changes_fit_by_showing_single_definitions(window_for):
    source = functions("f", 900)
    fixed = re.sub(rb"'f \d*0'", b"0", source)
    window = window_for({"big.py": source}, {"big.py": fixed})
    assert size(window) <= MAX_LINES
    assert all(f"'f {number}'" in window["big.py"] for number in range(0, 900, 10))


def test_other_text_is_cut_into_blocks_and_binary_files_are_left_out(window_for):
    table = b"".join(b"row %d caf\xe9\n" % number for number in range(5000))
    start = {"table.csv": table, "logo.png": b"\0\1"}
    window = window_for(start, {"table.csv": table.replace(b"row 3000 ", b""), "logo.png": b"\0\2"})
    assert list(window) == ["table.csv"]
    assert "row 3000 caf" in window["table.csv"]
    assert MIN_LINES <= size(window) <= MAX_LINES


def test_a_fix_of_new_files_only_gets_its_neighbours_up_to_the_minimum(window_for):
    start = {
        "other/a.py": functions("a", 30),
        "pkg/b.py": functions("b", 30),
        "pkg/c.py": functions("c", 300),
    }
    window = window_for(start, {"pkg/new.py": b"x = 1\n"})
    assert list(window) == ["pkg/b.py", "pkg/c.py"]
    assert MIN_LINES <= size(window) <= MAX_LINES


def test_few_files_of_a_large_repository_are_read(window_for):
    start = {f"pkg/m{number}.py": functions(f"m{number}", 3) for number in range(1000)}
    start["pkg/__init__.py"] = b"".join(b"from .m%d import *\n" % number for number in range(1000))
    tests = CountingTree(start | {"tests/test_it.py": TEST})
    assert size(window_for(start, {"pkg/m500.py": b""}, tests)) >= MIN_LINES
    assert tests.reads < 300


def test_a_long_file_whose_patch_names_no_lines_does_not_fit():
    patch = b"diff --git a/a.py b/a.py\nindex 1..2 100644\nGIT binary patch\nliteral 1\nIcmZPo000310RR91\n\n"
    short, long = ({"a.py": b"x = '\xe9'\n" * lines} for lines in (MAX_LINES, MAX_LINES + 1))
    assert [file.path for file in context_window(short, short, patch, ["a.py"], [])] == ["a.py"]
    assert context_window(long, long, patch, ["a.py"], []) is None
