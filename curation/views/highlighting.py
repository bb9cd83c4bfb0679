"""Source code as escaped, coloured HTML."""

from collections.abc import Sequence
from functools import cache, lru_cache
from html import escape
from pathlib import PurePosixPath

from pygments.lexer import Lexer
from pygments.lexers import get_lexer_for_filename
from pygments.lexers.special import TextLexer
from pygments.token import Token, _TokenType
from pygments.util import ClassNotFound

LONGEST_LINE = 1000

# Names and suffixes that Pygments does not know, or takes for another language's.
_LIKE = {".mts": "a.ts", ".cts": "a.ts", ".snap": "a.js", "go.mod": "a.go", "go.work": "a.go", "Cargo.lock": "a.toml"}

# The first match wins. The classes are in static/code.css.
_CLASSES = (
    (Token.Comment, "comment"),
    (Token.String, "string"),
    (Token.Number, "constant"),
    (Token.Keyword.Constant, "constant"),
    (Token.Name.Builtin, "constant"),
    (Token.Keyword, "keyword"),
    (Token.Operator.Word, "keyword"),
    (Token.Name.Function, "name"),
    (Token.Name.Class, "name"),
    (Token.Name.Decorator, "name"),
    (Token.Name.Tag, "name"),
)


def highlight(lines: Sequence[str], path: str) -> list[str]:
    """One piece of escaped HTML a line."""
    lexer = _lexer(PurePosixPath(path).name)
    opening = '"""' if lexer.name == "Python" and _starts_inside_docstring(lines) else ""
    shortened = [line if len(line) <= LONGEST_LINE else f"{line[:LONGEST_LINE]} …" for line in lines]
    html = [""]
    for _, token, text in lexer.get_tokens_unprocessed("\n".join([opening, *shortened, ""])):
        name = _class_of(token)
        for index, piece in enumerate(text.split("\n")):
            if index:
                html.append("")
            html[-1] += f'<span class="{name}">{escape(piece)}</span>' if name and piece else escape(piece)
    # Lexers that hand over to another do not all give back every line.
    return html[1:-1] if len(html) == len(lines) + 2 else [escape(line) for line in shortened]


@cache
def _class_of(token: _TokenType) -> str | None:
    return next((name for family, name in _CLASSES if family in token.split()), None)


def _starts_inside_docstring(lines: Sequence[str]) -> bool:
    """A hunk that begins in a docstring would otherwise show its code as a string, and its prose as code."""
    previous = ":"
    for line in map(str.strip, lines):
        if '"""' in line:
            return line == '"""' and not previous.endswith((":", "(", ","))
        previous = line or previous
    return False


@lru_cache(maxsize=256)
def _lexer(file_name: str) -> Lexer:
    try:
        return get_lexer_for_filename(_LIKE.get(file_name) or _LIKE.get(PurePosixPath(file_name).suffix) or file_name)
    except ClassNotFound:
        return TextLexer()
