"""The engine is a plain library, and the program's help needs none of the heavy parts."""

import json
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parent.parent
# Runs inside sandboxes, under the tested project's interpreter.
PLUGINS = ROOT / "harness/runners/plugins"

WATCHED_IMPORT = """
import importlib, json, os, signal, sys, threading

effects = []
WATCHED = ("subprocess.", "socket.", "os.system", "os.exec", "os.fork", "os.posix_spawn", "os.mkdir",
           "os.remove", "os.rename", "os.chdir", "os.putenv", "os.unsetenv", "tempfile.")

def watch(event, arguments):
    if event.startswith(WATCHED) or event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR):
        frame = sys._getframe(1)
        while frame and frame.f_code.co_name != "<module>":
            frame = frame.f_back
        # What a library does on its own import is not ours.
        if frame and frame.f_globals["__name__"].startswith("harness"):
            effects.append(f"{frame.f_globals['__name__']}: {event}")

def settings():
    return [signal.getsignal(signal.SIGINT), signal.getsignal(signal.SIGTERM), threading.active_count()]

before = settings()
sys.addaudithook(watch)
for name in sys.argv[1:]:
    importlib.import_module(name)
if settings() != before:
    effects.append("a signal handler or a thread")
print(json.dumps({"effects": effects, "packages": sorted({name.split(".")[0] for name in sys.modules})}))
"""


def engine_files():
    return [path for path in sorted((ROOT / "harness").rglob("*.py")) if PLUGINS not in path.parents]


def import_watched(*modules):
    done = subprocess.run(
        [sys.executable, "-B", "-c", WATCHED_IMPORT, *modules], cwd=ROOT, capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (0, ""), done.stderr
    return json.loads(done.stdout)


def test_importing_the_engine_does_nothing_and_loads_neither_django_nor_celery():
    names = [".".join(path.relative_to(ROOT).with_suffix("").parts) for path in engine_files()]
    seen = import_watched(*(name.removesuffix(".__init__") for name in names))
    assert "harness" in seen["packages"]
    assert seen["effects"] == []
    assert not {"django", "celery", "kombu", "curation"} & set(seen["packages"])


def test_the_engine_does_not_import_the_app_inside_functions_either():
    forbidden = re.compile(r"^\s*(from|import) (django|celery|kombu|curation)\b", re.MULTILINE)
    assert [path for path in engine_files() if forbidden.search(path.read_text())] == []


def test_the_program_loads_nothing_heavy_before_a_command_runs():
    heavy = {"django", "celery", "pydantic", "rich", "pyarrow", "sqlalchemy", "tree_sitter", "waitress"}
    assert not heavy & set(import_watched("curation.cli")["packages"])
