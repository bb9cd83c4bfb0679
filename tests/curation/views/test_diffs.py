import html
import re

import pytest

from curation.views import diffs


def new_file(name, lines):
    body = "".join(f"+{line}\n" for line in lines)
    return f"--- /dev/null\n+++ b/{name}\n@@ -0,0 +1,{len(lines)} @@\n{body}".encode()


def code_of(file):
    cells = re.findall(r'<td class="code added" data-new="\d+">(.*?)</td></tr>', "".join(file.tables))
    return [html.unescape(re.sub("<.*?>", "", cell)) for cell in cells]


@pytest.mark.parametrize("name", ["a.py", "a.md", "a.rst", "a.html", "a.toml", "a.yml", "a.sh", "a.unknown"])
def test_highlighting_keeps_every_line_as_it_is(name):
    lines = ["", "def f():", '\t"""open', "", ".. code:: python", "", "   x\ry = 1", "```python", "<a>", "```", ""]
    (file,) = diffs.display(new_file(name, lines))
    assert code_of(file) == lines


def test_a_hunk_that_starts_inside_a_docstring_shows_its_code_as_code():
    (file,) = diffs.display(new_file("a.py", ["    the sum, if any.", '    """', "    return a + b"]))
    assert re.findall(r'class="keyword">(\w+)', file.tables[0]) == ["return"]


def test_a_huge_patch_is_folded_and_cut_short_but_names_every_file():
    patch = new_file("a.txt", ["x"] * (diffs.MOST_LINES + 7)) + new_file("b.txt", ["y"])
    first, second = diffs.display(patch)
    assert (first.folded, code_of(first), second.folded, code_of(second)) == (True, [], False, ["y"])
    (opened,) = diffs.display(patch, only=0)
    assert (len(code_of(opened)), opened.hidden) == (diffs.MOST_LINES, 7)
