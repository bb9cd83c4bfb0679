"""Running `patchmill` as a user would."""

import json
import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness.records import NOT_CANDIDATES


@dataclass(frozen=True)
class Measured:
    lines: list[dict[str, Any]]
    seconds: float
    cpu_seconds: float
    """With all that it started."""
    peak_mib: float
    """Of the largest process."""


def command(*arguments: object) -> list[str]:
    return [sys.executable, "-m", "curation", *map(str, arguments)]


def measured(home: Path, *arguments: object) -> Measured:
    started, environment = time.monotonic(), os.environ | {"PATCHMILL_HOME": str(home)}
    with subprocess.Popen(command(*arguments, "--json"), env=environment, stdout=subprocess.PIPE) as process:
        assert process.stdout is not None
        output = process.stdout.read()
        _, process.returncode, usage = os.wait4(process.pid, 0)
    seconds = time.monotonic() - started
    if process.returncode:
        raise SystemExit(f"patchmill {arguments[0]} failed.")
    lines = list(map(json.loads, output.splitlines()))
    return Measured(lines, seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def patchmill(home: Path, *arguments: object) -> list[dict[str, Any]]:
    """The command's JSON lines."""
    return measured(home, *arguments).lines


def candidates(results: list[dict[str, Any]]) -> list[dict[str, Any]]:
    return [each for each in results if each["reason"] not in NOT_CANDIDATES]
