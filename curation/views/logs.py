"""Logs as a page can show them."""

import re

HEAD_BYTES = 50_000
TAIL_BYTES = 200_000

_ESCAPES = re.compile(
    r"\x1b\[[0-?]*[ -/]*[@-~]"  # colours and cursor movement
    r"|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)"  # titles and links
    r"|\x1b\(B|[\x00-\x08\x0b\x0c\x0e-\x1f\x7f]"
)


def plain(text: str) -> str:
    return _ESCAPES.sub("", text)


def readable(log: bytes) -> str:
    """Without terminal codes, and without its middle if it is long: errors are mostly at the end."""
    if (left_out := len(log) - HEAD_BYTES - TAIL_BYTES) > 0:
        gap = f"\n\n[{left_out:,} bytes are left out here. The download has the whole log.]\n\n"
        log = log[:HEAD_BYTES] + gap.encode() + log[-TAIL_BYTES:]
    return plain(log.decode(errors="replace"))
