"""The fields of the native dataset, and the card that declares them to the `datasets` library."""

from collections.abc import Sequence
from typing import Any

import yaml

MARK = "<!-- patchmill export: patchbench -->"

_TEXT = {"dtype": "string"}
# `sequence` is what every release of `datasets` reads as a list of strings.
_TEXTS = {"sequence": "string"}
_FILES = {"list": [{"name": "path", **_TEXT}, {"name": "content", **_TEXT}]}

TASK_FIELDS: dict[str, dict[str, Any]] = {
    **dict.fromkeys(["id", "language", "source", "origin", "repo", "base_commit", "issue_text"], _TEXT),
    "context_files": _FILES,
    "buggy_files": _TEXTS,
    "test_files": _FILES,
    "test_cmds": _TEXTS,
}
GOLD_FIELDS: dict[str, dict[str, Any]] = {
    "id": _TEXT,
    "fail_to_pass": _TEXTS,
    "pass_to_pass": _TEXTS,
    "gold_patch": _TEXT,
    "env_setup_cmds": _TEXTS,
    **dict.fromkeys(["test_patch", "bug_patch", "repo", "language", "base_commit", "commit"], _TEXT),
    **dict.fromkeys(["issue_text", "date", "recipe", "locks"], _TEXT),
    **dict.fromkeys(["dragged_down", "flaky", "broken", "targets", "labels"], _TEXTS),
    "reviewed": {"dtype": "bool"},
    "accepted_by": _TEXT,
    "statement_origin": _TEXT,
    "format_version": {"dtype": "int64"},
    "verbatim": _TEXT,
    **dict.fromkeys(["source", "origin", "start_tree"], _TEXT),
    "still_failing": _TEXTS,
    **dict.fromkeys(["set_aside", "source_id", "source_tests", "source_fields"], _TEXT),
}
CONFIGS = {"tasks": TASK_FIELDS, "gold": GOLD_FIELDS}

_BODY = """
# A patchbench dataset

Coding tasks: {tasks}, of which a person reviewed {reviewed}. patchmill ran each task's tests twice without
its fix and twice with it, in fresh workspaces with no network.
{release}
| config | files | for | holds |
|---|---|---|---|
| `tasks` | `tasks.jsonl`, `tasks.parquet` | solvers | the statement, a window of code, the tests and their commands |
| `gold` | `gold.jsonl`, `gold.parquet` | the harness only | the fix, the tests that judge it, and the environment |

```python
from datasets import load_dataset

tasks = load_dataset("path/to/this/folder", "tasks", split="test")
```

**Give a solver the row, or a `patchmill checkout`, and never the repository.** The repository holds the fix:
in its later history or, for a synthetic task, at `base_commit`. **Give it one task at a time:**
the files of one row can hold the fix of another.

In `context_files`, a line such as `[... lines 10-42 omitted ...]` stands for a part that was cut.

To score patches (`instance_id`, `model_patch`):

```sh
patchmill score predictions.jsonl --dataset path/to/this/folder
```
{bundle}
To replay a task without patchmill, clone `repo` at `base_commit`, run `env_setup_cmds`, apply `test_patch`
and the patch to be judged, and run `test_cmds`. The patch resolves the task when all of `fail_to_pass` and
`pass_to_pass` pass.

Code and text in the rows stay under the licences of the repositories that they come from.
"""
_BUNDLE = """
`states/` holds each starting state, so `patchmill score` and `patchmill checkout ID DIR --dataset FOLDER` need no
repository. **Keep `states/` from solvers, as you do `gold`:** one task's state can hold the fix of another.
"""


def card(tasks: int, reviewed: int, release: str = "", *, bundled: bool = False) -> str:
    """`release` is a release's own sections."""
    sections = f"\n{release.strip()}\n\n## Using it\n" if release else ""
    body = _BODY.format(tasks=tasks, reviewed=reviewed, release=sections, bundle=_BUNDLE * bundled)
    return f"{header(list(CONFIGS))}{MARK}\n{body}"


def header(configs: Sequence[str]) -> str:
    """The front matter that declares these configs. The first is the default."""
    metadata = {
        "tags": ["code", "patchbench"],
        "configs": [
            {
                "config_name": name,
                "default": name == configs[0],
                "data_files": [{"split": "test", "path": f"{name}.jsonl"}],
            }
            for name in configs
        ],
        "dataset_info": [
            {"config_name": name, "features": [{"name": field, **kind} for field, kind in CONFIGS[name].items()]}
            for name in configs
        ],
    }
    return f"---\n{yaml.dump(metadata, Dumper=_NoAliases, sort_keys=False)}---\n"


class _NoAliases(yaml.SafeDumper):
    def ignore_aliases(self, data: object) -> bool:
        return True
