"""Recipes for Go modules, and for projects from before there were any."""

import posixpath
import re
import shlex
from dataclasses import replace

from harness.git.tree import Tree, subtree, text
from harness.languages import common
from harness.languages.base import Situation
from harness.languages.go import modules
from harness.languages.go.paths import is_vendored
from harness.languages.go.toolchain import suitable_versions
from harness.records import Component

_MODULE = re.compile(rb"\bmodule\b")
# The proxy cannot be asked for a date, so each direct dependency is walked back to its last release by then.
_AS_OF = (
    "for module in $(go list -m -f '{{if not (or .Main .Indirect)}}{{.Path}}{{end}}' all); do chosen=; "
    "for version in $(go list -m -versions -f '{{range .Versions}}{{println .}}{{end}}' $module | tac); do "
    "made=$(go list -m -f '{{.Time.Unix}}' $module@$version) || continue; chosen=$version; "
    '[ $made -le "$RESOLVED_AT" ] && break; done; [ -z $chosen ] || go get $module@$chosen || true; done'
)


def recipes(situation: Situation) -> list[Component]:
    tree, start = subtree(situation.after, situation.folder), subtree(situation.start, situation.folder)
    common.require_readable(common.inside(situation.folder, "go.mod"), situation.after, _MODULE.search, "go.mod syntax")
    manifest = text(tree, "go.mod")
    needed = re.match(r"\d+(\.\d+)*", modules.first_word(manifest, "go"))
    versions = (
        [situation.version] if situation.version else suitable_versions(needed[0] if needed else "1", situation.date)
    )
    best = Component("go", versions[0], "go-test", situation.folder, pinned=True)
    if is_vendored(situation.folder, situation.after):
        layout = {"GOFLAGS": "-mod=vendor"} if manifest else {"GO_IMPORT_PATH": modules.guessed_module_path(tree)}
        guesses = [replace(best, variables=layout)]
    elif manifest:
        guesses = [replace(best, install=(*_siblings(situation), *_dropped(text(start, "go.mod"), manifest)))]
    else:
        guesses = _before_modules(replace(best, pinned=False, resolved_at=situation.date), tree, start)
    return [guesses[0], *(replace(guesses[0], version=version) for version in versions[1:]), *guesses[1:]]


def _siblings(situation: Situation) -> list[str]:
    """Modules of the same go.work come from the workspace, never from a proxy."""
    tree, folder = situation.after, situation.folder
    above = common.folders_above(common.inside(folder, "go.mod"))
    root = next((each for each in above if common.inside(each, "go.work") in tree), ".")
    used = modules.directives(text(tree, common.inside(root, "go.work")), "use")
    others = {posixpath.normpath(posixpath.join(root, words[0])) for words in used} - {folder}
    names = {other: modules.first_word(text(tree, common.inside(other, "go.mod")), "module") for other in others}
    return [
        "go mod edit " + shlex.quote(f"-replace={name}=./{posixpath.relpath(f'/{other}', f'/{folder}')}")
        for other, name in sorted(names.items())
        if name
    ]


def _dropped(old: str, new: str) -> list[str]:
    """One environment serves both sides, so it also holds what only the starting state asks for."""
    kept = modules.requirements(new)
    gone = {name: version for name, version in modules.requirements(old).items() if name not in kept}
    return [f"go get {shlex.quote(f'{name}@{version}')} || true" for name, version in gone.items()]


def _before_modules(component: Component, tree: Tree, start: Tree) -> list[Component]:
    own = modules.guessed_module_path(tree)
    imported = modules.imported_packages(tree) | modules.imported_packages(start)
    wanted = sorted(name for name in imported if not f"{name}/".startswith(f"{own}/"))
    # An old language version, since 1.22 changed what a loop variable is.
    steps = [f"go mod init {shlex.quote(own)}", "go mod edit -go=1.16"]
    steps += [f"go get {shlex.quote(name)} || true" for name in wanted]
    newest = replace(component, install=tuple(steps), resolved_at=None, pinned=not wanted)
    return [replace(component, install=(*steps, "go mod tidy -e", _AS_OF)), newest] if wanted else [newest]
