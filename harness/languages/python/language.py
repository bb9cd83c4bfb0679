"""Python, as a `Language`."""

from collections.abc import Mapping

from harness.languages import common
from harness.languages.python import environment, index, interpreters, paths, project, rules, suite
from harness.languages.python.shared import SHARED

NAME = "python"
SUFFIXES: Mapping[str, str] = dict.fromkeys((".py", ".pyi", ".pyx", ".pxd"), NAME)
MANIFESTS: tuple[str, ...] = project.MANIFESTS
NEEDS_MANIFEST = False

roles = paths.roles
configures_runner = paths.configures_runner
is_runner_hook = paths.is_runner_hook
inline_tests = common.no_inline_tests
is_shared = SHARED.is_shared
divide = SHARED.divide
without_tampering = SHARED.without_tampering
nearest_tests = suite.nearest_tests
wanted_dependency = suite.wanted_dependency
project_of = rules.project_of
recipes = rules.recipes
available_toolchains = interpreters.available_toolchains
describe_toolchains = interpreters.describe_toolchains
toolchain = environment.toolchain
packaged = environment.packaged
install_inputs = environment.install_inputs
install_essence = common.whole_input
scripts = environment.scripts
plain_commands = environment.plain_commands
registry = index.registry
