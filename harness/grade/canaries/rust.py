"""Canaries for libtest and rustdoc."""

import re
from collections.abc import Iterator, Sequence

from tree_sitter import Node

from harness.grade.canaries.base import Canary, Host, at_the_end
from harness.languages.parsing import field_text, find
from harness.languages.rust.pieces import Piece, pieces_of

_WRONG = {"assert!": "(false)", "assert_eq!": "(1, 2)", "assert_ne!": "(1, 1)"}
_RUN_EXAMPLE = re.compile(r"```[ ,]*(rust)?[ \t]*\r?\n((?s:.*))```")
# An example passes if its process exits with status 0, however early. This copy passes only if it does not.
_EXAMPLE = """\
/// ```should_panic
/// let _ = (|| {{
{lines}/// }})();
/// panic!();
/// ```
#[allow(dead_code)]
fn {name}() {{}}
"""


def canaries(host: Host, names: Iterator[str]) -> list[Canary]:
    if not _functions(host):
        return _for_examples(host, next(names))
    name = next(names)
    found = [Canary(name, False, f" #[test] fn {name}() {{ assert!(false); }}")]
    for macro, arguments in _WRONG.items():
        if macro in host.source:
            name = next(names)
            found.append(Canary(name, True, f" #[test] #[should_panic] fn {name}() {{ {macro}{arguments}; }}"))
    return found


def insert(host: Host, source: bytes, code: bytes) -> bytes:
    """Right after a listed test, so that the same macros are in scope."""
    wanted = _functions(host)
    for node in find("rust", source, "(function_item) @node") if wanted else ():
        # By its whole path: a patch could put a function of the same name above its own macros.
        if _path_of(node) in wanted:
            return source[: node.end_byte] + code + source[node.end_byte :]
    return at_the_end(host, source, code)


def _path_of(item: Node) -> str | None:
    """Within its file. None if it is in anything but modules."""
    name = field_text(item, "name")
    if not (owner := item.parent and item.parent.parent):
        return name
    outer = _path_of(owner) if owner.type == "mod_item" else None
    return outer and f"{outer}::{name}"


def _functions(host: Host) -> set[str]:
    return {test for test in host.tests if not re.match(r"doc\b", test)}


def _for_examples(host: Host, name: str) -> list[Canary]:
    path, _, number = re.sub(r"<.*>", "", host.tests[0]).removeprefix("doc").partition(" #")
    documented = (piece for piece in _within(pieces_of(host.source.encode())) if piece.name == path.split("::")[-1])
    examples = [
        match[2]
        for piece in documented
        for example in piece.examples
        if (match := _RUN_EXAMPLE.fullmatch(re.sub(r"(?m)^\s*//[/!]", "", example.decode())))
    ]
    if not examples:
        return []
    body = examples[min(int(number or 1), len(examples)) - 1]
    lines = [*body.rstrip().splitlines(), *["main()"] * ("fn main(" in body)]
    return [Canary(name, True, _EXAMPLE.format(name=name, lines="".join(f"/// {line}\n" for line in lines)))]


def _within(pieces: Sequence[Piece]) -> Iterator[Piece]:
    for piece in pieces:
        yield piece
        yield from _within(piece.body or ())
