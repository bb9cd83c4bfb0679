"""Which files of a JavaScript project are tests, and which are made by its build."""

import posixpath
import re
from collections.abc import Sequence

from harness.git.tree import Tree
from harness.languages import common
from harness.languages.base import Role
from harness.languages.javascript.packages import MANIFEST, package_in

CODE = (".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts")

_SUFFIX = r"\.[cm]?[jt]sx?"
_TEST_FILE = re.compile(rf".*[._](test|spec|e2e-spec|cy){_SUFFIX}")
# `regexp-test.js` and `spec.js` may be features, so these count only if they hold tests.
_LOOSE_TEST_FILE = re.compile(rf"(tests?|spec|test[-_.].*|.*[-.](tests?|specs?)|.*(Test|Spec)){_SUFFIX}")
_TYPE_TEST = re.compile(r".*\.(test|spec)-d\.[cm]?tsx?")
_TEST_FOLDER = re.compile(r"tests?|__\w*(tests?|specs?|mocks?|snapshots|fixtures)__|tap-snapshots|test-d|.*[_-]tests")
_FEATURE_CALLED_TEST = re.compile(r"(^|/)(commands?|tasks)/test$")
_TOP_TEST_FOLDER = re.compile(r"specs?|e2e|cypress|fixtures|testdata|tests?[-_].*")
_SUPPORT_FOLDER = re.compile(r"(^|/)_*(fixtures?|mocks|snapshots|node_modules)_*/")
_SUPPORT_FILE = re.compile(
    r".*\.snap|(setup-?[Tt]ests?|test[-_.]?([Ss]etup|[Uu]tils?|[Hh]elpers?)|(jest|vitest|mocha)[.-]?[Ss]etup.*)"
    + _SUFFIX
)
_DEPENDENCY_PATCH = re.compile(r"(^|/)patches/[^/]+\.patch$")
_DEFINES_TESTS = re.compile(
    rb"(?<![.\w$])(describe|it|test|suite|context|specify|tape)(\.\w+)*\s*[(`]"
    rb"|['\"](node:test|tape|tap|ava)['\"]"
)
_ASSERTS = re.compile(rb"\b(assert|expect)\b")
_RUNNER_SETTINGS = re.compile(
    r"(jest|vitest|ava|karma|playwright|cypress)([.-][\w-]+)*\.(config|conf|workspace|projects)(\.[\w-]+)+"
    r"|\.mocharc(\..*)?|mocha\.opts|\.taprc|\.(nyc|c8)rc(\..*)?|node\.config\.json"
    r"|jest(\.(base|unit|preset|shared))?\.json|jest\.(base|unit|preset|shared)\.[cm]?[jt]s"
)
_TEST_COMPILER_SETTINGS = re.compile(r"tsconfig[.-](tests?|spec|jest|vitest)\.json")
_LOCKS = ("package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "bun.lockb")
_TOOL_SETTINGS = re.compile(r"(eslint|prettier|commitlint)\.config\..*|(tslint|biome|renovate|bower|jsr)\.json")
_COMPILER_SETTINGS = re.compile(r"\.babelrc(\..*)?|\.swcrc")
_BUNDLE = re.compile(r".*\.(min\.[cm]?js|[cm]?js\.map)")
_COMPILES = re.compile(r"\b(babel|tsc|swc|buble|tsup|rollup|esbuild|microbundle)\b")
_OUTPUT_FOLDERS = ("dist", "lib", "es", "esm", "cjs", "umd", "build", "out")
_LEADING_FOLDERS = re.compile(rf"^((src|source|compiled|\.?tmp|({'|'.join(_OUTPUT_FOLDERS)})([.-]\w+)?)/)+")


def roles(paths: Sequence[str], tree: Tree) -> dict[str, Role]:
    return {path: role(path, tree) for path in paths}


def role(path: str, tree: Tree) -> Role:
    name = posixpath.basename(path)
    if _RUNNER_SETTINGS.fullmatch(name) or _TEST_COMPILER_SETTINGS.fullmatch(name):
        return Role.TEST_SETTINGS
    # Patches to dependencies are installed once, for both sides.
    if _DEPENDENCY_PATCH.search(path) or (name.startswith("vite.config.") and _sets_up_vitest(path, tree)):
        return Role.TEST_SETTINGS
    if _in_test_folder(path, tree):
        return Role.TEST if _holds_tests(path, tree) else Role.TEST_SUPPORT
    if "node_modules" in path.split("/"):
        return Role.OTHER
    if _TEST_FILE.fullmatch(name) or _TYPE_TEST.fullmatch(name):
        return Role.TEST
    if _LOOSE_TEST_FILE.fullmatch(name) and _looks_like_tests(path, tree):
        return Role.TEST
    if _SUPPORT_FILE.fullmatch(name):
        return Role.TEST_SUPPORT
    if _COMPILER_SETTINGS.fullmatch(name):
        return Role.SOURCE
    beside = common.is_beside_the_code(path) or common.is_documentation(path) or "/.changeset/" in path
    if beside or name in _LOCKS or _TOOL_SETTINGS.fullmatch(name) or is_generated(path, tree):
        return Role.OTHER
    return Role.SOURCE


def _in_test_folder(path: str, tree: Tree) -> bool:
    for folder in common.folders_above(path):
        parent, name = posixpath.split(folder)
        at_top = not parent or f"{parent}/{MANIFEST}" in tree
        # `packages/test` is a package like its neighbours.
        is_package = not at_top and posixpath.basename(parent) == "packages" and f"{folder}/{MANIFEST}" in tree
        if _FEATURE_CALLED_TEST.search(folder) and not _holds_tests(path, tree):
            continue
        if (_TEST_FOLDER.fullmatch(name) and not is_package) or (at_top and _TOP_TEST_FOLDER.fullmatch(name)):
            return True
    return False


def _sets_up_vitest(path: str, tree: Tree) -> bool:
    return bool(re.search(rb"\btest\s*:\s*\{", tree.get(path, b"")))


def _holds_tests(path: str, tree: Tree) -> bool:
    if not path.endswith(CODE) or _SUPPORT_FOLDER.search(path):
        return False
    name = posixpath.basename(path)
    named = _TEST_FILE.fullmatch(name) or _TYPE_TEST.fullmatch(name)
    return bool(named or path not in tree or _DEFINES_TESTS.search(tree[path]))


def _looks_like_tests(path: str, tree: Tree) -> bool:
    if re.fullmatch(rf"tests?{_SUFFIX}", path):
        return True
    source = tree.get(path, b"")
    return bool(_DEFINES_TESTS.search(source) and (_ASSERTS.search(source) or re.search(rb"\bt\.\w+\(", source)))


def is_generated(path: str, tree: Tree) -> bool:
    """Whether the project's build writes this file, as far as names and scripts show."""
    if _BUNDLE.fullmatch(path):
        return True
    folder = next((each for each in common.folders_above(path) if common.inside(each, MANIFEST) in tree), None)
    if folder is None:
        return False
    own = path.removeprefix(common.inside(folder, ""))
    top, slash, _ = own.partition("/")
    scripts = " ".join(package_in(folder, tree).scripts.values())
    if not slash and own.endswith(".js") and f"{path[:-3]}.min.js" in tree:
        return any(common.inside(folder, f"src/index{suffix}") in tree for suffix in CODE)
    if top == "dist" and slash:
        return bool(re.search(r"build|tsc|rollup|webpack|babel|grunt|gulp", scripts))
    if own.endswith(".js") and f"{path[:-3]}.ts" in tree and re.search(r"\btsc\b", scripts):
        return True
    if not own.endswith(CODE) or top == "src" or not _COMPILES.search(scripts):
        return False
    stems = [stem_of(own)] if top in _OUTPUT_FOLDERS and slash else []
    if re.search(r"(-d|--out-dir) \./?(\s|$)", scripts):
        stems.append(posixpath.splitext(own)[0])
    return any(common.inside(folder, f"src/{stem}{suffix}") in tree for stem in stems for suffix in CODE)


def stem_of(path: str) -> str:
    """What a source file and its compiled form have in common, given their paths within the package."""
    return re.sub(rf"(\.d)?{_SUFFIX}$", "", _LEADING_FOLDERS.sub("", path))


def test_files(folder: str, tree: Tree) -> list[str]:
    prefix = common.inside(folder, "")
    return [path for path in tree if path.startswith(prefix) and path.endswith(CODE) and role(path, tree) is Role.TEST]


def nearest_tests(changed: Sequence[str], tree: Tree) -> list[str]:
    return common.nearest_by_name(changed, test_files(".", tree), tree)


def configures_runner(path: str) -> bool:
    if "node_modules/" in path:
        return "node_modules/." not in path  # Caches and generated clients.
    return bool(_RUNNER_SETTINGS.fullmatch(posixpath.basename(path)))


def is_runner_hook(path: str, tree: Tree) -> bool:
    """Installed packages, and the settings through which a compiler could rewrite the tests or stop checking them."""
    steering = r"(vite|babel|craco)\.config\.\w+|\.babelrc(\..*)?|\.swcrc|config-overrides\.js|tsconfig.*\.json"
    return "node_modules" in path.split("/") or bool(re.fullmatch(steering, posixpath.basename(path)))
