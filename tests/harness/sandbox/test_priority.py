import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness.sandbox.base import Command
from tests.program import eventually


def test_a_sandbox_has_the_niceness_of_its_caller_and_so_has_its_session(native_sandbox):
    def output(script):
        return native_sandbox.run(Command(script)).output.decode()

    def check():
        niceness = os.nice(3)
        assert output("nice") == f"{niceness}\n"
        if Path("/proc/self/autogroup").exists():
            # The kernel refuses a change that comes right after another program's.
            eventually(lambda: output("cat /proc/self/autogroup").endswith(f"nice {niceness}\n"))

    # Niceness cannot be taken back, but it ends with its thread.
    with ThreadPoolExecutor(1) as thread:
        thread.submit(check).result()


def test_giving_way_leaves_a_shells_session_alone():
    lowering = "import os; from harness.sandbox import priority; priority.lower(3); print(os.nice(0))"
    script = f'"$0" -c "{lowering}"; cat /proc/self/autogroup; true'
    shell = subprocess.run(["bash", "-c", script, sys.executable], start_new_session=True, capture_output=True)
    niceness, *session = shell.stdout.decode().splitlines()
    assert int(niceness) == min(19, os.nice(0) + 3)
    assert all(line.endswith("nice 0") for line in session)
