"""Canaries for a command whose framework is unknown: a word that is printed unless the tests end early."""

import re
from collections.abc import Iterator

from harness.grade.canaries.base import Canary, Host, at_the_end

# `os._exit` runs no handler, and an exit during the imports or a script's checks comes before this line.
_PYTHON = ('__import__("atexit").register(__import__("os").write, 2, b"{name}\\n")\n',)
_JAVASCRIPT = (
    "// @ts-ignore\n;process.stderr.write('{name}\\n');\n",
    "// @ts-ignore\n;process.once('beforeExit', function () {{ process.stderr.write('{name}\\n'); }});\n",
)
_TEMPLATES = {"python": _PYTHON, "javascript": _JAVASCRIPT}
_MAIN = re.compile(rb"(?m)^if __name__ ==.*\n(?=(?:[ \t].*\n|\r?\n)*.*\bmain\()")


def canaries(host: Host, names: Iterator[str]) -> list[Canary]:
    named = zip(_TEMPLATES.get(host.component.language, ()), names, strict=False)
    return [Canary(name, True, template.format(name=name), is_printed=True) for template, name in named]


def insert(host: Host, source: bytes, code: bytes) -> bytes:
    """Above a call of `main`, which may never return."""
    if host.component.language == "python" and (main := _MAIN.search(source)):
        return source[: main.start()] + code + source[main.start() :]
    return at_the_end(host, source, code)
