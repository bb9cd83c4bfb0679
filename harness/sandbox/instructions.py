"""The Dockerfile instructions that all of our images are made of. None needs BuildKit or a build context."""

import json

BASE_IMAGE = "mambaorg/micromamba:2.3.2-debian12-slim"
HEADER = (f"FROM {BASE_IMAGE}", "USER root", 'SHELL ["/bin/bash", "-c"]', "ENTRYPOINT []", "ENV LANG=C.UTF-8 TZ=UTC")
_PIECE = 2000
"""Characters of a command on one line. The parser refuses lines of 64 KiB, and escapes can make one twelve."""


def run(command: str) -> str:
    """An instruction that gives bash exactly this command, whatever it holds."""
    simple = command.isascii() and command.isprintable() and command == command.strip() and len(command) <= _PIECE
    if simple and command[:1] not in "[-#" and "<<" not in command and not command.endswith("\\"):
        return f"RUN {command}"
    pieces = (line[at : at + _PIECE] for line in command.splitlines(True) for at in range(0, len(line), _PIECE))
    return 'RUN ["/bin/bash", "-c", "' + "\\\n".join(map(_escaped, pieces)) + '"]'


def _escaped(piece: str) -> str:
    """The parser drops lines that are blank or look like comments, and a last backslash would undo ours."""
    text = json.dumps(piece)[1:-1].replace("\\\\", "\\u005c")
    return f"\\u{ord(text[0]):04x}{text[1:]}" if text.lstrip()[:1] in ("", "#") else text


def text_of(instructions: list[str]) -> str:
    return "".join(f"{instruction}\n" for instruction in instructions)
