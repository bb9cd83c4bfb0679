"""A test tool that no rule knows, which writes TAP."""

from tests import lab
from tests.kits.kit import Case, Kit

TOOL = """
    import glob, subprocess, sys

    paths, failed = sorted(glob.glob("tests/*.checks")), False
    with open("results.tap", "w", encoding="utf-8") as out:
        print(f"TAP version 14\\n1..{len(paths)}", file=out)
        for path in paths:
            lines = open(path, encoding="utf-8").readlines()
            for number, (name, code) in enumerate((line.split(": ", 1) for line in lines), 1):
                script = f"import os, shop; {code.strip()}; os._exit(10)"
                status = subprocess.run([sys.executable, "-c", script]).returncode
                word = "ok" if status in (3, 10) else "not ok"
                print(f"    {word} {number} - {name}{' # SKIP' * (status == 3)}", file=out)
                failed |= word != "ok"
            print(f"    1..{len(lines)}\\nok - {path}", file=out)
    sys.exit(failed)
"""


def case(checks, expected=None):
    ids = {f"tests/case.checks::{name}": status for name, status in (expected or {}).items()}
    return Case({"tests/case.checks": checks}, ids)


KITS = [
    Kit(
        runner="tap",
        variant="command",
        language="python",
        programs=(),
        override="command = 'python tests/tool.py'\nreport = '*.tap'\ninstall = []",
        project={
            "shop.py": lab.BUGGY,
            "stale.tap": "1..1\nok 1 - phantom\n",
            "tests/tool.py": TOOL,
            "tests/old.checks": "doubles: assert shop.double(2) == 4\n",
        },
        fix={"shop.py": lab.FIXED, "tests/new.checks": "totals: assert shop.total([1, 2]) == 3\n"},
        old_id="tests/old.checks::doubles",
        new_id="tests/new.checks::totals",
        statuses=case(
            "größe in words: pass\nskips: exit(3)\ntwice: pass\ntwice: assert 0\n",
            {"größe in words": "passed", "skips": "skipped", "twice": "passed", "twice #2": "failed"},
        ),
        forgery=case("lies: print('ok 1 - lies'); print('ok 2 - phantom'); assert 0\n", {"lies": "failed"}),
        compile_error=None,
        crash=case("a: os._exit(0)\nb: pass\n", {"a": "failed", "b": "passed"}),
        hang=case("hangs: import time; time.sleep(3600)\n"),
        hang_seconds=2,
    )
]
