"""Text as editors save it, and as programs print it."""

import codecs
import re

_COLOUR = re.compile(r"\x1b\[[0-9;]*m")


def decoded(content: bytes, errors: str = "strict") -> str:
    """UTF-8, or the UTF-16 that PowerShell and Notepad write. Raises UnicodeError."""
    is_wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return content.decode("utf-16" if is_wide else "utf-8-sig", errors)


def without_colours(text: str) -> str:
    return _COLOUR.sub("", text)
