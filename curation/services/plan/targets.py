"""The targets of the sourcing plan. They are stored in the team's policy. See docs/plan.md."""

from collections.abc import Mapping
from dataclasses import dataclass

from harness.errors import PatchmillError

JOINT = "javascript+typescript"
"""A key of the plan only. The policy has a target for each of the two, and says whether they are added up."""
_APART = JOINT.split("+")
LANGUAGES = ("python", *_APART, "go", "rust", "java")
SOURCES = ("real", "synthetic")
SUFFIXES = ("", *(f".{source}" for source in SOURCES))
STORED_KEYS = (*(language + suffix for language in LANGUAGES for suffix in SUFFIXES), *SOURCES)
DEFAULT = {"python": 550, "javascript": 200, "typescript": 200, "go": 250, "rust": 300, "java": 300}
_GROUPS = ("python", JOINT, *_APART, "rust", "java", "go")
_KEYS = (*(group + suffix for group in _GROUPS for suffix in SUFFIXES), *SOURCES)


@dataclass(frozen=True)
class Quota:
    """The places of a language, or of two that are counted together. A source's 0 means no target."""

    key: str
    total: int
    real: int
    synthetic: int


def quotas(targets: Mapping[str, int]) -> list[Quota]:
    """A language that has only targets by source wants their sum."""
    found = []
    for group in _GROUPS:
        total, real, synthetic = (targets.get(group + suffix, 0) for suffix in SUFFIXES)
        if total or real or synthetic:
            found.append(Quota(group, total or real + synthetic, real, synthetic))
    return found


def key_of(language: str, targets: Mapping[str, int]) -> str:
    """What the language's tasks are counted under."""
    together = language in _APART and any(targets.get(JOINT + suffix) for suffix in SUFFIXES)
    return JOINT if together else language


def aims(targets: Mapping[str, int]) -> dict[str, int]:
    """Every target in the order that it is shown, with the totals that are implied."""
    every = {**targets, **{quota.key: quota.total for quota in quotas(targets)}}
    return {key: every[key] for key in _KEYS if every.get(key)}


def planned(stored: Mapping[str, int], *, together: bool) -> dict[str, int]:
    """The policy's targets as the plan reads them."""
    wanted = dict(stored)
    if together:
        totals = aims(stored)
        if any(map(stored.get, _APART)):
            wanted |= {language: totals.get(language, 0) for language in _APART}
        wanted |= {JOINT + suffix: sum(wanted.pop(each + suffix, 0) for each in _APART) for suffix in SUFFIXES}
    return {key: wanted[key] for key in _KEYS if wanted.get(key)}


def require_sound(stored: Mapping[str, int], *, together: bool) -> None:
    _require_known(stored, STORED_KEYS)
    for quota in quotas(planned(stored, together=together)):
        if (parts := quota.real + quota.synthetic) > quota.total:
            raise PatchmillError(
                f"The real and synthetic targets of {quota.key} come to {parts:,}, which is over its {quota.total:,}. "
                "Lower them, or raise it."
            )


def _require_known(targets: Mapping[str, int], keys: tuple[str, ...]) -> None:
    if unknown := [key for key in targets if key not in keys]:
        raise PatchmillError(
            f"There is no target {unknown[0][:80]!r}. Name a language ({', '.join(g for g in _GROUPS if g in keys)}), "
            "a source (real, synthetic), or both, as in python.real."
        )


def changed(stored: Mapping[str, int], changes: Mapping[str, int]) -> dict[str, object]:
    """The policy's settings for changes to the plan. How they name JavaScript and TypeScript says how those count."""
    _require_known(changes, _KEYS)
    ways = {group == JOINT for key in changes if (group := key.partition(".")[0]) in (JOINT, *_APART)}
    if len(ways) > 1:
        raise PatchmillError(f"Count JavaScript and TypeScript together or apart: name {JOINT}, or their own targets.")
    targets = dict(stored)
    for key, wanted in changes.items():
        first, second = (key.replace(JOINT, language) for language in _APART)
        if first == second:
            targets[key] = wanted
        elif targets.get(first, 0) + targets.get(second, 0) != wanted:
            targets |= {first: wanted - wanted // 2, second: wanted // 2}
    return {"targets": targets} | ({"js_with_ts": ways.pop()} if ways else {})


def title(key: str) -> str:
    group, _, source = key.partition(".")
    parts = _APART if group == JOINT else [group]
    names = " and ".join(each.capitalize().replace("script", "Script") for each in parts)
    return f"{names}, {source}" if source else names
