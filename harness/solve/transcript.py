"""The readable record of an agent's run."""

import os
import re
import stat
from collections.abc import Mapping
from pathlib import Path

_LONGEST_PART = 8 << 20
_ESCAPES = re.compile(rb"\x1b\[[0-9;?]*[A-Za-z]|\0")
_SECRET_NAME = re.compile(r"(?i)(KEY|TOKEN|SECRET|PASSWORD)$")


def transcript(parts: Mapping[str, bytes], variables: Mapping[str, str]) -> bytes:
    """UTF-8, under the parts' headings, and without the values of those variables whose names say they are secret."""
    text = b"".join(b"===== %s\n%s\n\n" % (name.encode(), _brief(part)) for name, part in parts.items() if part.strip())
    for name, value in variables.items():
        if _SECRET_NAME.search(name) and len(value) >= 8:
            text = text.replace(os.fsencode(value), b"[key]")
    return text.decode(errors="replace").encode()


def left_in(path: Path) -> bytes:
    """The agent could have put a link or a pipe in the file's place."""
    try:
        with open(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
            return file.read(8 * _LONGEST_PART) if stat.S_ISREG(os.fstat(file.fileno()).st_mode) else b""
    except OSError:
        return b""


def _brief(part: bytes) -> bytes:
    part = _ESCAPES.sub(b"", part).rstrip()
    if len(part) <= _LONGEST_PART:
        return part
    half = _LONGEST_PART // 2
    return b"%s\n[%d bytes are left out]\n%s" % (part[:half], len(part) - 2 * half, part[-half:])
