"""The licence of a state of a repository, from all that its folders say. In doubt, it is the stricter reading."""

import posixpath
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from harness.git.tree import Tree
from harness.languages.common import folders_above
from harness.licences import expressions, manifests, texts
from harness.licences.records import Statement, Verdict
from harness.records import digest, printable

_NAMED = re.compile(r"(?i)(?:^|[-_. ])(?:(?:un)?licen[cs](?:es?|ing)|copying|eula|commons[-_ ]?clause)(?:$|[-_. \d])")
_NOT_PROSE = re.compile(
    r"(?i)\.(?:py[ic]?|[cm]?[jt]sx?|go|rs|java|kt|scala|groovy|gradle|rb|php|cs|c|cc|cpp|h|hpp|sh|bat|ps1|vue|s?css"
    r"|json|ya?ml|toml|xml|ini|cfg|lock|properties|png|svg|jpe?g|gif|snap|map|sql|proto|tm?pl|in|template|header)$"
)
_HEADER_BYTES = 2000


@dataclass
class _Folder:
    files: list[Statement] = field(default_factory=list)
    manifests: list[Statement] = field(default_factory=list)

    @property
    def said(self) -> list[Statement]:
        return [*self.files, *self.manifests]


def folder_of(path: str) -> str | None:
    """The folder that a licence file or a manifest speaks for. None for any other file."""
    folder, _, name = path.rpartition("/")
    outer, _, parent = folder.rpartition("/")
    if name in manifests.READERS:
        return folder or "."
    if _NOT_PROSE.search(name) or name.startswith("."):
        return None
    if parent.lower() in ("licenses", "licences"):
        return outer or "."
    return (folder or ".") if _NAMED.search(name) else None


def judge(trees: Sequence[Tree], touched: Collection[str], *, whole: bool = False) -> Verdict:
    """Of the root, the folders above the `touched` files and those files' own tags; if `whole`, of every folder."""
    wanted = {".", *(folder for path in touched for folder in folders_above(path))}
    found: list[str] = []
    doubts, statements = [], []
    for tree in trees:
        folders = _folders(tree, None if whole else wanted)
        folders |= _tagged(tree, touched, folders["."])
        said = [each for folder in folders.values() for each in folder.said]
        statements += said
        doubts += [f"{each.path} {each.doubt}." for each in said if each.doubt]
        settled = {}
        for name, folder in sorted(folders.items()):
            settled[name], doubt = _settled(folder, folders["."])
            doubts += filter(None, [doubt])
        found += settled.values()
        # A workspace may license each of its packages, and not itself.
        covered = (any(settled.get(each) and folders[each].files for each in folders_above(path)) for path in touched)
        if not (settled["."] or (touched and not whole and all(covered))):
            doubts.append("It has no licence file, and no manifest names a licence.")
    expression = expressions.all_of(found)
    if len(expression) > expressions.LONGEST:
        doubts.append("It has too many licences to name.")
    evidence = tuple(sorted(dict.fromkeys(statements), key=lambda each: (each.path.count("/"), each.path)))
    return Verdict("" if doubts else expression, doubts[0] if doubts else "", evidence)


def _folders(tree: Tree, wanted: Collection[str] | None) -> dict[str, _Folder]:
    folders = {".": _Folder()}
    for path in tree:
        if (name := folder_of(path)) is None or (wanted is not None and name not in wanted):
            continue
        folder = folders.setdefault(name, _Folder())
        if path.rpartition("/")[2] not in manifests.READERS:
            folder.files.append(texts.read(path, tree[path]))
            continue
        statements, pointed = manifests.read(path, tree[path])
        folder.manifests += statements
        for target in (posixpath.normpath(f"{name}/{each}") for each in pointed):
            if target not in tree:
                doubt = f"points to {printable(target)[:100]}, which is not there"
                folder.manifests.append(Statement(printable(path), doubt=doubt, key=digest(target)))
            elif folder_of(target) != name:
                folder.files.append(texts.read(target, tree[target]))
    return folders


def _tagged(tree: Tree, paths: Iterable[str], root: _Folder) -> dict[str, _Folder]:
    """Files as folders of their own. A tag that only repeats the root is left out, or no two tasks share a verdict."""
    said = {each.expression for each in root.said if each.expression}
    repeats = {each for each in said if " OR " in each} or said
    found = {}
    for path in paths:
        header = tree[path][:_HEADER_BYTES].decode(errors="replace") if path in tree else ""
        tags = (manifests.statement(path, tag) for tag in texts.tags(header))
        if news := [each for each in tags if each.expression not in repeats]:
            found[path] = _Folder(manifests=news)
    return found


def _settled(folder: _Folder, root: _Folder) -> tuple[str, str]:
    """The folder's expression, or a doubt. Texts all apply, unless a manifest offers a choice among them."""
    held, declared = _families(folder.files), [each for each in folder.manifests if each.expression]
    own, above = _families(folder.said), _families(root.said)
    for each in folder.said:
        if loose := texts.unbacked(each.mentions, {*own, *above}):
            return "", f"{each.path} names {loose[0]}, and no licence file has its text."
    # What it names of the root's licences applies here, even where the root offers a choice.
    named = texts.unbacked((name for each in folder.said for name in each.mentions), own)
    borrowed = [term for family, term in above.items() if texts.unbacked(named, [family]) != named]
    if folder is root and not held and [(each.path, each.expression) for each in declared] == [("package.json", "ISC")]:
        return "", "Only package.json names a licence, and ISC is what `npm init` writes unasked."
    if not held:
        return expressions.all_of([*(each.expression for each in declared), *borrowed]), ""
    for each in declared:
        if not expressions.holds(each.expression, lambda term: expressions.family(term) in held):
            texts_say = expressions.all_of(held.values())
            return "", f"{each.path} says {each.expression}, but the licence files hold {texts_say}."
    # A choice counts only where each of its licences has its text.
    kept = [each for each in declared if set(_families([each])) <= set(held)]
    # Its classifiers list a manifest's choices one by one. Another manifest that offers none still binds.
    offering = {each.path for each in kept if " OR " in each.expression}
    kept = [each for each in kept if " OR " in each.expression or each.path not in offering]
    rest = (term for name, term in held.items() if name not in _families(kept))
    return expressions.all_of([*(each.expression for each in kept), *rest, *borrowed]), ""


def _families(statements: Iterable[Statement]) -> Mapping[str, str]:
    return {expressions.family(term): term for each in statements for term in expressions.terms(each.expression)}
