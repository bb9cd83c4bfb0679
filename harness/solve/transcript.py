"""The readable record of an agent's run."""

import os
import re
from collections.abc import Mapping

_LONGEST_PART = 8 << 20
_ESCAPES = re.compile(rb"\x1b\[[0-9;?]*[A-Za-z]|\0")
_SECRET_NAME = re.compile(r"(?i)(KEY|TOKEN|SECRET|PASSWORD)$")


def transcript(parts: Mapping[str, bytes], variables: Mapping[str, str]) -> bytes:
    """UTF-8, under the parts' headings, and without the values of those variables whose names say they are secret."""
    kept = {name: _brief(without_secrets(part, variables)) for name, part in parts.items() if part.strip()}
    text = b"".join(b"===== %s\n%s\n\n" % (name.encode(), part) for name, part in kept.items())
    return text.decode(errors="replace").encode()


def without_secrets(text: bytes, variables: Mapping[str, str]) -> bytes:
    for name, value in variables.items():
        if _SECRET_NAME.search(name) and len(value) >= 8:
            text = text.replace(os.fsencode(value), b"[key]")
    return text


def _brief(part: bytes) -> bytes:
    part = _ESCAPES.sub(b"", part).rstrip()
    if len(part) <= _LONGEST_PART:
        return part
    half = _LONGEST_PART // 2
    return b"%s\n[%d bytes are left out]\n%s" % (part[:half], len(part) - 2 * half, part[-half:])
