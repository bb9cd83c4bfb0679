import difflib


def patch_of(path, old, new):
    """A patch between two texts, for tests that need no repository."""
    lines = difflib.unified_diff(old.splitlines(True), new.splitlines(True), f"a/{path}", f"b/{path}")
    return "".join(lines).encode()
