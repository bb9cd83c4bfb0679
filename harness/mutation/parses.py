"""Whether text from elsewhere, once put into a file, leaves it well formed."""

import ast
import warnings

from harness.languages.parsing import parse
from harness.mutation.grammars import grammar_of


def still_parses(path: str, original: bytes, edited: bytes) -> bool:
    """A parser that cannot read the original has no say."""
    if not (grammar := grammar_of(path)):
        return False
    if parse(grammar.name, edited).has_error and not parse(grammar.name, original).has_error:
        return False
    # tree-sitter lets wrong indentation and Python 2 pass.
    return grammar.name != "python" or _is_python(edited) or not _is_python(original)


def _is_python(source: bytes) -> bool:
    try:
        with warnings.catch_warnings(action="ignore"):
            ast.parse(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
    return True
