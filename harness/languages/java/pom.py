"""Reading pom.xml files, without Maven and so without the parents that lie outside the repository."""

import posixpath
import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from harness.git.tree import Tree
from harness.languages.common import folders_above, inside

POM = "pom.xml"
_REFERENCE = re.compile(r"\$\{([^}]+)\}")


@lru_cache(maxsize=512)
def parse(content: bytes) -> Element | None:
    """Without namespaces. Callers share the result, and must not change it."""
    # Maven knows HTML's entities. A POM has no use for its own, which could take all memory.
    content = re.sub(rb"&(?!(amp|lt|gt|quot|apos);)\w+;", b"?", content.lstrip())
    try:
        root = ElementTree.fromstring(content)
    except (ElementTree.ParseError, LookupError, ValueError):
        return None
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    return root


def at(tree: Tree, folder: str) -> Element:
    root = parse(tree.get(inside(folder, POM), b""))
    return Element("project") if root is None else root


def value(element: Element, path: str) -> str:
    return (element.findtext(path) or "").strip()


def canonical(element: Element, keep: Callable[[Element, Element], bool] = lambda parent, child: True) -> object:
    """Equal for elements that differ only in layout, comments, empty lists and the children that are not kept."""
    if not len(element):
        return (element.tag, " ".join((element.text or "").split()), *sorted(element.attrib.items()))
    children = [found for child in element if keep(element, child) and (found := canonical(child, keep))]
    return (element.tag, *children) if children else None


def references(element: Element) -> set[str]:
    return set(_REFERENCE.findall(" ".join(element.itertext())))


def modules(tree: Tree, folder: str) -> list[str]:
    """Those that are built without asking for a profile."""
    root = at(tree, folder)
    listed = [*root.iterfind("modules/module"), *root.iterfind("profiles/profile[activation]/modules/module")]
    paths = (posixpath.normpath(posixpath.join(folder, (each.text or "").strip())) for each in listed)
    return [path for path in paths if inside(path, POM) in tree]


def reactor(tree: Tree, root: str) -> list[str]:
    found = [root]
    for folder in found:
        found += [module for module in modules(tree, folder) if module not in found]
    return found


def reactor_root(tree: Tree, folder: str) -> str:
    """The outermost folder whose build includes this module."""
    outer = (each for each in reversed(list(folders_above(folder))) if inside(each, POM) in tree)
    return next((each for each in outer if folder in reactor(tree, each)), folder)


def lineage(tree: Tree, folder: str) -> Iterator[str]:
    """The module's folder, then those of its parents in the repository."""
    seen = set()
    while folder not in seen:
        seen.add(folder)
        yield folder
        root = at(tree, folder)
        relative = value(root, "parent/relativePath").removesuffix(POM) or ".."
        parent = posixpath.normpath(posixpath.join(folder, relative))
        wanted = value(root, "parent/artifactId")
        if wanted and value(at(tree, parent), "artifactId") == wanted:
            folder = parent


def with_upstream(tree: Tree, folder: str) -> list[str]:
    """The module, and the modules and parents of the repository that it is built from."""
    by_name = {value(at(tree, each), "artifactId"): each for each in reactor(tree, reactor_root(tree, folder))}
    found = [folder]
    for each in found:
        used = (value(dependency, "artifactId") for dependency in at(tree, each).iterfind("dependencies/dependency"))
        more = dict.fromkeys([*lineage(tree, each), *(by_name[name] for name in used if name in by_name)])
        found += [other for other in more if other not in found]
    return found


def properties(tree: Tree, folder: str) -> dict[str, str]:
    roots = [at(tree, each) for each in lineage(tree, folder)]
    return {each.tag: (each.text or "").strip() for root in reversed(roots) for each in root.iterfind("properties/*")}


def expand(text: str, known: dict[str, str]) -> str:
    for _ in range(4):
        text = _REFERENCE.sub(lambda match: known.get(match[1], match[0]), text)[:1000]
    return text.strip()
