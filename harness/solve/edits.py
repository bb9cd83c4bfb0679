"""A model's replacements in the files of a context window, as a patch. The files may have gaps."""

import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from difflib import SequenceMatcher

from pydantic import BaseModel, Field

from harness.context.excerpts import shown_stretches


class Edit(BaseModel):
    path: str
    old: str = Field(description="Text that occurs exactly once in the file as shown. Empty makes a new file.")
    new: str = Field(description="What takes its place.")


def patch_of(files: Mapping[str, str], edits: Sequence[Edit]) -> bytes:
    """Each edit sees those before it. Raises ValueError, in words for the model, if one does not fit."""
    edited: dict[str, list[str]] = {}
    for edit in edits:
        path = posixpath.normpath(edit.path)
        if path in files and path not in edited:
            edited[path] = [text for _, text in shown_stretches(files[path])]
        if path in edited:
            _replace(edited[path], edit)
        elif edit.old:
            raise ValueError(f"{edit.path} is not among the source files that you were shown")
        elif path.startswith(("/", "../")) or path in (".", "..") or not edit.new:
            raise ValueError(f"{edit.path} must be a path within the project, and have content")
        else:
            edited[path] = [edit.new]
    patch = "".join(_file_patch(path, files.get(path), texts) for path, texts in edited.items())
    return patch.encode(errors="replace")


def _replace(stretches: list[str], edit: Edit) -> None:
    old, new = edit.old, edit.new
    whole = "".join(stretches)
    # Models write LF whatever they are shown.
    if "\r" not in old + new and whole.count("\r\n") == whole.count("\n") > 0:
        old, new = old.replace("\n", "\r\n"), new.replace("\n", "\r\n")
    places = [index for index, text in enumerate(stretches) for _ in range(text.count(old))]
    if len(places) != 1:
        raise ValueError(f"the old text {edit.old[:80]!r} occurs {len(places)} times in {edit.path}, and not once")
    [index] = places
    text = stretches[index].replace(old, new)
    # The hidden line after a stretch must stay a line of its own.
    stretches[index] = text + "\n" * (index < len(stretches) - 1 and not text.endswith("\n") and bool(text))


def _file_patch(path: str, content: str | None, edited: Sequence[str]) -> str:
    hunks, shift = list[str](), 0
    for (first, before), after in zip(shown_stretches(content or ""), edited, strict=True):
        old, new = _lines(before), _lines(after)
        hunks += _hunks(old, new, first - 1, first - 1 + shift)
        shift += len(new) - len(old)
    if not hunks:
        return ""
    a, b = _quoted(f"a/{path}"), _quoted(f"b/{path}")
    origin = "new file mode 100644\n--- /dev/null" if content is None else f"--- {a}"
    return f"diff --git {a} {b}\n{origin}\n+++ {b}\n{''.join(hunks)}"


def _hunks(old: list[str], new: list[str], old_offset: int, new_offset: int) -> Iterator[str]:
    if old == new:
        return
    for group in SequenceMatcher(None, old, new, autojunk=False).get_grouped_opcodes():
        (_, old_start, _, new_start, _), (_, _, old_end, _, new_end) = group[0], group[-1]
        yield f"@@ -{_range(old_start, old_end, old_offset)} +{_range(new_start, new_end, new_offset)} @@\n"
        for tag, a, b, c, d in group:
            sides = [(" ", old[a:b])] if tag == "equal" else [("-", old[a:b]), ("+", new[c:d])]
            for mark, line in ((mark, line) for mark, lines in sides for line in lines):
                yield mark + line + "\n\\ No newline at end of file\n" * (not line.endswith("\n"))


def _range(start: int, end: int, offset: int) -> str:
    return f"{start + offset + (end > start)},{end - start}"


def _lines(text: str) -> list[str]:
    """As git counts them: `splitlines` also breaks at form feeds and the like."""
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def _quoted(path: str) -> str:
    if re.fullmatch(r"[!#-\[\]-~]+", path):
        return path
    plain = (chr(byte) if 32 <= byte < 127 and byte not in b'"\\' else f"\\{byte:03o}" for byte in path.encode())
    return f'"{"".join(plain)}"'
