"""Rust, as a `Language`."""

from collections.abc import Mapping

from harness.languages import common
from harness.languages.rust import cargo, environment, paths, rules
from harness.languages.rust import toolchain as toolchains

NAME = "rust"
SUFFIXES: Mapping[str, str] = {".rs": NAME}
MANIFESTS: tuple[str, ...] = ("Cargo.toml",)
NEEDS_MANIFEST = True

roles = paths.roles
configures_runner = paths.configures_runner
is_runner_hook = paths.is_runner_hook
inline_tests = paths.inline_tests
is_shared = cargo.SHARED.is_shared
divide = cargo.SHARED.divide
without_tampering = cargo.SHARED.without_tampering
nearest_tests = paths.nearest_tests
wanted_dependency = paths.wanted_dependency
project_of = cargo.project_of
recipes = rules.recipes
available_toolchains = toolchains.available_toolchains
describe_toolchains = toolchains.describe_toolchains
toolchain = toolchains.toolchain
packaged = toolchains.packaged
install_inputs = environment.install_inputs
install_essence = common.whole_input
scripts = environment.scripts
plain_commands = environment.plain_commands
registry = environment.registry
