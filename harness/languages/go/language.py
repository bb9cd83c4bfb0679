"""Go, as a `Language`."""

from collections.abc import Mapping

from harness.languages import common
from harness.languages.go import environment, paths, rules
from harness.languages.go import toolchain as toolchains
from harness.languages.manifests import Manifests

NAME = "go"
SUFFIXES: Mapping[str, str] = {".go": NAME}
MANIFESTS: tuple[str, ...] = ("go.mod",)
NEEDS_MANIFEST = False

# go.mod does not tell test dependencies from others, and every run uses the fix's.
_SHARED = Manifests({})

roles = paths.roles
configures_runner = paths.configures_runner
is_runner_hook = paths.is_runner_hook
inline_tests = common.no_inline_tests
is_shared = _SHARED.is_shared
divide = _SHARED.divide
without_tampering = _SHARED.without_tampering
nearest_tests = paths.nearest_tests
wanted_dependency = paths.wanted_dependency
project_of = paths.project_of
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
