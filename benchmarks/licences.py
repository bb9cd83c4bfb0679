"""Reads the licence of git repositories at their head, and at commits spread over their history.

python -m benchmarks.licences REPO...
"""

import argparse
import tempfile
import time
from collections import Counter
from pathlib import Path

from harness.git.mirror import Mirror
from harness.git.store import open_store
from harness.licences.tasks import read_licence
from harness.records import Candidate


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repositories", nargs="+", type=Path, help="Clones, which are only read.")
    parser.add_argument("--commits", type=int, default=10)
    arguments = parser.parse_args()
    read, doubted, began = 0, 0, time.perf_counter()
    for path in arguments.repositories:
        mirror = Mirror((path / ".git" if (path / ".git").is_dir() else path).resolve())
        history = mirror.git("rev-list", "--first-parent", "HEAD").decode().split()
        commits = history[:: max(1, len(history) // arguments.commits)][: arguments.commits]
        verdicts = []
        for commit in commits:
            with tempfile.TemporaryDirectory() as scratch, open_store(mirror, Path(scratch)) as store:
                verdicts.append(read_licence(store, Candidate(commit, b"", b"", "")))
        head, whole = (each.expression or f"in doubt: {each.doubt}" for each in verdicts[0])
        print(f"{path}\n  head: {head}" + f"\n  whole tree: {whole}" * (whole != head))
        for said, times in Counter(own.expression or f"in doubt: {own.doubt}" for own, _ in verdicts).items():
            print(f"  {times:>4}  {said}")
        read, doubted = read + len(verdicts), doubted + sum(not own.expression for own, _ in verdicts)
    print(f"{read} commits, {doubted} in doubt, {(time.perf_counter() - began) / read * 1000:.0f} ms a commit")


if __name__ == "__main__":
    main()
