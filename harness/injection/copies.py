"""Code that another tracked file also holds, where a solver could read the answer."""

import posixpath
import re
from functools import cached_property

from harness.git.tree import Tree
from harness.languages.conventions import looks_generated
from harness.mutation.edits import Edit
from harness.mutation.grammars import grammar_of

_MAY_HOLD_CODE = (".map", ".md", ".rst", ".txt", ".html", ".ipynb", ".orig", ".bak", ".old", ".patch", ".tmpl", ".in")
_BUILT = re.compile(r"(^|/)(dist|build|out|umd|esm|cjs|bundles?)/|\.(min|bundle)\.\w+$|\.map$")
# What formatters, compilers and source maps change.
_LAYOUT = re.compile(rb"\\[nrt]|[\s\\;,'\"]")
_TELLING = 80
"""So many characters in a row are a copy. Fewer may be an idiom."""
_TELLING_IF_BUILT = 16


class Copies:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree

    @cached_property
    def _texts(self) -> list[tuple[str, bytes, bool]]:
        """Each file's path, its text without layout, and whether a tool made it."""
        paths = (path for path in self._tree if grammar_of(path) or path.endswith(_MAY_HOLD_CODE))
        contents = ((path, self._tree[path]) for path in paths if not path.endswith((".d.ts", ".d.mts", ".d.cts")))
        return [(path, _squeezed(text), _is_built(path, text, self._tree)) for path, text in contents]

    def give_away(self, edit: Edit) -> bool:
        source = self._tree[edit.path]
        start, end = source.rfind(b"\n", 0, edit.start) + 1, source.find(b"\n", max(edit.start, edit.end - 1))
        end = len(source) if end < 0 else end
        lines = _squeezed(source[start:end])
        lacking = max(0, _TELLING - len(lines))
        above, below = _squeezed(source[max(0, start - 2000) : start]), _squeezed(source[end : end + 2000])
        # A copy of one function has other neighbours, so either side may be all that it shares.
        passages = [above[max(0, len(above) - lacking) :] + lines, lines + below[:lacking]]
        passages.append(above[max(0, len(above) - lacking // 2) :] + lines + below[: lacking // 2])
        passages = [passage for passage in passages if len(passage) >= max(map(len, passages)) - 1]
        for path, text, built in self._texts:
            if path == edit.path:
                continue
            if any(passage in text for passage in passages):
                return True
            if built and len(lines) >= _TELLING_IF_BUILT and lines in text:
                return True
            if built and _stem(path) == _stem(edit.path) and _is_script(path) and _is_script(edit.path):
                return True  # Compiled or minified beyond recognition, but not beyond reading.
        return False


def _squeezed(text: bytes) -> bytes:
    return _LAYOUT.sub(b"", text)


def _stem(path: str) -> str:
    return posixpath.basename(path).partition(".")[0]


def _is_script(path: str) -> bool:
    return bool(re.search(r"\.([cm]?[jt]sx?|map)$", path))


def _is_built(path: str, text: bytes, tree: Tree) -> bool:
    stem = path.removesuffix(".js")
    from_typescript = stem != path and any(f"{each}.ts" in tree for each in (stem, stem.replace("lib/", "src/", 1)))
    return from_typescript or bool(_BUILT.search(path)) or looks_generated(text)
