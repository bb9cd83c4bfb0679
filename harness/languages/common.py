"""Rules that hold in every language."""

import posixpath
import re
from collections.abc import Callable, Iterable, Iterator, Sequence

from harness.errors import SetupError
from harness.git.tree import Tree, text
from harness.records import Component

DOCUMENTATION_FOLDERS = (
    "doc",
    "docs",
    "documentation",
    "changelog",
    "changelog.d",
    "changes",
    "news",
    "newsfragments",
)
PROSE = (".md", ".mdx", ".rst", ".adoc")
_BESIDE_THE_CODE = re.compile(
    r"(readme|changelog|changes|history|news|authors|contributors|contributing|licen[cs]e|copying|notice|todo)"
    r"([._-].*)?|.*\.lock|mkdocs\.ya?ml|codeowners",
    re.IGNORECASE,
)
_CODE = re.compile(r".*\.(pyi?|[cm]?[jt]sx?|go|rs|java)")
_NO_SERVICE = re.compile(
    r"[Cc]onnection ?[Rr]efused|ECONNREFUSED|[Nn]etwork is unreachable|Temporary failure in name resolution"
    r"|Name or service not known|cannot open shared object file|EAI_AGAIN|UnknownHostException"
    r"|could not connect to server|connection to server .* failed"
)
_TEST_DATA = re.compile(
    r"(^|/)[._]*(tests?([_-]?(data|files|cases|fixtures|resources|assets|inputs|vectors))?|fixtures|golden)/"
)
_TEST_AFFIX = re.compile(r"^(unit)?test_|^Test(?=[A-Z])|[._-](tests?|spec)$|(Tests?|TestCase|IT)$")


def is_beside_the_code(path: str) -> bool:
    """Release notes, licences, lock files, and the settings of CI and editors."""
    name = posixpath.basename(path)
    return path.startswith(".") or bool(_BESIDE_THE_CODE.fullmatch(name) and not _CODE.fullmatch(name))


def is_test_data(path: str) -> bool:
    """For a file that is not code, whose folder's name is all there is to go by."""
    return bool(_TEST_DATA.search(path))


def is_documentation(path: str) -> bool:
    top, slash, _ = path.partition("/")
    return path.endswith(PROSE) or bool(slash and top.lower() in DOCUMENTATION_FOLDERS)


def folders_above(path: str) -> Iterator[str]:
    """Innermost first, and last the root, as "."."""
    while path := posixpath.dirname(path):
        yield path
    yield "."


def inside(folder: str, name: str) -> str:
    return name if folder == "." else f"{folder}/{name}"


def nearest_by_name(changed: Sequence[str], tests: Iterable[str], tree: Tree) -> list[str]:
    """Of the test files, those that are named after a changed file, mention it or lie beside it; nearest first."""

    def stem(path: str) -> str:
        return posixpath.basename(re.sub(r"/(__init__|index|mod)$", "", posixpath.splitext(path)[0]))

    stems = set(map(stem, changed))
    folders = set(map(posixpath.dirname, changed))
    mentions = re.compile(rf"\b({'|'.join(map(re.escape, sorted(stems)))})\b")

    def nearness(path: str) -> int:
        named_after = _TEST_AFFIX.sub("", stem(path)) in stems
        folder = posixpath.dirname(path)
        beside = not folders.isdisjoint({folder, re.sub(r"/_?_?tests?_?_?$", "", folder)})
        return 4 * named_after + 2 * bool(mentions.search(text(tree, path))) + beside

    scores = {path: nearness(path) for path in tests if path not in changed}
    return sorted(filter(scores.__getitem__, scores), key=lambda path: (-scores[path], path))


def wanted_service(message: str) -> str | None:
    service = _NO_SERVICE.search(message)
    return f"a service or system library ({service[0]})" if service else None


def require_readable(path: str, tree: Tree, parse: Callable[[bytes], object], syntax: str) -> None:
    """Raises SetupError for a manifest that is there and that `parse` gives None for. Defaults would hide the fault."""
    if path in tree and parse(tree[path]) is None:
        raise SetupError(f"{path} is not valid {syntax} in UTF-8 at this commit, so the project cannot be built.")


def no_inline_tests(path: str) -> None:
    """`Language.inline_tests`, where tests always have files of their own."""


def whole_input(component: Component, path: str, content: bytes) -> bytes:
    """`Language.install_essence`, where any change to an input may matter."""
    return content
