"""Running `patchmill` as a user would."""

import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any


def patchmill(home: Path, *arguments: object) -> list[dict[str, Any]]:
    """The command's JSON lines."""
    command = [sys.executable, "-m", "curation", *map(str, arguments), "--json"]
    done = subprocess.run(command, env=os.environ | {"PATCHMILL_HOME": str(home)}, stdout=subprocess.PIPE, check=True)
    return [json.loads(line) for line in done.stdout.splitlines()]
