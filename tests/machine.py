"""What tests need of the machine."""

import os
import shutil

import pytest


def missing(what):
    """Skips on a developer's machine. CI installs everything, so there it is a failure."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(what)


def require(program):
    if not shutil.which(program):
        missing(f"{program} is not installed")
