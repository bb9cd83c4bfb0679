"""A recipe was made for the fixed tree, and may name files that the starting state does not have."""

import re
import shlex
from collections.abc import Iterable, Mapping
from dataclasses import replace

from harness.languages.base import Role
from harness.records import Component
from harness.runners.base import within

_OPTION = r"(?<!\S)--?\w[\w-]*"


def without_files(component: Component, added: Mapping[str, Role]) -> Component:
    """A test goes with any id that follows its name. Any other file goes with the option whose value it is."""
    roles = {own: role for path, role in added.items() if (own := within(component, path))}
    if not roles:
        return component
    named = _naming(roles)
    settings = _naming(path for path, role in roles.items() if role is not Role.TEST)

    def kept(words: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(word for word in words if not re.search(named, word))

    valued = rf"{_OPTION} +{settings}"
    return replace(
        component,
        paths=kept(component.paths),
        arguments=kept(tuple(shlex.split(re.sub(valued, "", shlex.join(component.arguments))))),
        build=kept(component.build),
        command=re.sub(rf"{valued}|(?:{_OPTION}=)?{named}", "", component.command),
    )


def _naming(paths: Iterable[str]) -> str:
    name = rf"(?:\./)?(?:{'|'.join(map(re.escape, paths)) or '(?!)'})"
    quoted = (rf"{mark}{name}(?:::[^{mark}]*)?{mark}" for mark in "'\"")
    return rf"""(?:{"|".join(quoted)}|(?<![\w./-]){name}(?![\w./-])(?:::[^\s;&|)'"]*)?)"""
