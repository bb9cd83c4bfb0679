"""swebench 5: a file of rows, and beside it the task repository from which its harness builds the images."""

import json
from pathlib import Path

import yaml

from harness.formats.exported import Exported, WriterOptions
from harness.formats.harnesses.packed import ABOUT_IMAGES, pack, write_files

ROWS_FILE = "test.jsonl"

_DATASET = "patchmill/patchbench"
_FILES = {
    "patch": "gold.patch",
    "test_patch": "test.patch",
    "eval_script": "eval.sh",
    "problem_statement": "problem_statement.md",
}
_LISTS = ("FAIL_TO_PASS", "PASS_TO_PASS")
# The harness records the status of the command before the end marker.
_SCRIPT = """#!/bin/bash
{core}echo '>>>>> Start Test Output'
printf '%s\\n' "$results"
(exit "$verdict")
echo '>>>>> End Test Output'
"""
_README = f"""# Tasks for swebench 5

Written by patchmill. `{ROWS_FILE}` has the rows, and this folder is their task repository.

The images that the rows name are in no registry. Build them, then evaluate, from this folder:

```sh
swebench images build . --namespace swebench
swebench eval {ROWS_FILE} --gold --task-repo .
swebench eval {ROWS_FILE} --predictions predictions.jsonl --task-repo .
```

To build one, run `docker build --tag IMAGE tasks/ID`, with the `image` of its `task.yaml`.
Before you publish with `swebench dataset`, put your own dataset's name in `sweb.yaml` and each `task.yaml`.
{ABOUT_IMAGES}
A row with a `bug_patch` starts from `base_commit` with that patch applied, as its image does. Do not reset it.
"""


class SwebenchWriter:
    def __init__(self, folder: Path, options: WriterOptions) -> None:
        self._folder, self._options = folder, options

    def add(self, task: Exported) -> None:
        packed = pack(task, self._options)
        row = packed.row | {
            "image": f"swebench/sweb.eval.x86_64.{task.id}:latest",
            "eval_script": _SCRIPT.format(core=packed.script),
            # Of its parsers, the one that takes any test name whole.
            "log_parser": "parse_log_jest_json",
            "eval_type": "pass_and_fail",
        }
        facts = {name: value for name, value in row.items() if name not in (*_FILES, *_LISTS, "hints_text")}
        files = {
            **packed.image,
            **{file: row[name] for name, file in _FILES.items()},
            "tests.json": json.dumps({name: row[name] for name in _LISTS}, indent=2) + "\n",
            "task.yaml": yaml.safe_dump(facts | {"split": "test", "datasets": [_DATASET]}),
        }
        write_files(self._folder / "tasks" / task.id, files)
        with (self._folder / ROWS_FILE).open("ab") as rows:
            rows.write(json.dumps(row).encode() + b"\n")

    def finish(self) -> None:
        settings = yaml.safe_dump({"datasets": [_DATASET], "splits": ["test"]})
        write_files(self._folder, {"sweb.yaml": settings, "README.md": _README})
