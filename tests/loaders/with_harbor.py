"""Runs in Harbor's own environment, and answers one JSON request a line."""

import json
import sys

from harbor.models.task.config import VerifierEnvironmentMode
from harbor.models.task.task import Task
from harbor.models.trial.config import AgentConfig, EnvironmentConfig, VerifierConfig
from harbor.trial.network_policy import resolve_trial_network_plan


def answer(folder):
    task, run = Task(folder), (AgentConfig(), EnvironmentConfig(), VerifierConfig())
    plan = resolve_trial_network_plan(task.config, *run, None, verifier_mode=VerifierEnvironmentMode.SHARED)
    return {
        "valid": Task.is_valid_dir(folder),
        "instruction": task.instruction,
        "settings": task.config.model_dump(mode="json"),
        "agent": plan.agent_phase.model_dump(mode="json"),
        "verifier": plan.verifier_phase.model_dump(mode="json"),
    }


for line in sys.stdin:
    print(json.dumps(answer(**json.loads(line))), flush=True)
