"""A test tool that no rule knows, which writes JUnit XML."""

from tests import lab
from tests.kits.kit import Case, Kit

TOOL = """
    import glob, os, subprocess, sys
    from xml.etree.ElementTree import Element, ElementTree, SubElement

    suite = Element("testsuite", name="checks")
    for path in sorted(glob.glob("tests/*.checks")):
        for line in open(path, encoding="utf-8"):
            name, code = line.split(": ", 1)
            case = SubElement(suite, "testcase", name=name, file=path)
            script = f"import os, shop; {code.strip()}; os._exit(10)"
            status = subprocess.run([sys.executable, "-c", script]).returncode
            if status != 10:
                SubElement(case, {2: "error", 3: "skipped"}.get(status, "failure"), message=f"status {status}")
    os.makedirs("out/xml", exist_ok=True)
    ElementTree(suite).write("out/xml/all checks.xml")
    sys.exit(any(child.tag != "skipped" for case in suite for child in case))
"""
STALE = '<testsuite><testcase classname="stale" name="phantom"/></testsuite>'


def case(checks, expected=None):
    ids = {f"tests/case.checks::checks::{name}": status for name, status in (expected or {}).items()}
    return Case({"tests/case.checks": checks}, ids)


KITS = [
    Kit(
        runner="junit",
        language="python",
        programs=(),
        override="command = 'python tests/tool.py'\nreport = 'out/**/*.xml'\ninstall = []",
        project={
            "shop.py": lab.BUGGY,
            "out/old.xml": STALE,
            "tests/tool.py": TOOL,
            "tests/old.checks": "doubles: assert shop.double(2) == 4\n",
        },
        fix={"shop.py": lab.FIXED, "tests/new.checks": "totals: assert shop.total([1, 2]) == 3\n"},
        old_id="tests/old.checks::checks::doubles",
        new_id="tests/new.checks::checks::totals",
        statuses=case(
            "größe in words: pass\nraises: exit(2)\nskips: exit(3)\ntwice: pass\ntwice: assert 0\n",
            {
                "größe in words": "passed",
                "raises": "error",
                "skips": "skipped",
                "twice": "passed",
                "twice #2": "failed",
            },
        ),
        forgery=case(f"lies: print({STALE!r}); assert 0\n", {"lies": "failed"}),
        compile_error=None,
        crash=case("a: os._exit(0)\nb: pass\n", {"a": "failed", "b": "passed"}),
        hang=case("hangs: import time; time.sleep(3600)\n"),
        hang_seconds=2,
    )
]
