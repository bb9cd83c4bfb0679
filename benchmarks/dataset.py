"""Makes and exports a dataset of real and synthetic tasks, and gives its yield, hours and disk.

python -m benchmarks.dataset --home DIR --out DIR REPO:LAST:COUNT...

Each repository's LAST commits are mined, and COUNT bugs are injected into it. Either may be 0.
"""

import argparse
import json
from collections import Counter
from pathlib import Path

from benchmarks.program import candidates, measured
from harness.environments import sizes


def make(home: Path, step: str, repo: str, *options: str) -> None:
    made = measured(home, step, repo, *options)
    tried = candidates(made.lines)
    verified = Counter(line["language"] for line in tried if line["outcome"] == "verified")
    figures = {
        "tried": len(tried),
        "verified": verified,
        "errors": sum(line["outcome"] == "error" for line in tried),
        "seconds": round(made.seconds),
        "an_hour": round(3600 * verified.total() / made.seconds),
    }
    print(json.dumps({"step": step, "repository": Path(repo).name, **figures}), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", nargs="*", metavar="REPO:LAST:COUNT")
    parser.add_argument("--home", type=Path, required=True, metavar="DIR")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR")
    arguments = parser.parse_args()
    for repo, last, count in (source.rsplit(":", 2) for source in arguments.sources):
        if int(last):
            make(arguments.home, "mine", repo, "--last", last)
        if int(count):
            make(arguments.home, "inject", repo, "--count", count)
    export = measured(arguments.home, "export", "--out", arguments.out, "--status", "verified", "--keep-leaks")
    mebibytes = {f"{name}_mib": sizes.measure(getattr(arguments, name)) >> 20 for name in ("home", "out")}
    print(json.dumps({"exported": export.lines[0]["written"], "seconds": round(export.seconds), **mebibytes}))


if __name__ == "__main__":
    main()
