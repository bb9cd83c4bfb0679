"""Runs in swebench's own environment, and answers one JSON request a line."""

import json
import sys

from swebench.harness.grading import get_eval_report
from swebench.harness.utils import load_swebench_dataset, make_test_spec
from swebench.task.checks import check_task_repo
from swebench.task.repo import load_dockerfiles, load_task_repo


def answer(folder, task, log=None):
    [row] = load_swebench_dataset(f"{folder}/test.jsonl", instance_ids=[task])
    spec = make_test_spec(row)
    if log:
        return get_eval_report(spec, {"instance_id": task, "model_patch": ""}, log, True)[task]
    [from_repo] = load_task_repo(folder, [task])
    return {
        "problems": list(map(str, check_task_repo(folder))),
        "differences": [name for name in row if row[name] != from_repo[name]],
        "row": row,
        "script": spec.eval_script,
        "dockerfile": load_dockerfiles(folder, [task])[task],
    }


for line in sys.stdin:
    print(json.dumps(answer(**json.loads(line))), flush=True)
