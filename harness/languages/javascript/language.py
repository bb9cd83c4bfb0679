"""JavaScript and TypeScript, as one `Language`."""

from collections.abc import Mapping

from harness.languages import common
from harness.languages.javascript import environment, inputs, nodes, npmrc, packages, paths, rules
from harness.languages.javascript.shared import SHARED

NAME = "javascript"
SUFFIXES: Mapping[str, str] = {suffix: "typescript" if "ts" in suffix else NAME for suffix in paths.CODE}
MANIFESTS: tuple[str, ...] = (packages.MANIFEST,)
NEEDS_MANIFEST = True

roles = paths.roles
configures_runner = paths.configures_runner
is_runner_hook = paths.is_runner_hook
inline_tests = common.no_inline_tests
is_shared = SHARED.is_shared
divide = SHARED.divide
without_tampering = SHARED.without_tampering
nearest_tests = paths.nearest_tests
wanted_dependency = rules.wanted_dependency
project_of = rules.project_of
recipes = rules.recipes
available_toolchains = nodes.available_toolchains
describe_toolchains = nodes.describe_toolchains
toolchain = nodes.toolchain
packaged = nodes.packaged
install_inputs = inputs.install_inputs
install_essence = inputs.install_essence
scripts = environment.scripts
plain_commands = environment.plain_commands
registry = npmrc.registry
