"""Harbor: a folder for each task, whose test script writes a reward."""

import ipaddress
import re
from pathlib import Path
from typing import Any

import tomli_w

from harness.errors import PatchmillError
from harness.formats.exported import Exported, WriterOptions
from harness.formats.harnesses.packed import ABOUT_IMAGES, pack, write_files
from harness.stages.portable.grading import TESTBED

_HOST = re.compile(r"(\*\.)?([a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?\.)*[a-z]([a-z0-9-]{0,61}[a-z0-9])?")
_HOUR = 3600.0
# Harbor prefers reward.json, which the tests could have written.
_TEST = """#!/bin/bash
reward() {{
  rm -rf /logs/verifier/reward.txt /logs/verifier/reward.json
  mkdir -p /logs/verifier && echo "$1" > /logs/verifier/reward.txt
}}
reward 0
trap 'reward 0' EXIT
{core}printf '%s\\n' "$results"
trap - EXIT
reward $((verdict == 0))
"""
_SOLVE = f"""#!/bin/bash
git -C {TESTBED} apply --whitespace=nowarn < "$(dirname -- "$0")/gold.patch"
"""
_README = f"""# Tasks for Harbor

Written by patchmill. Harbor builds each task's image by itself, from `tasks/ID/environment`. From this folder:

```sh
harbor run --path tasks --agent oracle
harbor run --path tasks --agent AGENT --model MODEL
```

The first applies each task's own fix, and should earn a reward of 1. To build one image yourself, run
`docker build tasks/ID/environment`.

The verifier has no network. The agent may reach the hosts in `task.toml`, and its model's host if Harbor can tell it.
An agent that installs itself in the container needs `--allow-environment-host` for its downloads.
{ABOUT_IMAGES}"""


class HarborWriter:
    """Raises PatchmillError for a model's host that Harbor would refuse."""

    def __init__(self, folder: Path, options: WriterOptions) -> None:
        self._folder, self._options = folder, options
        self._hosts = sorted(set(map(_checked_host, options.model_hosts)))

    def add(self, task: Exported) -> None:
        packed = pack(task, self._options)
        if not (statement := packed.row["problem_statement"]).strip():
            raise PatchmillError("It has no statement to give as the instruction. Write one on its page.")
        files = {
            **{f"environment/{name}": content for name, content in packed.image.items()},
            # Harbor drops leading comments that mention a canary, but looks no further than a blank line.
            "instruction.md": "\n" * ("canary" in statement.partition("\n")[0].lower()) + statement,
            "task.toml": tomli_w.dumps(self._settings(packed.row)),
            "tests/test.sh": _TEST.format(core=packed.script),
            "solution/solve.sh": _SOLVE,
            "solution/gold.patch": packed.row["patch"],
        }
        write_files(self._folder / "tasks" / task.id, files)

    def finish(self) -> None:
        write_files(self._folder, {"README.md": _README})

    def _settings(self, row: dict[str, Any]) -> dict[str, Any]:
        closed = {"network_mode": "no-network"}
        agent = {"network_mode": "allowlist", "allowed_hosts": self._hosts} if self._hosts else closed
        return {
            "schema_version": "1.4",
            "task": {"name": f"patchmill/{row['instance_id']}", "keywords": [row["language"], row["source"]]},
            "metadata": {name: row[name] for name in ("repo", "base_commit", "language", "source", "origin")},
            "agent": {"timeout_sec": _HOUR, **agent},
            "verifier": {"timeout_sec": _HOUR, **closed},
            "environment": {"build_timeout_sec": _HOUR, "memory_mb": 4096, "workdir": TESTBED, **closed},
        }


def _checked_host(typed: str) -> str:
    host = typed.strip().lower().rstrip(".")
    if _HOST.fullmatch(host):
        return host
    try:
        return str(ipaddress.ip_address(host.replace("%", " ")))
    except ValueError:
        raise PatchmillError(
            f"{typed!r} is not a host. Give a name such as api.example.com, or an address, with no scheme or port."
        ) from None
