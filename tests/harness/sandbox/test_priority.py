import os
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
