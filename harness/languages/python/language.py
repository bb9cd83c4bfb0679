"""Python, as a `Language`."""

from harness.languages.python.environment import install_inputs, plain_commands, scripts, toolchain
from harness.languages.python.index import registry
from harness.languages.python.interpreters import available_toolchains
from harness.languages.python.paths import claims, configures_runner, is_runner_hook, roles
from harness.languages.python.rules import recipes
from harness.languages.python.shared import divide, is_shared, without_tampering
from harness.languages.python.suite import nearest_tests, wanted_dependency

NAME = "python"

__all__ = [
    "NAME",
    "available_toolchains",
    "claims",
    "configures_runner",
    "divide",
    "install_inputs",
    "is_runner_hook",
    "is_shared",
    "nearest_tests",
    "plain_commands",
    "recipes",
    "registry",
    "roles",
    "scripts",
    "toolchain",
    "wanted_dependency",
    "without_tampering",
]
