"""Canaries for a command whose framework is unknown: a word that is printed unless the tests end early."""

import re
from collections.abc import Iterator

from harness.grade.canaries.base import Canary, Host, at_the_end

# The first speaks when the interpreter is taken down, which `os._exit` prevents, also from an `atexit` handler.
# `sys.exit` does not, and so shows only in a script that otherwise reaches its last line.
_PYTHON = (
    '__import__("sys").{name} = type("Last", (), dict('
    '__del__=lambda self, write=__import__("os").write: write(2, b"{name}\\n")))()\n',
    '__import__("os").write(2, b"{name}\\n")\n',
)
_JAVASCRIPT = (
    "// @ts-ignore\n;process.stderr.write('{name}\\n');\n",
    "// @ts-ignore\n;process.once('beforeExit', function () {{ process.stderr.write('{name}\\n'); }});\n",
)
_TEMPLATES = {"python": _PYTHON, "javascript": _JAVASCRIPT}
_MAIN = re.compile(rb"(?m)^if __name__ ==")


def canaries(host: Host, names: Iterator[str]) -> list[Canary]:
    named = zip(_TEMPLATES.get(host.component.language, ()), names, strict=False)
    return [Canary(name, True, template.format(name=name), is_printed=True) for template, name in named]


def insert(host: Host, source: bytes, code: bytes) -> bytes:
    """Python's first one goes above the script's own work, which may never return."""
    if host.component.language == "python" and (main := _MAIN.search(source)):
        first, code = code.splitlines(keepends=True)
        source = source[: main.start()] + first + source[main.start() :]
    return at_the_end(host, source, code)
