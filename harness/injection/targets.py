"""The files that a bug may go into."""

import posixpath
import re
from collections.abc import Sequence
from dataclasses import dataclass

from harness.environments.projects import Project, is_within, touched_projects
from harness.languages.base import Role
from harness.languages.conventions import looks_generated
from harness.languages.layout import Layout, language_by_name_of
from harness.mutation.grammars import grammar_of
from harness.records import printable
from harness.states import States

_NOT_THE_PRODUCT = re.compile(
    r"(^|/)(_?vendor(ed)?|third[_-]?party|node_modules|dist|_?examples?|samples?|demos?|bench(es|marks?)?|fuzz"
    r"|(__)?generated(__)?)/|^(build|scripts|docs?)/",
    re.I,
)
_NOT_WRITTEN_AS_CODE = re.compile(
    r"(\.min|\.bench|\.config|\.d|\.pb|_pb2(_grpc)?|[._]generated)\.\w+$"
    r"|(^|/)(setup|noxfile|conftest|[gG]runtfile|gulpfile)\.\w+$"
)
_JAVA_PACKAGES = re.compile(r"(?<=src/main/java/).*/")
_LARGEST = 500_000


@dataclass(frozen=True)
class Target:
    project: Project
    sources: tuple[str, ...]


def targets_in(head: States, within: Sequence[str] = ()) -> list[Target]:
    """The projects that have both tests and source files to edit, largest first. `head` has no patches."""
    layout = head.layout
    projects = sorted(touched_projects(head), key=lambda project: -len(project.folder.lstrip(".")))
    paths = [path for path in layout.tree if is_within(path, within) and _is_named_as_product(path)]
    sources: list[list[str]] = [[] for _ in projects]
    for path, role in layout.roles(paths).items():
        language = layout.language(path)
        around = (n for n, each in enumerate(projects) if each.language is language and is_within(path, [each.folder]))
        if role is Role.SOURCE and (number := next(around, None)) is not None and _is_written_by_hand(path, layout):
            sources[number].append(path)
    found = [Target(project, tuple(own)) for project, own in zip(projects, sources, strict=True) if own]
    return sorted(found, key=lambda target: (-len(target.sources), target.project.folder))


def is_beside_the_product(path: str) -> bool:
    """A package called `com.example` is no folder of examples."""
    return bool(_NOT_THE_PRODUCT.search(_JAVA_PACKAGES.sub("", path)))


def _is_named_as_product(path: str) -> bool:
    is_code = grammar_of(path) is not None and printable(path) == path
    return is_code and not is_beside_the_product(path) and not _NOT_WRITTEN_AS_CODE.search(path)


def _is_written_by_hand(path: str, layout: Layout) -> bool:
    """And is what a patch may mend: scoring undoes edits of whatever steers the build or the runner."""
    language, source = layout.language(path), layout.tree[path]
    steers = language.is_shared(path) or language.configures_runner(path) or language.is_runner_hook(path, layout.tree)
    own = language is language_by_name_of(path) and posixpath.basename(path) not in language.MANIFESTS
    return own and not steers and len(source) <= _LARGEST and b"\0" not in source and not looks_generated(source)
