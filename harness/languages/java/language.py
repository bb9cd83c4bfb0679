"""Java, as a `Language`."""

from collections.abc import Mapping

from harness.languages import common
from harness.languages.java import environment, jdks, paths, repositories, rules, shared
from harness.languages.java import toolchain as toolchains

NAME = "java"
SUFFIXES: Mapping[str, str] = {".java": NAME}
MANIFESTS: tuple[str, ...] = rules.MANIFESTS
NEEDS_MANIFEST = True

roles = paths.roles
configures_runner = paths.configures_runner
is_runner_hook = paths.is_runner_hook
inline_tests = common.no_inline_tests
is_shared = shared.SHARED.is_shared
divide = shared.SHARED.divide
without_tampering = shared.SHARED.without_tampering
nearest_tests = paths.nearest_tests
wanted_dependency = paths.wanted_dependency
project_of = rules.project_of
recipes = rules.recipes
available_toolchains = jdks.available_toolchains
describe_toolchains = jdks.describe_toolchains
toolchain = toolchains.toolchain
packaged = toolchains.packaged
install_inputs = environment.install_inputs
install_essence = shared.install_essence
scripts = environment.scripts
plain_commands = environment.plain_commands
registry = repositories.registry
