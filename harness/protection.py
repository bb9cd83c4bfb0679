"""A build runs the patch's own code, which must not get to edit or steer the tests that judge it."""

import os
from collections.abc import Sequence
from pathlib import Path

from harness.git.store import Checkout
from harness.git.tree import Tree
from harness.languages.layout import Layout
from harness.languages.registry import language_named
from harness.records import Recipe, printable


def protect_tests(checkout: Checkout, files: Tree, recipe: Recipe, installed: Sequence[Path]) -> bytes:
    """Undoes such changes, and returns a line for the log. The files under `installed` are the install's, and stay."""
    layout = Layout(files, language_named(recipe.components[0].language))
    edited = [
        path
        for path, role in layout.roles(checkout.modified()).items()
        if role.belongs_to_tests or layout.language(path).is_shared(path) or layout.inline_tests(path)
    ]
    languages = {language_named(component.language) for component in recipe.components}
    planted = [
        path
        for path in checkout.untracked()
        if any(language.configures_runner(path) for language in languages)
        and not any(os.path.lexists(folder / path) for folder in installed)
    ]
    checkout.restore(edited)
    for path in planted:
        (checkout.folder / path).unlink()
    undone = ", ".join(edited + planted)
    return printable(f"patchmill undid the build's changes to: {undone}\n").encode() if undone else b""
