"""Functions that a model writes again, with a mistake."""

from dataclasses import replace

from pydantic import BaseModel, Field
from tree_sitter import Node

from harness.injection.bugs import Bug
from harness.injection.kinds import REWRITE
from harness.languages.parsing import lines_of, parse
from harness.llm.client import Model, quoted
from harness.mutation.edits import Edit, applied, product_nodes
from harness.mutation.grammars import COMMENTS, grammar_of
from harness.mutation.nodes import bare, parts, raw, statements_of, walk
from harness.mutation.parses import still_parses

_LINES = range(5, 121)
_INSTRUCTIONS = """You make exercises in debugging. You get a source file and one function of it.
Write that function again as a capable colleague might on a hurried day: organise the logic in your own way, and get
one thing wrong, so that common inputs still work and some less common ones give a wrong result.
Keep its signature, its documentation and the file's style and indentation. Use only names that the file already has.
It must compile and must not loop for ever. Add no comment, and let no name hint at the mistake."""


class Rewritten(BaseModel):
    function: str = Field(description="The whole function, from where the given one starts to where it ends.")


def functions_in(path: str, source: bytes) -> list[Edit]:
    """Those of a size worth rewriting, each as an edit that has no text yet."""
    if not (grammar := grammar_of(path)):
        return []
    found: list[Edit] = []
    for node, name in product_nodes(source, grammar):
        if node.type in grammar.functions and name and not node.has_error:
            first, last = lines_of(node)
            body = statements_of(node.child_by_field_name("body"))
            if body and last - first + 1 in _LINES and not (found and node.start_byte < found[-1].end):
                line = lines_of(body[len(body) > 1 and bare(body[0]).type == "string"])[0]
                found.append(Edit(path, node.start_byte, node.end_byte, b"", REWRITE, line, name))
    return found


def rewritten(bug: Bug, source: bytes, model: Model) -> Bug | None:
    """None if the answer is not that function alone, changed, and without new remarks. Raises ModelError."""
    [edit] = bug.edits
    original = source[edit.start : edit.end]
    around = source[max(0, edit.start - 12_000) : edit.end + 4000]
    prompt = quoted("FILE", around.decode(errors="replace"), 40_000)
    prompt += quoted("FUNCTION", original.decode(errors="replace"), 20_000)
    lines = model.ask(_INSTRUCTIONS, prompt, Rewritten).function.strip().encode(errors="replace").splitlines()
    edit = replace(edit, replacement=(b"\r\n" if b"\r\n" in original else b"\n").join(lines))
    edited = applied(source, [edit])
    if edit.replacement.split() == original.split() or not still_parses(edit.path, source, edited):
        return None
    old, new = _function(edit, source, len(original)), _function(edit, edited, len(edit.replacement))
    sound = old and new and _signature(old) == _signature(new) and _remarks(new) <= _remarks(old)
    return Bug(REWRITE, (edit,)) if sound else None


def _function(edit: Edit, source: bytes, length: int) -> Node | None:
    grammar = grammar_of(edit.path)
    assert grammar is not None
    node = parse(grammar.name, source).named_descendant_for_byte_range(edit.start, edit.start + length)
    exact = node and node.type in grammar.functions and node.byte_range == (edit.start, edit.start + length)
    return node if exact else None


def _signature(function: Node) -> list[bytes]:
    body = function.child_by_field_name("body")
    return [b"".join(raw(each).split()) for each in parts(function) if each != body]


def _remarks(function: Node) -> set[bytes]:
    """Comments and docstrings."""
    return {
        b" ".join(raw(node).split())
        for node in walk(function)
        if node.type in COMMENTS or (node.type == "expression_statement" and bare(node).type == "string")
    }
