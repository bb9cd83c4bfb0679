"""One attempt of an agent program at one task. See docs/agents.md."""

import os
import re
from contextlib import ExitStack
from dataclasses import replace

from harness.environments import services
from harness.errors import PatchError, PatchmillError
from harness.git.store import open_store
from harness.llm.client import Model
from harness.llm.errors import ModelError
from harness.locking import read_left
from harness.records import Gold, printable
from harness.runners.base import last_words
from harness.sandbox.base import Finished, Limits, Sandbox
from harness.sandbox.unconfined import Unconfined
from harness.solve.changes import UnusableChangesError
from harness.solve.exchanges import Exchanges
from harness.solve.gateway import Gateway
from harness.solve.install import installed
from harness.solve.launch import Launch, check, prepare
from harness.solve.records import Agent, Ending, Solution
from harness.solve.transcript import transcript, without_secrets
from harness.solve.workplace import Workplace
from harness.space import require_space
from harness.states import States
from harness.workspace import Site

_CANNOT_RUN = (126, 127)
_NOT_FOUND = re.compile(rb"can't open file |No module named |Cannot find (module|package) ")
_LARGEST_TRAJECTORY = 64 << 20


def check_agent(agent: Agent, sandbox: Sandbox) -> None:
    """Raises PatchmillError if the agent could run on no task, so that a run can be refused before it starts."""
    if sandbox.name == Unconfined.name:
        raise PatchmillError(
            "Without a sandbox an agent could read the fix and reach the network. Run without `--sandbox none`."
        )
    if sandbox.images:
        raise PatchmillError(
            "Agents run only in the native sandbox, not in Docker. Use Linux with bubblewrap, and `--sandbox native`."
        )
    check(agent)


def solve_with_agent(site: Site, gold: Gold, agent: Agent, model: Model | None) -> Solution:
    """For any thread. Raises PatchmillError for a fault that is not the agent's, and CancelledError."""
    check_agent(agent, site.sandbox)
    with open_store(site.mirror, site.scratch) as store, ExitStack() as stack:
        gateway = stack.enter_context(Gateway(model, agent.seconds)) if model else None
        try:
            states = States(store, gold.candidate)
        except PatchError as error:
            raise PatchmillError(f"The task's own patches do not apply ({error}). Check the repository.") from None
        program = installed(agent.install, site.environments, site.scratch, stack) if agent.install.strip() else None
        workplace = Workplace(site, states, gold)
        launch = prepare(agent, program, workplace, states, gateway.variables if gateway else {})
        finished = site.sandbox.run(replace(launch.command, door=gateway.door if gateway else None), site.stop)
        finished = replace(finished, output=without_secrets(finished.output, agent.variables))
        exchanges = gateway.exchanges if gateway else Exchanges()
        ending, detail = _ending(finished, launch.command.limits)
        try:
            patch = workplace.baseline.patch()
        except UnusableChangesError as error:
            require_space(site.scratch)
            patch, ending, detail = b"", "failed", f"{detail} {error}"
        _raise_unless_its_own_doing(launch, finished, exchanges, changed=bool(patch))
        hidden = [f"Hidden from the agent, as it may hold the fix or its tests: {', '.join(launch.hidden)}."]
        detail = printable(" ".join([detail, *workplace.notes, *hidden * bool(launch.hidden)]).strip())
        parts = {
            "Command": printable(agent.command).encode(),
            "Ending": f"{ending} after {finished.seconds:.1f} s. {detail}".encode(),
            "Output": finished.output,
            "Model calls": printable(exchanges.text).encode(),
            "Trajectory": read_left(launch.trajectory, _LARGEST_TRAJECTORY),
        }
        record = transcript(parts, agent.variables)
    record = gateway.upstream.redacted(record) if gateway else record
    return Solution(patch, ending, detail, record, exchanges.usage, finished.seconds)


def _ending(finished: Finished, limits: Limits) -> tuple[Ending, str]:
    if finished.exceeded:
        ending: Ending = "timeout" if finished.exceeded == "time" else "failed"
        return ending, f"The agent went over {limits.describe(finished.exceeded)}."
    if finished.exit_code:
        return "failed", f"The agent ended with status {finished.exit_code}. {last_words(finished.output)}".strip()
    return "finished", ""


def _raise_unless_its_own_doing(launch: Launch, finished: Finished, exchanges: Exchanges, *, changed: bool) -> None:
    failed = bool(finished.exit_code or finished.exceeded)
    reached_model = exchanges.answered or exchanges.outgrown
    if exchanges.sent and not reached_model:
        why = exchanges.refusal or "The model server did not answer in time."
        raise ModelError(
            f"None of the agent's model calls was answered. {why} "
            "Check OPENAI_BASE_URL, OPENAI_API_KEY and PATCHMILL_MODEL, then try again."
        )
    if exchanges.fault and (failed or not changed):
        raise ModelError(f"The agent's last model call failed. {exchanges.fault} Check the server, then try again.")
    # Some agents report a refused call and exit with 0.
    if changed or reached_model or not (failed or exchanges.barred):
        return
    said = last_words(finished.output)
    if not os.path.lexists(launch.started):
        cause = services.failed_to_start(finished) or said
        raise PatchmillError(f"The task's environment did not start, so the agent never ran. {cause}")
    if exchanges.refusal:
        raise PatchmillError(f"Every model call of the agent was refused. {exchanges.refusal}")
    if (finished.exit_code in _CANNOT_RUN or _NOT_FOUND.search(finished.output[-2000:])) and not finished.exceeded:
        raise PatchmillError(
            f"The agent's command cannot be run ({said}). Check its name and that it is executable; give what it "
            "needs with --agent-mount, or install it with --agent-install."
        )
    if launch.hidden and not finished.exceeded:
        raise PatchmillError(
            f"The agent failed at once ({said}). It may need {launch.hidden[0]}, which is hidden because it may hold "
            "the task's fix. Leave the task out, or use an agent that does without that package."
        )
