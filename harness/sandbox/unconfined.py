"""No sandbox: commands keep their limits and a clean environment, but see all that the user does."""

import tempfile
import threading
from contextlib import ExitStack
from pathlib import Path

from harness.locking import remove_tree
from harness.sandbox.base import Command, Finished, Images, Mount, base_variables
from harness.sandbox.copies import restored_afterwards
from harness.sandbox.supervise import supervise


class Unconfined:
    name = "none"
    overlays = False
    images: Images | None = None

    def path(self, mount: Mount) -> str:
        return str(mount.source)

    def run(self, command: Command, stop: threading.Event | None = None) -> Finished:
        with ExitStack() as stack:
            temp = tempfile.mkdtemp(prefix="patchmill-")
            stack.callback(remove_tree, Path(temp))
            for mount in command.mounts:
                if mount.access == "throwaway":
                    stack.enter_context(restored_afterwards(mount.source))
            return supervise((), command, base_variables(temp) | dict(command.variables), stop)
