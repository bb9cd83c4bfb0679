"""Exports a home's verified tasks for other harnesses, and runs each script with the fix and without.

python -m benchmarks.harnesses [--each N] [--language NAME]... [--task ID]... [--format F]... [--keep DIR] HOME

Each Dockerfile is carried out in the native sandbox, with its toolchains from conda-forge. It needs micromamba, and
`scripts/install-harnesses`. The starting states are bundled, so nothing is cloned.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from harness.locking import remove_tree
from harness.sandbox.choose import choose_sandbox
from tests.harnesses import FORMATS, Loader, Trial, loader
from tests.images import Image


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("home", type=Path)
    parser.add_argument("--each", type=int, default=1, help="tasks for each language and source")
    parser.add_argument("--language", action="append")
    parser.add_argument("--task", action="append")
    parser.add_argument("--format", action="append", choices=FORMATS)
    parser.add_argument("--keep", type=Path, help="a folder for the exports and the logs")
    arguments = parser.parse_args()
    formats = arguments.format or FORMATS
    with tempfile.TemporaryDirectory() as temporary, loader("swebench") as swebench:
        exports = (arguments.keep or Path(temporary)).resolve()
        for format in sorted({"swebench", *formats}):
            export(arguments.home, format, exports / format)
        taken, wrong = Counter[tuple[str, str]](), 0
        for row in map(json.loads, (exports / "swebench/test.jsonl").read_text().splitlines()):
            task, language = row["instance_id"], row["language"]
            if task in (arguments.task or [task]) and language in (arguments.language or [language]):
                taken[kind := (language, row["source"])] += 1
                if arguments.task or taken[kind] <= arguments.each:
                    wrong += not holds(exports, task, row["repo"], language, formats, swebench)
    return int(bool(wrong))


def export(home: Path, format: str, folder: Path) -> None:
    options = ["--format", format, "--out", str(folder), "--status", "verified", "--keep-leaks", "--bundle"]
    program = Path(sys.executable).with_name("patchmill")
    subprocess.run([program, "export", *options], env=os.environ | {"PATCHMILL_HOME": str(home)}, check=True)


def holds(exports: Path, task: str, repo: str, language: str, formats: Sequence[str], swebench: Loader) -> bool:
    """Prints a line for the task."""
    folder, began = Path(tempfile.mkdtemp()), time.monotonic()
    trial = Trial(exports, task, Image(choose_sandbox("native"), folder), swebench)
    try:
        context = trial.folder("swebench")
        trial.image.build((context / "Dockerfile").read_text(), [language], context=context)
        built = time.monotonic()
        runs = {format: (trial.with_fix(format), trial.judge(format)) for format in formats}
    except AssertionError as error:
        print(f"{task} ({repo}): could not be run: {error}", flush=True)
        return False
    finally:
        remove_tree(folder)
    for format, (fixed, unfixed) in runs.items():
        (exports / f"{task}.{format}.log").write_text(f"{fixed.output}\n=== Without the fix\n{unfixed.output}")
    verdicts = {format: (fixed.resolved, unfixed.resolved) for format, (fixed, unfixed) in runs.items()}
    times = f"image {built - began:.0f} s, a run {(time.monotonic() - built) / (2 * len(runs)):.1f} s"
    print(f"{task} ({repo}): resolved with and without the fix: {verdicts}; {times}", flush=True)
    return set(verdicts.values()) == {(True, False)}


if __name__ == "__main__":
    sys.exit(main())
