"""The formats that patchmill writes. Adding one takes a module, a line here, and its name in the `export` command."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from harness.formats.exported import Writer, WriterOptions
from harness.formats.patchbench_writer import PatchbenchWriter

NATIVE = "patchbench"


@dataclass(frozen=True)
class Format:
    make: Callable[[Path, WriterOptions], Writer]
    about: str


WRITERS = {
    NATIVE: Format(PatchbenchWriter, "For Hugging Face datasets, and for patchmill's own checkout and score."),
}
