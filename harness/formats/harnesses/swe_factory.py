"""SWE-Factory: for each task a Dockerfile, and a script whose last line says how the tests went."""

import json
from pathlib import Path

from harness.formats.exported import Exported, WriterOptions
from harness.formats.harnesses.packed import ABOUT_IMAGES, pack, write_files

ROWS_FILE = "results.json"

# Its judge looks for the marker in the shell's trace.
_SCRIPT = """#!/bin/bash
{core}printf '%s\\n' "$results"
set -x
echo "OMNIGRIL_EXIT_CODE=$verdict"
"""
_README = f"""# Tasks in SWE-Factory's format

Written by patchmill. `{ROWS_FILE}` has the records, each with its `dockerfile` and `eval_script`; `tasks/ID` has the
same two as files. To build a task's image and grade `fix.patch`, from this folder:

```sh
docker build --tag ID tasks/ID
docker run --rm --network none -v "$PWD/tasks/ID/eval.sh:/eval.sh:ro" -v "$PWD/fix.patch:/fix.patch:ro" ID \\
  bash -c 'git apply /fix.patch && bash /eval.sh'
```

The last line is `OMNIGRIL_EXIT_CODE=0` if the task is resolved, `1` if it is not, and `2` if the grader broke.
{ABOUT_IMAGES}"""


class SweFactoryWriter:
    def __init__(self, folder: Path, options: WriterOptions) -> None:
        self._folder, self._options = folder, options

    def add(self, task: Exported) -> None:
        packed = pack(task, self._options)
        script = _SCRIPT.format(core=packed.script)
        row = packed.row | {"dockerfile": packed.image["Dockerfile"].decode(), "eval_script": script}
        write_files(self._folder / "tasks" / task.id, {**packed.image, "eval.sh": script})
        with (self._folder / ROWS_FILE).open("ab") as rows:
            rows.write((b",\n" if rows.tell() else b"[\n") + json.dumps(row).encode())

    def finish(self) -> None:
        with (self._folder / ROWS_FILE).open("ab") as rows:
            rows.write(b"\n]\n")
        write_files(self._folder, {"README.md": _README})
