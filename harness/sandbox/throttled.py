"""A limit on how many commands run at once."""

import threading

from harness.sandbox.base import Command, Finished, Mount, Sandbox


class Throttled:
    """A command's time limit starts when it gets its turn, so waiting never makes a time-out."""

    def __init__(self, sandbox: Sandbox, at_once: int) -> None:
        self.name, self.overlays, self.images = sandbox.name, sandbox.overlays, sandbox.images
        self._sandbox = sandbox
        self._turns = threading.Semaphore(at_once)
        # An install spends much of its time waiting for a registry, so one may run beside the rest.
        self._spare = threading.Semaphore(at_once > 1)

    def path(self, mount: Mount) -> str:
        return self._sandbox.path(mount)

    def run(self, command: Command, stop: threading.Event | None = None) -> Finished:
        if command.network and self._spare.acquire(blocking=False):
            try:
                return self._sandbox.run(command, stop)
            finally:
                self._spare.release()
        with self._turns:
            return self._sandbox.run(command, stop)
