"""Other harnesses' own loaders and graders, and exported scripts run as those harnesses run them."""

import json
import os
import re
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from harness.sandbox.base import Mount
from tests.images import Image

FORMATS = ("swebench", "harbor", "swe-factory")
APPLY_FIX = "git apply /given/gold.patch"

_HERE = Path(__file__).parent


class Loader(Protocol):
    def __call__(self, **request: object) -> Any: ...


def python_of(harness: str) -> Path:
    """`scripts/install-harnesses` makes it."""
    return _HERE.parent / ".tools" / harness / "bin/python"


@contextmanager
def loader(harness: str) -> Iterator[Loader]:
    """One process for all requests, as swebench takes seconds to import."""
    command = [python_of(harness), "-I", _HERE / f"loaders/with_{harness}.py"]
    variables = os.environ | {"HF_HUB_OFFLINE": "1"}
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=variables, text=True) as process:

        def ask(**request: object) -> Any:
            assert process.stdin
            assert process.stdout
            print(json.dumps(request, default=str), file=process.stdin, flush=True)
            return json.loads(process.stdout.readline())

        yield ask


@dataclass(frozen=True)
class Judged:
    resolved: bool
    output: str
    report: Any
    """swebench's own, Harbor's reward files, or each exit marker in the log."""


@dataclass(frozen=True)
class Trial:
    exports: Path
    """Has a folder for each of FORMATS."""
    task: str
    image: Image
    swebench: Loader

    def folder(self, format: str) -> Path:
        return self.exports / format / "tasks" / self.task

    def judge(self, format: str, solve: str = "true") -> Judged:
        """`solve` is what the solver does in the container."""
        with tempfile.TemporaryDirectory() as name:
            if format == "harbor":
                return self._by_harbor(solve, Path(name))
            if format == "swebench":
                return self._by_swebench(solve, Path(name))
        output = self._run(solve, "bash /task/eval.sh", Mount(self.folder(format), "/task"))
        # Its judge takes the first marker, from the shell's trace.
        markers = re.findall(r"OMNIGRIL_EXIT_CODE=(\d+)", output)
        return Judged(markers[:1] == ["0"] and "+ echo OMNIGRIL_EXIT_CODE=0\n" in output, output, markers)

    def with_fix(self, format: str) -> Judged:
        return self.judge(format, "/solution/solve.sh" if format == "harbor" else APPLY_FIX)

    def _by_swebench(self, solve: str, own: Path) -> Judged:
        which = {"folder": self.exports / "swebench", "task": self.task}
        (own / "eval.sh").write_text(self.swebench(**which)["script"])
        (own / "log").write_text(output := self._run(solve, "bash /task/eval.sh", Mount(own, "/task")))
        report = self.swebench(**which, log=own / "log")
        return Judged(report["resolved"], output, report)

    def _by_harbor(self, solve: str, logs: Path) -> Judged:
        given = (Mount(self.folder("harbor") / name, f"/{name}") for name in ("tests", "solution"))
        output = self._run(solve, "/tests/test.sh", *given, Mount(logs, "/logs/verifier", "write"))
        rewards = {path.name: path.read_text() for path in logs.glob("reward.*")}
        assert rewards in ({"reward.txt": "0\n"}, {"reward.txt": "1\n"}), output
        return Judged(rewards["reward.txt"] == "1\n", output, rewards)

    def _run(self, solve: str, script: str, *mounts: Mount) -> str:
        given = Mount(self.folder("swebench"), "/given")
        finished = self.image.run(f"(set -e\n{solve}\n); [[ $? = 0 ]] || exit 99\ncd /; {script}", given, *mounts)
        assert finished.exit_code != 99, finished.output
        return finished.output.decode()
