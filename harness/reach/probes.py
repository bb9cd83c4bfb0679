"""Source files with probes in them. The first time that it runs, a probe leaves a mark in the build cache.

A probe that cannot leave its mark raises an error. That fails a test, so a lost mark is not taken for unreached code.
"""

import codecs
import posixpath
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from tree_sitter import Node

from harness.languages.parsing import parse
from harness.mutation.grammars import grammar_of
from harness.reach.blocks import Spot, blocks_of

MARK = "patchmill-reach-"
"""Followed by the file's number, a dash and the probe's."""

# Tests replace `open` and clear the environment, so these keep to calls that are seldom mocked, and have a default.
_PYTHON = """\
def NAME(probe, seen=set(), posix=__import__("posix"), failure=OSError):
    if probe not in seen:
        try:
            posix.mkdir(posix.environ.get(b"PATCHMILL_BUILD_CACHE", b"/build-cache") + ("/MARK%d" % probe).encode())
        except failure as error:
            if error.errno != 17:
                raise
        seen.add(probe)
"""
# `eval` hides `require` from bundlers. The binding is for ES modules in a Node.js that has no getBuiltinModule.
_JAVASCRIPT = """
;function NAME(probe) {
  var seen = NAME.seen || (NAME.seen = []);
  if (seen[probe]) return;
  var mark = (process.env.PATCHMILL_BUILD_CACHE || "/build-cache") + "/MARK" + probe;
  var load = process.getBuiltinModule || eval("typeof require === 'function' && require"), failure = {};
  try {
    if (load) load("fs").symlinkSync("mark", mark);
    else process.binding("fs").symlink("mark", mark, 0, undefined, failure);
  } catch (error) {
    failure = error;
  }
  if ((failure.code || failure.message) && failure.code !== "EEXIST") throw failure;
  seen[probe] = true;
}
"""
_GO_IMPORTS = '; import (patchmillAtomic "sync/atomic"; patchmillText "strconv"; patchmillSystem "syscall")'
_GO = """
var NAMESeen [COUNT]uint32

func NAME(probe int) {
	if patchmillAtomic.LoadUint32(&NAMESeen[probe]) == 0 {
		cache, _ := patchmillSystem.Getenv("PATCHMILL_BUILD_CACHE")
		if cache == "" {
			cache = "/build-cache"
		}
		err := patchmillSystem.Mkdir(cache+"/MARK"+patchmillText.Itoa(probe), 0700)
		if err != nil && err != patchmillSystem.EEXIST {
			panic(err)
		}
		patchmillAtomic.StoreUint32(&NAMESeen[probe], 1)
	}
}
"""
# With its own `extern crate` and no prelude or macro, for crates that are no_std.
_RUST = """
fn NAME(probe: usize) {
    extern crate std as host;
    const UNSEEN: host::sync::atomic::AtomicBool = host::sync::atomic::AtomicBool::new(false);
    static SEEN: [host::sync::atomic::AtomicBool; COUNT] = [UNSEEN; COUNT];
    let order = host::sync::atomic::Ordering::Relaxed;
    if !SEEN[probe].load(order) && !SEEN[probe].swap(true, order) {
        let usual = host::string::ToString::to_string("/build-cache");
        let cache = host::env::var("PATCHMILL_BUILD_CACHE").unwrap_or(usual);
        let mark = cache + "/MARK" + host::string::ToString::to_string(&probe).as_str();
        if host::fs::create_dir(&mark).is_err() {
            host::fs::metadata(&mark).unwrap();
        }
    }
}
"""
_JAVA = """
final class NAME {
    private static final boolean[] SEEN = new boolean[COUNT];

    private NAME() {}

    static void hit(int probe) {
        if (SEEN[probe]) return;
        java.lang.String cache = java.lang.System.getenv("PATCHMILL_BUILD_CACHE");
        java.io.File mark = new java.io.File(cache == null ? "/build-cache" : cache, "MARK" + probe);
        if (!mark.mkdir() && !mark.exists()) throw new java.lang.Error("Cannot make " + mark);
        SEEN[probe] = true;
    }
}
"""
_RECORDERS = {"python": _PYTHON, "go": _GO, "rust": _RUST, "java": _JAVA}
_PREAMBLE = re.compile(rb"(\xef\xbb\xbf)?(#!.*\n)?")


@dataclass(frozen=True)
class Probed:
    source: bytes
    lines: Mapping[int, frozenset[str]]
    """For each line of the original that is watched: the marks of which one is left before any of it runs."""


def with_probes(path: str, source: bytes, number: int) -> Probed | None:
    """`number` tells the file from the others. None if it has no place for a probe, or does not parse."""
    known = grammar_of(path)
    if known is None or posixpath.basename(path) == "build.rs":
        return None
    grammar = known.name
    root = parse(grammar, source)
    blocks = blocks_of(grammar, root)
    if root.has_error or not blocks.spots:
        return None
    name = {"python": "_patchmill_reach", "java": "PatchmillReach"}.get(grammar, "patchmill_reach") + str(number)
    recorder = _RECORDERS.get(grammar, _JAVASCRIPT).replace("NAME", name).replace("MARK", f"{MARK}{number}-")
    recorder = recorder.replace("COUNT", str(len(blocks.spots)))
    function = f"{name}.hit" if grammar == "java" else name
    # Where several meet, what closes comes first, and the innermost of those.
    insertions = [(at, 1, 0, text) for at, text in _recorders(grammar, root, source, recorder, blocks.spots)]
    for index, spot in enumerate(blocks.spots):
        opening, closing = _around(grammar, source, spot, f"{function}({index})")
        insertions += [(spot.node.start_byte, 2, index, opening), (_end_of_code(spot.node), 0, -index, closing)]
    parts, done = [], 0
    for at, _, _, text in sorted(insertions):
        parts += [source[done:at], text.encode()]
        done = at
    lines = {
        line: frozenset(f"{MARK}{number}-{owner}" for owner in owners)
        for line, owners in blocks.lines.items()
        if None not in owners
    }
    return Probed(b"".join([*parts, source[done:]]), lines)


def _around(grammar: str, source: bytes, spot: Spot, call: str) -> tuple[str, str]:
    if spot.shape == "lone":
        return f"{{ {call}; ", " }"
    if spot.shape == "value":
        return f"({call}, ", ")"
    if grammar == "python" and _is_compound(spot.node):
        indentation = source[spot.node.start_byte - spot.node.start_point[1] : spot.node.start_byte]
        return f"{call}\n{indentation.decode(errors='replace')}", ""
    return f"{call}; ", ""


def _end_of_code(node: Node) -> int:
    """A statement without its semicolon takes in the comment after it."""
    while code := [child for child in node.children if not child.is_extra]:
        node = code[-1]
    return node.end_byte


def _is_compound(statement: Node) -> bool:
    return statement.type == "decorated_definition" or any(child.type == "block" for child in statement.children)


def _recorders(grammar: str, root: Node, source: bytes, recorder: str, spots: list[Spot]) -> Iterator[tuple[int, str]]:
    if grammar == "python":
        yield _after_python_preamble(root, source), recorder
    elif grammar == "rust":
        yield from ((end, recorder) for end in {_end_of_module(spot.node, source) for spot in spots})
    else:
        yield len(source), recorder
    if grammar == "go":
        yield from ((child.end_byte, _GO_IMPORTS) for child in root.children if child.type == "package_clause")
    elif grammar not in _RECORDERS and (preamble := _PREAMBLE.match(source)):
        yield preamble.end(), "// @ts-nocheck\n"


def _after_python_preamble(root: Node, source: bytes) -> int:
    """The start of the first line of code that is neither the docstring nor `from __future__`."""
    first = len(codecs.BOM_UTF8) * source.startswith(codecs.BOM_UTF8)
    for child in root.named_children:
        is_text = child.type == "expression_statement" and child.children[0].type.endswith("string")
        starts_line = child.start_byte == first or source[child.start_byte - 1] in b"\r\n\f"
        if starts_line and not (child.is_extra or is_text or child.type == "future_import_statement"):
            return child.start_byte
    return first


def _end_of_module(node: Node, source: bytes) -> int:
    while node.parent:
        if (node := node.parent).type == "mod_item":
            return node.end_byte - 1
    return len(source)
