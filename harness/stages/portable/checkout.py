"""The repository as a runner script finds it: plain files, and a shell to run things in."""

import os
import signal
import subprocess
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from harness.runners.base import Execution

_KEPT_OUTPUT = 200_000


class Files(Mapping[str, bytes]):
    """A `Tree` of what is there now, so also the files that a patch has added."""

    def __init__(self, root: Path) -> None:
        self._root = root
        command = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", "--exclude=node_modules"]
        listed = subprocess.run(command, cwd=root, stdout=subprocess.PIPE, check=True).stdout
        paths = sorted(map(os.fsdecode, listed.split(b"\0")))
        self._paths = dict.fromkeys(path for path in paths if (root / path).is_file())

    def __getitem__(self, path: str) -> bytes:
        if path not in self._paths:
            raise KeyError(path)
        return (self._root / path).read_bytes()

    def __contains__(self, path: object) -> bool:
        return path in self._paths

    def __iter__(self) -> Iterator[str]:
        return iter(self._paths)

    def __len__(self) -> int:
        return len(self._paths)


@dataclass
class Shell:
    prelude: str
    """Enters the component's folder and its environment."""
    output: bytearray = field(default_factory=bytearray)

    def execute(self, script: str, files: Mapping[str, bytes]) -> Execution:
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
            folder, report, temp = Path(name), Path(name, "report"), Path(name, "tmp")
            report.mkdir()
            temp.mkdir()
            for file, content in files.items():
                (report / file).write_bytes(content)
            (folder / "script").write_bytes(os.fsencode(self.prelude + script))
            variables = os.environ | {"PATCHMILL_REPORT": str(report), "TMPDIR": str(temp)}
            # Not a pipe, which a server that the tests leave behind would hold open.
            with (folder / "output").open("ab") as log:
                command = ["bash", str(folder / "script")]
                process = subprocess.Popen(
                    command, env=variables, stdin=subprocess.DEVNULL, stdout=log, stderr=log, process_group=0
                )
                status = process.wait()
            # A server that stayed would hold its port against the next execution.
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            output = (folder / "output").read_bytes()
            written = (report / "report").read_bytes() if (report / "report").is_file() else b""
        self.output += output
        del self.output[:-_KEPT_OUTPUT]
        return Execution(status if status >= 0 else 128 - status, output, written, None)
