"""Time and memory at the usual size and at ten times that, and mining again with nothing new.

python -m benchmarks.growth [history] [suite] [patch]

A dataset's growth is in `benchmarks.importing`.
"""

import argparse
import json
import os
import subprocess
import tempfile
from pathlib import Path

from benchmarks import made_up
from benchmarks.made_up import Shape
from benchmarks.program import Measured, command, measured

SIZES = {
    "history": [Shape(commits=commits, fix_every=5, tests=500) for commits in (100, 1000)],
    "suite": [Shape(commits=4, tests=tests) for tests in (2000, 20_000)],
    "patch": [Shape(commits=4, fix_lines=lines) for lines in (140, 1400)],
}


def steps(folder: Path, shape: Shape) -> dict[str, Measured]:
    home, repo, recipe = folder / "home", made_up.create(folder / "repo", shape), folder / "recipe.toml"
    recipe.write_text(made_up.QUICK_RECIPE)
    environment = os.environ | {"PATCHMILL_HOME": str(home)}
    subprocess.run(command("recipe", repo, "--set", recipe), env=environment, capture_output=True, check=True)
    mine = ("mine", repo, "--last", shape.commits)
    found = {"mine": measured(home, *mine), "mine again": measured(home, *mine)}
    if sum(line["outcome"] == "verified" for line in found["mine"].lines) != shape.commits // shape.fix_every:
        raise SystemExit("Some fixes were not verified.")
    return found | {"export": measured(home, "export", "--out", folder / "out", "--status", "verified", "--keep-leaks")}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", nargs="*", default=list(SIZES))
    for what in parser.parse_args().what:
        with tempfile.TemporaryDirectory() as folder:
            usual, large = (steps(Path(folder, str(number)), shape) for number, shape in enumerate(SIZES[what]))
        for step in usual:
            both = (usual[step], large[step])
            figures = {"seconds": [round(each.seconds, 2) for each in both], "mib": [round(e.peak_mib) for e in both]}
            print(json.dumps({"ten_times_the": what, "step": step, **figures}), flush=True)


if __name__ == "__main__":
    main()
