"""An agent's environment. Those of verification will not do: they are installed from a tree that has the fix."""

import posixpath

from harness.environments.cache import Environment
from harness.errors import SetupError
from harness.git.store import Entry
from harness.languages.registry import language_named
from harness.records import Component
from harness.states import States
from harness.workspace import Site


def environment_for(site: Site, states: States, component: Component, lock: str) -> Environment:
    """The locked dependencies, installed from the starting state. Raises SetupError."""
    try:
        return site.environments.get(component, states.store, states.start, lock, alone=True)
    except SetupError:
        if (tree := _with_manifests(states, component)) is None:
            raise
    return site.environments.get(component, states.store, tree, lock, alone=True)


def _with_manifests(states: States, component: Component) -> str | None:
    """The lock is the fix's, and some tools fetch only what a manifest names. None if that changes nothing.

    A manifest may name a file that the fix adds, which is therefore there, but empty.
    """
    store, language = states.store, language_named(component.language)
    # An install's inputs include code: a script that it runs, or any `requirements.py`.
    inputs = {
        path
        for path in language.install_inputs(component, store.files(states.after))
        if posixpath.basename(path) in language.MANIFESTS or not path.endswith(tuple(language.SUFFIXES))
    }
    changes = store.changes(states.start, states.after)
    entries: dict[str, Entry | None] = {each.path: each.new for each in changes if each.path in inputs}
    added = [each.path for each in changes if each.old is None and each.path not in inputs]
    if not entries and not added:
        return None
    return store.edit(states.start, dict.fromkeys(added, store.write(b"", "100644")) | entries)
