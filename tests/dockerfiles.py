"""Reads a Dockerfile by the rules of Docker's own parser, and refuses what the classic builder would."""

import json
import re

_KNOWN = {"FROM", "USER", "SHELL", "ENTRYPOINT", "ENV", "WORKDIR", "COPY", "RUN", "CMD"}


def parse(text: str) -> list[tuple[str, str]]:
    """Each instruction's word and the rest; of a RUN, the command as bash gets it."""
    instructions: list[tuple[str, str]] = []
    pending = ""
    for line in text.split("\n"):
        assert len(line.encode()) < 65535, "the parser's limit on a line"
        if not line.strip() or line.lstrip().startswith("#"):
            continue
        if continued := re.search(r"(?<!\\)\\[ \t]*$", line):
            pending += line[: continued.start()]
            continue
        word, _, rest = (pending + line).strip().partition(" ")
        pending = ""
        assert word in _KNOWN, word
        assert (word == "FROM") == (not instructions)
        assert not rest.startswith("--"), "flags need BuildKit"
        if word in ("SHELL", "ENTRYPOINT", "CMD") or rest.startswith("["):
            words = json.loads(rest)
            if word == "RUN":
                assert words[:-1] == ["/bin/bash", "-c"]
                rest = words[-1]
        else:
            assert "<<" not in rest, "heredocs need BuildKit"
        instructions.append((word, rest))
    assert not pending
    return instructions
