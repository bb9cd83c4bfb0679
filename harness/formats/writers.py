"""The formats that patchmill writes. Adding one takes a module, a line here, and its name in the `export` command."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from harness.formats.exported import Writer, WriterOptions
from harness.formats.featurebench import FeaturebenchWriter
from harness.formats.harnesses.harbor import HarborWriter
from harness.formats.harnesses.swe_factory import SweFactoryWriter
from harness.formats.harnesses.swebench import SwebenchWriter
from harness.formats.patchbench_writer import PatchbenchWriter

NATIVE = "patchbench"


@dataclass(frozen=True)
class Format:
    make: Callable[[Path, WriterOptions], Writer]
    about: str


WRITERS = {
    NATIVE: Format(PatchbenchWriter, "For Hugging Face datasets, and for patchmill's own checkout and score."),
    "swebench": Format(SwebenchWriter, "Rows and a task repository for SWE-bench 5."),
    "harbor": Format(HarborWriter, "A folder for each task, with a test script that writes a reward."),
    "featurebench": Format(FeaturebenchWriter, "Records of tasks and environments. It cannot hold every task."),
    "swe-factory": Format(SweFactoryWriter, "A Dockerfile and an evaluation script for each task."),
}
