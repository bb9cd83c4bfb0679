"""Time and memory of `patchmill import` as the rows grow: python -m benchmarks.importing FOLDER [ROWS]..."""

import argparse
import json
import random
import tempfile
from pathlib import Path

from benchmarks.program import measured
from harness.records import digest

_WORDS = ("basket", "price", "total", "empty", "discount", "order", "customer", "refund", "tax", "stock", "invoice")


def row(number: int) -> dict[str, object]:
    """About 3 kB. Every fix shares lines with every other, which is the worst case for finding near-duplicates."""
    words = random.Random(number).choices(_WORDS, k=60)
    name, repo = f"{words[0]}_{number}", f"shop{number % 500}"
    fix = (
        f"@@ -10,4 +10,7 @@ def {name}(items):\n     result = []\n     for item in items:\n"
        f"+        if item is None:\n+            continue\n+        item.{words[1]}_{number} = {number}\n"
        f"-        result.append(item)\n+        result.append(item.{words[2]}({number}))\n     return result\n"
    )
    test = f"@@ -1 +1,3 @@\n import shop\n+def test_{name}():\n+    assert shop.{name}([None]) == []\n"
    return {
        "instance_id": f"acme__{repo}-{number}",
        "repo": f"acme/{repo}",
        "base_commit": digest(str(number))[:40],
        "patch": _patch("shop/core.py", fix),
        "test_patch": _patch("tests/test_core.py", test),
        "problem_statement": f"An empty line crashes the {words[3]}\n\nIt should be skipped. {' '.join(words)}.",
        "hints_text": " ".join(reversed(words)),
        "created_at": "2024-05-06T07:08:09Z",
        "version": "1.0",
        "FAIL_TO_PASS": json.dumps([f"tests/test_core.py::test_{name}"]),
        "PASS_TO_PASS": json.dumps([f"tests/test_core.py::test_{word}[{at}]" for at, word in enumerate(words[:30])]),
    }


def _patch(path: str, hunk: str) -> str:
    return f"diff --git a/{path} b/{path}\n--- a/{path}\n+++ b/{path}\n{hunk}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="Where to make the files and homes, which are removed afterwards.")
    parser.add_argument("rows", type=int, nargs="*", default=[25_000, 50_000, 100_000])
    arguments = parser.parse_args()
    print("| rows | imported | CPU s | CPU ms a row | elapsed s | peak MiB |\n|---|---|---|---|---|---|")
    for rows in arguments.rows:
        with tempfile.TemporaryDirectory(dir=arguments.folder) as folder:
            home, first, file = (Path(folder, name) for name in ("home", "first.jsonl", "rows.jsonl"))
            first.write_text(json.dumps(row(rows)))
            measured(home, "import", first)  # Making the home's tables is not counted.
            with file.open("w") as lines:
                lines.writelines(json.dumps(row(number)) + "\n" for number in range(rows))
            found = measured(home, "import", file)
        imported = sum(line["outcome"] == "imported" for line in found.lines)
        print(
            f"| {rows:,} | {imported:,} | {found.cpu_seconds:.1f} "
            f"| {1000 * found.cpu_seconds / rows:.2f} | {found.seconds:.0f} | {found.peak_mib:.0f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
