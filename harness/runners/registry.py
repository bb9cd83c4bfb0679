from harness.runners import pytest
from harness.runners.base import Runner

RUNNERS: dict[str, Runner] = {
    "pytest": pytest,
}
