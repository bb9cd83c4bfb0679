"""Python repositories of any size, for benchmarks and fault tests."""

import subprocess
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

QUICK_RECIPE = 'runner = "tap"\ncommand = "python -S tests/run.py"\ninstall = []\nbuild = []\n'
"""An override that runs a suite in a few milliseconds, so that nearly all the time is patchmill's own."""
_RUNNER = """import glob, sys
sys.path.insert(0, ".")
number = 0
for path in sorted(glob.glob("tests/test_*.py")):
    names = {}
    exec(open(path).read(), names)
    for name in [name for name in names if name.startswith("test_")]:
        number += 1
        try:
            names[name]()
            print("ok", number, "-", name)
        except AssertionError:
            print("not ok", number, "-", name)
print(f"1..{number}")
"""
_FIRST_DATE = 1_750_000_000


@dataclass(frozen=True)
class Shape:
    commits: int = 1
    """After the first."""
    fix_every: int = 1
    """The other commits change only notes."""
    tests: int = 5
    files: int = 0
    """That no test uses."""
    fix_lines: int = 1
    package: str = "shop"


def fix(shape: Shape, number: int) -> dict[str, str]:
    tables = "".join(f"RATE_{line} = {number + line}\n" for line in range(shape.fix_lines - 1))
    test = f"from {shape.package} import limit\n\n\ndef test_limit():\n    assert limit.MOST == {number}\n"
    return {f"{shape.package}/limit.py": f"MOST = {number}\n{tables}", "tests/test_limit.py": test}


def _commits(shape: Shape) -> Iterator[tuple[str, Mapping[str, str]]]:
    steady = "".join(f"def test_sum_{n}():\n    assert sum([{n}, 1]) == {n + 1}\n\n\n" for n in range(shape.tests - 1))
    unused = {f"{shape.package}/aisle{n // 50}/item{n}.py": f"PRICE = {n}\n" * 300 for n in range(shape.files)}
    start = {f"{shape.package}/__init__.py": "", "tests/run.py": _RUNNER, "tests/test_steady.py": steady}
    yield "Open the shop", start | unused | fix(shape, 0)
    for number in range(1, shape.commits + 1):
        if number % shape.fix_every:
            yield f"Note {number}", {"NOTES.md": f"Note {number}\n"}
        else:
            yield f"Let a basket hold {number} items", fix(shape, number)


def create(folder: Path, shape: Shape) -> Path:
    stream = []
    for number, (message, files) in enumerate(_commits(shape)):
        committer = f"patchmill <patchmill@example.invalid> {_FIRST_DATE + 60 * number} +0000"
        stream.append(f"commit refs/heads/main\ncommitter {committer}\ndata {len(message)}\n{message}\n")
        stream += [f"M 644 inline {path}\ndata {len(text)}\n{text}\n" for path, text in files.items()]
    subprocess.run(["git", "init", "--quiet", "--initial-branch=main", folder], check=True)
    subprocess.run(["git", "-C", folder, "fast-import", "--quiet"], input="".join(stream).encode(), check=True)
    subprocess.run(["git", "-C", folder, "reset", "--quiet", "--hard"], check=True)
    return folder
