"""Rust's test programs. Each writes its results to a log of its own, apart from whatever its tests print."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, field

from harness.records import Status, TestResult

_STATUSES = {"ok": Status.PASSED, "failed": Status.FAILED, "ignored": Status.SKIPPED}
_MARK = "patchmill-program"
REPORT = '"$PATCHMILL_REPORT/report"'


@dataclass
class Log:
    listed: list[str] = field(default_factory=list)
    results: dict[str, Status] = field(default_factory=dict)
    exit_code: int | None = None

    @property
    def unfinished(self) -> list[str]:
        return [name for name in self.listed if name not in self.results]


def script(number: int, command: str, options: Sequence[str], *, listing: bool = True) -> str:
    """The log is a pipe, because rustdoc may open it once for each of several programs."""
    words = shlex.join(options)
    return (
        f"echo '{_MARK} {number} begins' >> {REPORT}\n"
        + f"({command} --list --format=terse {words}) >> {REPORT}\n" * listing
        + f"{{ ({command} --quiet --color=never --logfile=/dev/fd/3 {words}) 3>&1 1>&4 | cat >> {REPORT}\n"
        + f"printf '\\n{_MARK} {number} exits %s\\n' ${{PIPESTATUS[0]}} >> {REPORT}; }} 4>&1\n"
    )


def read_logs(report: bytes) -> dict[int, Log]:
    logs: dict[int, Log] = {}
    log = Log()
    known: set[str] = set()
    status = None
    for line in report.decode(errors="replace").split("\n"):
        if mark := re.fullmatch(rf"{_MARK} (\d{{1,9}}) (?:begins|exits (\d{{1,3}}))", line):
            log = logs.setdefault(int(mark[1]), Log())
            log.exit_code = int(mark[2]) if mark[2] else None
            known, status = set(log.listed), None
        elif line.endswith((": test", ": benchmark")) and not log.results:
            log.listed.append(line.rpartition(": ")[0])
            known.add(log.listed[-1])
        else:
            # A reason may come between the status and the name, and may run over several lines.
            status = status or _STATUSES.get(re.split("[ :]", line)[0])
            name = line.rpartition(" ")[2] if known else line.partition(" ")[2]
            if status and (name in known or (not known and re.search(r" \(line \d+\)", name))):
                if log.results.get(name) is not Status.FAILED:
                    log.results[name] = status
                status = None
            elif status is Status.PASSED:
                status = None  # A pass has no reason, and must not go to the name on a later line.
    return logs


def results_with_messages(log: Log, output: bytes) -> dict[str, TestResult]:
    sections = re.findall(
        r"(?ms)^---- (.+?) stdout ----\n(.*?)(?=^---- |^failures:$|\Z)", output.decode(errors="replace")
    )
    said = dict(sections)
    return {name: TestResult(status, said.get(name, "").strip()) for name, status in log.results.items()}
