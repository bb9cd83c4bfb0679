import ast

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.features.cutting import without
from harness.features.units import Module


def cut(source, *names):
    module = Module("m.py", source if isinstance(source, bytes) else source.encode())
    left = without(module, {module.units[name] for name in names})
    return left if isinstance(source, bytes) else left.decode()


@pytest.mark.parametrize(
    ("source", "names", "left"),
    [
        ("a = 1\n\n# F.\n@x\ndef f():\n    y\n    # Done.\n\n\n# B.\nb = 2\n", "f", "a = 1\n\n\n# B.\nb = 2\n"),
        ("a = 1\n# About a.\n\n# --- Section\n\ndef f(): pass\n\n# The end of f.\n", "f", "a = 1\n# About a.\n"),
        ("# Licence\n\n# About f.\ndef f(): pass\n\n\nb = 2\n", "f", "# Licence\n\n\nb = 2\n"),
        ('a = 1\n"""About a."""\nb = 2\n', "a", "b = 2\n"),
        ("class C:\n    def f(s): pass\n\n    def g(s): pass\n", "C.f", "class C:\n    def g(s): pass\n"),
        ("@overload\ndef f(a): ...\ndef f(a): pass\nb = 2\n", "f", "b = 2\n"),
        ("from x import a, b as c, d  # Why.\n", "a d", "from x import b as c  # Why.\n"),
        ("from x import (\n    a,  # One.\n    b,\n)\n", "a", "from x import (\n    b,\n)\n"),
        ("from x import a, \\\n    b\n", "b", "from x import a\n"),
        ("# Imports\nimport a\nimport b\n", "a", "# Imports\nimport b\n"),
        ('__all__ = ("é", "f")\ndef f(): pass\n', "f", '__all__ = ("é",)\n'),
        ('__all__ = ["f"]\n__all__ += ["b"]\ndef f(): pass\n', "f", '__all__ = []\n__all__ += ["b"]\n'),
        ("try:\n    import a\nexcept ImportError:\n    raise SystemExit\nb = 2\n", "a", "b = 2\n"),
        ("if t:\n    import a\nelse:\n    import b\n", "a", "if t:\n    pass\nelse:\n    import b\n"),
        ("# About f.\ndef f(): pass\nb = 2\n", "f", "b = 2\n"),
        ("#!/bin/python\n# coding: utf-8\n# Mixes.\ndef f(): pass\n", "f", "#!/bin/python\n# coding: utf-8\n"),
        ("# Copyright A\n# Use freely.\n# About f.\ndef f(): pass\n", "f", "# Copyright A\n# Use freely.\n"),
        ("from x import (\n    g,  # the g\n    h  # the h\n)\n", "h", "from x import (\n    g,  # the g\n)\n"),
        ("from x import (g,\n    h)  # Mixes.\n", "h", "from x import (g)\n"),
        ("from x import g, h  # the h\n", "h", "from x import g\n"),
        ("from x import (a, g,\n    # Mixes.\n    h,\n    i)\n", "a h", "from x import (g,\n    i)\n"),
        ('__all__=["f"]; y=1\ndef f(): pass\n', "f", "__all__=[]; y=1\n"),
        ('a = 1\n"Text."; y = 1\n', "a", '"Text."; y = 1\n'),
        ("b = 2\n@(\n d\n)\ndef f(): pass\n", "f", "b = 2\n"),
        ("if t:\n    b = 2\nelif u:\n    def f(): pass\n", "f", "if t:\n    b = 2\n"),
        ("if t:\n    b = 2\nelse:\n    # F.\n    def f(): pass\nc = 3\n", "f", "if t:\n    b = 2\nc = 3\n"),
        ("if t:\n a = 1\nelif u:\n f = 1\nelse:\n b = 2\n", "f", "if t:\n a = 1\nelif u:\n pass\nelse:\n b = 2\n"),
        ("def f(): pass\nb = 2\nf.cache = {}\nf.cache['a'] = 1\n", "f", "b = 2\n"),
        (b"\xef\xbb\xbfdef f():\r\n\tpass\r\n\r\nb = 2\r\n", "f", b"\xef\xbb\xbfb = 2\r\n"),
        (b"# coding: latin-1\nb = '\xe9'\n\x0c\ndef f(): pass", "f", b"# coding: latin-1\nb = '\xe9'\n"),
    ],
)
def test_a_cut_leaves_no_gap_comment_or_name(source, names, left):
    assert cut(source, *names.split()) == left


_FORMS = [
    "def {0}():\n    '''a\n\n    # b'''\n",
    "# About {0}.\n@d\nclass {0}:\n    x = 1\n",
    "{0} = [\n    1,\n]\n",
    "from x import {0}\n",
    "if t:\n    import {0}\n",
]


@given(
    st.lists(st.tuples(st.sampled_from(_FORMS), st.integers(0, 2), st.booleans()), min_size=1, max_size=8),
    st.sampled_from(["\n", "\r\n"]),
)
def test_what_stays_means_the_same_and_does_not_name_what_went(parts, ending):
    def written(chosen):
        return "'''Doc.'''\n" + "".join("\n" * gap + form.format(f"name{at}") for at, (form, gap, _) in chosen)

    gone = [f"name{at}" for at, part in enumerate(parts) if part[2]]
    left = cut(written(enumerate(parts)).replace("\n", ending), *gone)
    expected = written((at, part) for at, part in enumerate(parts) if not part[2])
    assert ast.dump(ast.parse(left)) == ast.dump(ast.parse(expected))
    assert not any(name in left for name in gone)
    assert ending * 4 not in left
    assert not left.endswith(ending * 2)
